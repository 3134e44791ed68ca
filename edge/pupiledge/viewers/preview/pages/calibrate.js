// The calibration page, which is always in one stage: seating, the dots, the result, the trial or a question.
// Whatever the eyes start, a long blink stops, and it stops by itself when the person leaves.

import { Dot, place } from "./dot.js";
import { drawErrors } from "./errors.js";
import { act, element, follow, say, showVerdict } from "./link.js";
import { Menu } from "./menu.js";
import { drawPicture } from "./picture.js";
import { Tiles, answerTiles, trialTiles } from "./tiles.js";
import * as words from "./words.js";

const SEATED_S = 4; // the verdict must be good for this long, which is also time to read what comes next
const ADVISING_S = 15; // then the dots begin in spite of the advice, which not everyone can follow
const SEATING_S = 40;
const LEFT_S = 4;
const QUESTION_S = 10;
const READING_S = { saved: 7, refused: 12 };
const OUTAGE_MS = 20000;
const CLICK_MS = 500; // a long blink may be a click too, which then counts and not the blink
const LONGEST_STEP_S = 0.5;
const LEAST_FULL = 0.9; // a window that has this much of the screen each way counts as full

const menu = new Menu(element("menu"));
let stage = {}; // what is showing, and what it does with a frame
let known = null; // what the tracker last said of the calibration
let last = null; // the last frame
let outageSince = null;

const isFull = () =>
  document.fullscreenElement ||
  !document.fullscreenEnabled ||
  (innerWidth >= LEAST_FULL * screen.width && innerHeight >= LEAST_FULL * screen.height);
const heedsEyes = () => Boolean(known?.leads && isFull()); // in a window, the eyes are at work on something else

const offers = () => ({
  [known.calibration ? "Calibrate again" : "Calibrate"]: begin,
  ...(known.previous && { "Bring back the calibration before": () => run({ do: "restore" }) }),
});

// A stage with `stop` is at work. The others rest, and follow a change of the calibration.
function enter(id, handlers) {
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== id;
  menu.close();
  stage = { id, since: last?.t, seconds: 0, absent: last?.face ? 0 : null, madeFor: known?.calibration?.id, ...handlers };
}

const rest = () => (known?.calibration ? showTrial() : showStart());
const stopped = (why) => showResult({ saved: false, words: why });

function showSeat(facts, pixels, instructions) {
  if (pixels.length) drawPicture(element("picture"), facts, pixels, !facts.mirrored);
  say("instructions", instructions);
  say("file", words.file(known));
}

function showStart() {
  element("ways").hidden = false;
  enter("seating", { hasMenu: true, onFrame: (facts, pixels) => showSeat(facts, pixels, words.start(known, isFull())) });
}

function begin() {
  document.documentElement.requestFullscreen?.().catch(() => {}); // allowed only after a click
  let seated = 0;
  element("ways").hidden = true; // at once, as the long blink that began this may click too
  enter("seating", {
    stop: stopped,
    onLongBlink: () => stopped(words.SHUT_EYES),
    onFrame(facts, pixels, step) {
      showSeat(facts, pixels, words.seating(known, isFull()));
      element("ways").hidden = Boolean(isFull());
      const isReady = facts.face && (facts.verdict.good || stage.seconds > ADVISING_S);
      seated = heedsEyes() && isReady ? seated + step : 0;
      if (known.busy) stopped(words.BUSY);
      else if (stage.absent > LEFT_S) stopped(words.LEFT);
      else if (stage.seconds > SEATING_S) stopped(words.NOT_SEATED);
      else if (seated >= SEATED_S && facts.looking) run({ do: "calibrate", aspect: innerWidth / innerHeight, circle: true });
    },
  });
}

// The tracker decides when each dot moves on, and itself ends a sitting for a long blink or a person who leaves.
async function run(command) {
  const dot = new Dot((number) => act({ do: "shown", dot: number }));
  const earlier = known.sitting;
  let sitting = null;
  enter("dots", {
    stop(why) {
      if (sitting && known.sitting === sitting && !known.dot && !outageSince) return; // it is being saved
      act({ do: "cancel" }).catch(() => {});
      stopped(why);
    },
    onFrame() {
      if (!sitting || (known.sitting === earlier && !dot.hasMoved && stage.seconds < LEFT_S)) return; // from before the start
      if (known.sitting !== sitting) stopped(words.RESTARTED);
      else if (known.result) showResult(known.result);
      else if (known.dot && !isFull()) stage.stop(words.WINDOWED);
      else dot.show(known.dot);
    },
  });
  const mine = stage;
  try {
    ({ sitting } = await act(command));
  } catch (error) {
    if (stage === mine) stopped(words.sentence(error.message));
  }
}

