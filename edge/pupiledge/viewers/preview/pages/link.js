// What both pages share: asking the tracker for frames, and noticing when it stops answering.

const SILENT_MS = 1500;

export const element = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export const NO_CAMERA = { title: "no camera", advice: "No frames are coming. The tracker's log says why." };
export const SILENT = { title: "not answering", advice: "The tracker has stopped or is paused, or the network is down." };

// Written only when it changes, or a screen reader would repeat it without end.
export function say(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

export function showVerdict({ title, advice, good }) {
  say("state", title[0].toUpperCase() + title.slice(1));
  say("advice", advice);
  element("verdict").className = good ? "good" : "";
}

export async function act(action) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(action) };
  const response = await fetch("calibration", { ...request, signal: AbortSignal.timeout(5000) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// The answer leaves out what the frame `after` has told.
async function nextFrame(withPicture, after) {
  const query = `picture=${withPicture ? "yes" : "no"}${after === null ? "" : `&after=${after}`}`;
  const response = await fetch(`frame?${query}`, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(response.statusText);
  if (response.status === 204) return null;
  const body = new Uint8Array(await response.arrayBuffer());
  const end = body.indexOf(10);
  return [JSON.parse(new TextDecoder().decode(body.subarray(0, end))), body.subarray(end + 1)];
}

// Calls onFrame with the facts, the pixels and the events that are new; or onOutage with a verdict.
export async function follow({ wantsPicture, onFrame, onOutage }) {
  let silence;
  let lastSeq = null;
  for (;;) {
    await new Promise(requestAnimationFrame); // a hidden tab waits here, and costs the Pi nothing
    const paced = pause(wantsPicture() ? 66 : 30);
    const frame = await nextFrame(wantsPicture(), lastSeq).catch(() => SILENT);
    clearTimeout(silence);
    if (frame === SILENT) {
      lastSeq = null;
      onOutage(SILENT);
      await pause(500);
      continue;
    }
    silence = setTimeout(() => document.hidden || onOutage(SILENT), SILENT_MS);
    if (frame) {
      const [facts, pixels] = frame;
      onFrame(facts, pixels, lastSeq === null ? [] : facts.events);
      lastSeq = facts.seq;
    } else {
      onOutage(NO_CAMERA);
    }
    await paced;
  }
}
