// The calibration page: seating, the dots, the result and a trial. The tracker decides when each dot moves on.

import { drawErrors } from "./errors.js";
import { act, element, follow, say, showVerdict } from "./link.js";
import { Menu } from "./menu.js";
import { drawPicture } from "./picture.js";
import { Tiles } from "./tiles.js";

const SEATED_S = 2.5; // the verdict must be good for this long, which is also time to read what comes next
const MOVE_MS = 350;
const RESULT_S = { checked: 7, corrected: 1.5, refused: 12 };
const LEAST_FULL = 0.9; // a window that has this much of the screen each way counts as full
const INSTRUCTIONS = {
  waiting: "Sit as you will when you use this screen. After Begin, no key or click is needed.",
  calibrate: "A dot will move over the screen for about 35 seconds. Follow it with your eyes, and blink when you like.",
  correct: "A dot will appear near the middle of the screen. Follow it with your eyes.",
  windowed: "The dots need the whole screen. Press Begin, or make the browser full screen with F11.",
};

const menu = new Menu(element("menu"));
let stage = {}; // what is showing, and what it does with a frame
let known = null; // what the tracker last said of the calibration

const isFull = () =>
  document.fullscreenElement ||
  !document.fullscreenEnabled ||
  (innerWidth >= LEAST_FULL * screen.width && innerHeight >= LEAST_FULL * screen.height);

const actions = () => ({
  ...(known?.calibrated && { "Correct drift": () => begin("correct") }),
  [known?.calibrated ? "Calibrate again" : "Calibrate"]: () => begin("calibrate"),
});

function place(marker, x, y) {
  Object.assign(marker.style, { left: `${100 * x}%`, top: `${100 * y}%` });
}

function enter(id, handlers) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  menu.close();
  stage = { id, ...handlers };
}

function begin(kind) {
  document.documentElement.requestFullscreen?.().catch(() => {}); // allowed only after a click
  seat(kind);
}

// With no `kind`, it waits to be begun.
function seat(kind) {
  let seatedSince = null;
  element("begin").onclick = () => begin(kind ?? "calibrate");
  element("ways").hidden = Boolean(kind); // at once, as the long blink that began this may click too
  enter("seating", {
    kind,
    hasMenu: !kind,
    onFrame(facts, pixels) {
      if (pixels.length) drawPicture(element("picture"), facts, pixels, !facts.mirrored);
      const problem = known.problem && `${known.problem}. `;
      say("instructions", kind ? INSTRUCTIONS[isFull() ? kind : "windowed"] : problem + INSTRUCTIONS.waiting);
      element("ways").hidden = Boolean(kind && isFull());
      seatedSince = kind && isFull() && facts.verdict.good ? (seatedSince ?? facts.t) : null;
      if (seatedSince !== null && facts.t - seatedSince >= SEATED_S) showDots(kind);
    },
  });
}

async function showDots(kind) {
  const dot = element("dot");
  let sitting = null;
  let shown = 0;
  const stop = (words) => {
    act({ do: "cancel", sitting }).catch(() => {});
    showResult({ saved: false, words });
  };
  const move = async ({ number, at, again, progress }) => {
    const from = { left: dot.style.left, top: dot.style.top };
    shown = number;
    dot.className = again ? "again" : "";
    element("progress").style.width = `${100 * progress}%`;
    place(dot, ...at);
    await dot.animate([from, {}], { duration: MOVE_MS, easing: "ease-out" }).finished;
    dot.animate({ scale: [1, 0.55] }, { duration: 1200, fill: "backwards" }); // a shrinking dot holds the eye
    await act({ do: "shown", sitting, dot: number }).catch(() => (shown = 0));
  };
  place(dot, 0.5, 0.5);
  enter("dots", {
    stop,
    onOutage: ({ advice }) => stop(advice),
    onFrame() {
      if (!sitting || (known.sitting !== sitting && !shown)) return; // a frame from before the start
      if (known.sitting !== sitting) stop("Another page has begun a calibration.");
      else if (known.result) showResult(known.result);
      else if (!isFull()) stop("It was stopped, because the page no longer filled the screen.");
      else if (known.dot && known.dot.number !== shown) move(known.dot);
    },
  });
  try {
    ({ sitting } = await act({ do: kind, aspect: innerWidth / innerHeight }));
  } catch (error) {
    showResult({ saved: false, words: error.message });
  }
}

function showResult({ saved, words, error, dots }) {
  const measured = dots && `On ${dots.length} test dots (rings), your gaze (orange) was off by ${(100 * error).toFixed(1)}% of the screen's width.`;
  const kept = known.calibrated ? "The earlier calibration stays." : "Nothing was saved.";
  const next = saved ? "It is saved and in use." : `${kept} To try again, shut your eyes for ${known.times.long_blink + 0.5} seconds.`;
  element("words").textContent = words;
  element("detail").textContent = `${measured ?? ""} ${next}`;
  element("summary").className = saved ? "saved" : "";
  element("again").hidden = saved;
  drawErrors(element("errors"), dots ?? [], saved && dots ? known.grid : null);
  let since = null;
  enter("result", {
    hasMenu: !saved,
    onFrame({ t }) {
      since ??= t;
      const seconds = RESULT_S[saved ? (dots ? "checked" : "corrected") : "refused"];
      if (known.calibrated && !menu.isOpen && Math.abs(t - since) > seconds) showTrial();
    },
  });
}

function showTrial() {
  // Only a click can bring full screen back, so only a click leaves it. Someone with a pointer has no Escape key.
  const leaving = document.fullscreenElement ? { "Click to leave full screen": () => document.exitFullscreen() } : {};
  const tiles = new Tiles(element("tiles"), known.grid, actions(), leaving);
  const point = element("point");
  enter("trial", {
    hasMenu: true,
    onOutage({ advice }) {
      point.hidden = true;
      say("hint", advice);
    },
    onFrame({ screen: gaze, t, verdict }) {
      if (!known.calibrated) return seat();
      point.hidden = !gaze;
      if (gaze) place(point, ...[gaze.x, gaze.y].map((share) => Math.max(0, Math.min(share, 1))));
      const usual = "Dwell on a tile to choose it. A long blink opens the menu.";
      say("hint", verdict.good ? (isFull() ? usual : "The point and the tiles need the whole screen. Press F11, or click a yellow tile.") : verdict.advice);
      tiles.look(menu.isOpen || !isFull() ? null : gaze, t, known.times.dwell);
    },
  });
}

element("again").onclick = () => begin("calibrate");
document.addEventListener("fullscreenchange", () => stage.id === "trial" && showTrial());
addEventListener("keydown", ({ key }) => key === "Escape" && (stage.stop?.("It was stopped.") ?? (stage.kind && seat())));
document.addEventListener("visibilitychange", () => stage.stop?.("It was stopped, because the page was hidden."));
seat();

follow({
  wantsPicture: () => stage.id === "seating",
  onFrame(facts, pixels) {
    const isFirst = known === null;
    known = facts.calibration;
    document.body.className = "";
    showVerdict(facts.verdict);
    if (isFirst && known.calibrated && !stage.kind) showTrial();
    stage.onFrame(facts, pixels);
    if (stage.hasMenu && isFull()) menu.step(facts, actions());
    else menu.close(); // in a window, the eyes are at work on something else
  },
  onOutage(verdict) {
    document.body.className = "stale";
    showVerdict(verdict);
    stage.onOutage?.(verdict);
  },
});
