// What both pages share: asking the tracker for frames, and noticing when it stops answering.

const PACE_MS = { picture: 100, plain: 66 }; // each request costs the tracker as much as a frame; benchmarks/interfaces keeps this pace
const SILENT_MS = 1500;
const PICTURE_MS = 250; // on a slow link, the picture is thinned until it arrives in this time
const LEAST_PIXELS = 5000;
const PAGE = crypto.getRandomValues(new Uint32Array(1))[0].toString(16); // by which the tracker tells open pages apart

export const element = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const NO_CAMERA = { title: "no camera", advice: "No frames are coming. The tracker's log says why." };
const SILENT = { title: "not answering", advice: "The tracker has stopped or is paused, or the network is down." };
const NEW_LINK = { title: "the link has changed", advice: "Open the link that the tracker printed when it last started.", isFinal: true };
const VIDEO_OVER = { title: "the video is over", advice: "It has ended, or was stopped. Start the tracker to play it again.", neutral: true, isFinal: true };

// A flag that is broken over two lines would be typed wrongly.
export const withFlags = (text) =>
  String(text).split(/(--[a-z-]+ \w+)/).map((part, i) => (i % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part));

// Written only when it changes, or a screen reader would repeat it without end.
export function say(id, text) {
  if (element(id).textContent !== text) element(id).replaceChildren(...withFlags(text));
}

export function showVerdict({ title, advice, good, neutral }) {
  say("state", title[0].toUpperCase() + title.slice(1));
  say("advice", advice);
  element("verdict").className = good ? "good" : neutral ? "neutral" : "";
}

export async function act(action) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ ...action, page: PAGE }) };
  const response = await fetch("calibration", { ...request, keepalive: true, signal: AbortSignal.timeout(5000) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

let budget = 20000; // the pixels that the link carries in PICTURE_MS; the first picture is small enough for any

// The answer leaves out what the frame `last` has told. It is a frame, or a verdict on why there is none.
async function nextFrame(withPicture, wantsLead, last, onHeard) {
  const visitor = wantsLead ? `&page=${PAGE}&lead=${wantsLead() ? "yes" : "no"}` : "";
  const query = `picture=${withPicture ? "yes" : "no"}${last ? `&after=${last.seq}` : ""}&pixels=${Math.round(budget)}${visitor}`;
  const response = await fetch(`frame?${query}`, { signal: AbortSignal.timeout(10000) });
  onHeard();
  if (response.status !== 200) return { outage: response.status === 204 ? NO_CAMERA : NEW_LINK };
  const body = new Uint8Array(Number(response.headers.get("Content-Length")));
  const reader = response.body.getReader();
  const started = performance.now();
  for (let filled = 0, part; !(part = await reader.read()).done; filled += part.value.length) {
    body.set(part.value, filled);
    onHeard(); // a slow link is not a silent one
  }
  const carried = (body.length * PICTURE_MS) / (performance.now() - started + 1);
  if (withPicture) budget = Math.max(LEAST_PIXELS, Math.min(carried, Math.sqrt(carried * budget), 3 * budget, 1e6));
  const end = body.indexOf(10);
  return { facts: JSON.parse(new TextDecoder().decode(body.subarray(0, end))), pixels: body.subarray(end + 1) };
}

// Calls onFrame with the facts, the pixels and the events that are new; or onOutage with a verdict.
// A page that gives `wantsLead` is told of the calibration, and of whether it is the one that heeds the eyes.
export async function follow({ wantsPicture, wantsLead, onFrame, onOutage }) {
  let silence, isVideo, last;
  const expectAnswer = () => {
    clearTimeout(silence);
    silence = setTimeout(() => document.hidden || onOutage(SILENT), SILENT_MS);
  };
  document.addEventListener("visibilitychange", expectAnswer);
  expectAnswer();
  for (;;) {
    await new Promise(requestAnimationFrame); // a hidden tab waits here, and costs the Pi nothing
    const paced = pause(wantsPicture() ? PACE_MS.picture : PACE_MS.plain);
    const { facts, pixels, outage } = await nextFrame(wantsPicture(), wantsLead, last, expectAnswer).catch((error) => {
      clearTimeout(silence);
      return { outage: isVideo && error instanceof TypeError ? VIDEO_OVER : SILENT }; // a timeout is no TypeError
    });
    if (outage) onOutage(outage);
    else onFrame(facts, pixels, facts.run === last?.run ? (facts.events ?? []) : []);
    isVideo = facts?.video ?? isVideo;
    last = facts;
    await (outage && outage !== NO_CAMERA ? pause(500) : paced);
  }
}
