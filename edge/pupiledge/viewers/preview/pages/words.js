// What the calibration page says. `known` is the tracker's latest word on the calibration.

export const CANCELLED = "It was cancelled.";
export const SHUT_EYES = "It stopped, because the eyes were shut for a long blink.";
export const LEFT = "It stopped, because the face left the picture.";
export const NOT_SEATED = "It stopped, because the page did not fill the screen or the eyes were not in view.";
export const HIDDEN = "It stopped, because the page was hidden.";
export const WINDOWED = "It stopped, because the page no longer filled the screen.";
export const RESTARTED = "It stopped, because the tracker was restarted.";
export const BUSY = "Another page or program is calibrating.";
export const TRIAL = "Dwell on a tile to choose it. A long blink opens the menu.";
export const QUESTION = "Dwell on your answer. If you give none, nothing changes.";

const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const shutEyes = ({ times }) => `shut your eyes for ${+(times.long_blink + 0.5).toFixed(1)} seconds`;
export const sentence = (text) => `${text.trim().replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.$/, "")}.`;

export function whyNotHeeded({ busy, leads }, isFull) {
  if (busy) return BUSY;
  if (!isFull) return "The point and the tiles need the whole screen. Press F11, or click the yellow tile.";
  return leads ? null : "Another page is following the eyes. Close it, or click here to use this one.";
}

export function file({ calibration, file, problem, carried_over }) {
  if (!calibration) return `${problem ? sentence(problem) : "No calibration is in use."} A new one will be saved in ${file}.`;
  if (carried_over) return `In use: ${file}. It was made with another model, so a new one would be more exact.`;
  const error = calibration.error === null ? "was never measured" : `measured ${percent(calibration.error)} of the screen's width`;
  return `In use: ${file}. Its error ${error}.`;
}

export function start(known, isFull) {
  if (!isFull) return "Sit as you will when you use this screen. After Begin, no key or click is needed.";
  return whyNotHeeded(known, isFull) ?? `Sit as you will when you use this screen. Press Begin, or ${shutEyes(known)} for the menu.`;
}

export function seating(known, isFull) {
  if (!isFull) return "The dots need the whole screen. Press Begin, or make the browser full screen with F11.";
  return whyNotHeeded(known, isFull) ?? `Follow the dot with your eyes for about 35 seconds, and blink when you like. To stop, ${shutEyes(known)}.`;
}

export function result({ saved, error, error_before, dots }, known) {
  const shown = dots?.filter(({ points }) => points.length).length;
  const measured = shown ? `On ${shown} dots (rings), your gaze (orange) was off by ${percent(error)} of the screen's width.` : "";
  const before = error_before == null ? "" : `The earlier calibration was off by ${percent(error_before)} on the same dots.`;
  const state = saved && shown ? `It is saved in ${known.file}, and in use.` : known.calibration ? file(known) : "";
  return [measured, before, saved ? "" : "Nothing was saved.", state].filter(Boolean).join(" ");
}

export const retry = (known, heedsEyes) =>
  heedsEyes ? `To try again, ${shutEyes(known)} for the menu.` : known.busy ? "" : "Press Try again, which fills the screen.";