function showResult(result) {
  say("words", result.words);
  element("summary").className = result.saved ? "saved" : "";
  drawErrors(element("errors"), result.dots ?? [], result.saved ? result.grid : null);
  let read = 0; // it waits for someone who is there to read it
  const describe = () => {
    say("detail", words.result(result, known));
    say("next", result.saved ? "" : words.retry(known, heedsEyes()));
    element("again").hidden = result.saved;
    element("onward").hidden = !known.calibration;
  };
  describe();
  enter("result", {
    hasMenu: true,
    onFrame({ looking }, _, step) {
      describe();
      if (stage.absent > 1) read = 0;
      else if (looking && heedsEyes() && !menu.isOpen) read += step;
      if (known.calibration && read > READING_S[result.saved ? "saved" : "refused"]) showTrial();
    },
  });
}

function showTiles(id, tiles, hint, handlers) {
  const point = element("point");
  enter("trial", {
    ...handlers,
    onOutage({ advice }) {
      point.hidden = true;
      say("hint", advice);
    },
    onFrame({ point: gaze, verdict }, _, step) {
      point.hidden = !gaze;
      if (gaze) place(point, gaze.map((share) => Math.max(0, Math.min(share, 1))));
      say("hint", words.whyNotHeeded(known, isFull()) ?? (verdict.good ? hint : verdict.advice));
      say("using", words.file(known));
      const mine = stage;
      tiles.look(heedsEyes() && !menu.isOpen ? gaze : null, step, known.times.dwell);
      if (stage === mine) handlers.onStep?.(tiles, step);
    },
  });
  stage.name = element("trial").className = id;
}

function showTrial() {
  // Only a click can bring full screen back, so only a click leaves it. Someone with a pointer has no Escape key.
  const leave = document.fullscreenElement && (() => document.exitFullscreen());
  const tiles = new Tiles(element("tiles"), ...trialTiles(known.calibration.grid, () => ask(Object.entries(offers())), leave));
  showTiles("trying", tiles, words.TRIAL, { hasMenu: true });
}

// Each offer in turn, for eyes that dwell. No answer is a no.
function ask([[offer, take], ...others]) {
  const decline = () => (others.length ? ask(others) : showTrial());
  let waited = 0;
  say("question", `${offer}?`);
  showTiles("asking", new Tiles(element("tiles"), ...answerTiles(known.calibration.grid, take, decline)), words.QUESTION, {
    onLongBlink(mine = stage) {
      setTimeout(() => stage === mine && showTrial(), CLICK_MS);
    },
    onStep(tiles, step) {
      if (!tiles.isFilling) waited += step;
      if (waited > QUESTION_S || stage.absent > LEFT_S) showTrial();
    },
  });
}

element("begin").onclick = element("again").onclick = () => known && begin();
element("onward").onclick = rest;
addEventListener("pointerdown", () => known?.leads || act({ do: "lead" }).catch(() => {}));
addEventListener("keydown", ({ key }) => key === "Escape" && (stage.stop ? stage.stop(words.CANCELLED) : stage.name === "asking" ? rest() : menu.close()));
document.addEventListener("fullscreenchange", () => stage.name === "trying" && showTrial());
document.addEventListener("visibilitychange", () => document.hidden && stage.stop?.(words.HIDDEN));
showStart();

follow({
  wantsPicture: () => stage.id === "seating",
  wantsLead: isFull,
  onFrame(facts, pixels) {
    const step = facts.run === last?.run ? Math.max(0, Math.min(facts.t - last.t, LONGEST_STEP_S)) : 0;
    if (facts.run !== last?.run) {
      stage.since = facts.t;
      menu.close();
    }
    [known, last, outageSince] = [facts.calibration, facts, null];
    document.body.className = "";
    showVerdict(facts.verdict);
    if (!stage.stop && stage.madeFor !== known.calibration?.id) rest();
    stage.seconds += step;
    if (facts.face) stage.absent = 0;
    else if (stage.absent !== null) stage.absent += step; // nobody has left until somebody has come
    stage.onFrame(facts, pixels, step);
    // A long blink that began in an earlier stage has done its work there.
    const ended = heedsEyes() && facts.closure.start >= stage.since ? facts.closure.ended : undefined;
    if (stage.hasMenu && heedsEyes()) return menu.step(facts, ended, step, offers());
    menu.close();
    if (ended) stage.onLongBlink?.();
  },
  onOutage(verdict) {
    document.body.className = "stale";
    showVerdict(verdict);
    stage.onOutage?.(verdict);
    outageSince ??= performance.now();
    if (performance.now() - outageSince > OUTAGE_MS || verdict.isFinal) stage.stop?.(verdict.advice);
  },
});
