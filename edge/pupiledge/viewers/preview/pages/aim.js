// The page for aiming the camera.

import { element, follow, say, showVerdict, withFlags } from "./link.js";
import { COLOURS, drawPicture, nameOf } from "./picture.js";

const TRACE_SECONDS = 10;
const EVENTS_SHOWN = 5;
const SCALE_WIDTH = 64; // of a trace's canvas, kept clear for its numbers
// Plain words for those of a record's names that are none.
const WORDS = {
  u: "offset across",
  v: "offset down",
  gap: "gap between the lids",
  wink_left: "left wink",
  wink_right: "right wink",
  screen: "point on the screen",
  counts: "events so far",
};
// `lines` gives the colour of each column of the trace.
const TRACES = {
  "trace-gaze": { lowest: -35, highest: 35, marks: [-20, 0, 20], lines: { 2: COLOURS.gaze, 3: COLOURS.head } },
  "trace-gap": { lowest: -0.06, highest: 0.5, marks: [0, 0.3], lines: { 4: COLOURS.left, 5: COLOURS.right } },
};

let run = null; // of the tracker, whose events and trace are showing
let fields = {}; // of each part; they come with the first frame
let trace = []; // rows of seq, t, yaw, pitch, the left gap, the right gap

const words = (name) => WORDS[name] ?? name.replaceAll("_", " ");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

function extendTrace(rows) {
  const now = rows.at(-1)[1];
  const known = trace.at(-1)?.[0] ?? -1;
  trace = trace.concat(rows.filter((row) => row[0] > known)).filter((row) => row[1] <= now && row[1] > now - TRACE_SECONDS);
}

function drawTrace(canvas, { lowest, highest, marks, lines }) {
  const { width, height } = canvas;
  const pen = canvas.getContext("2d");
  const level = (value) => (height * (highest - value)) / (highest - lowest);
  pen.clearRect(0, 0, width, height);
  pen.font = "26px system-ui, sans-serif";
  for (const value of marks) {
    pen.fillStyle = "#39424a";
    pen.fillRect(SCALE_WIDTH, level(value) - 1, width, 2);
    pen.fillStyle = "#8b959e";
    pen.fillText(value, 8, level(value) + 9);
  }
  pen.lineWidth = 3;
  const now = trace.at(-1)[1];
  for (const [column, colour] of Object.entries(lines)) {
    pen.strokeStyle = colour;
    pen.beginPath();
    let joinedTo = null; // the line breaks at a blink and at records that the page missed
    for (const row of trace.filter((each) => each[column] !== null)) {
      const x = width - ((width - SCALE_WIDTH) * (now - row[1])) / TRACE_SECONDS;
      pen[row[0] - 1 === joinedTo ? "lineTo" : "moveTo"](x, level(row[column]));
      joinedTo = row[0];
    }
    pen.stroke();
  }
}

function figure(value, { decimals }) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? value.toFixed(decimals) : (value ?? "-");
}

// One row for each field of the first part, and a column for each part.
function tableRows(facts, parts) {
  return (fields[parts[0]] ?? []).map((field) => {
    const row = make("tr", { id: `field-${parts[0]}-${field.name}` });
    row.append(make("th", { textContent: words(field.name) + (field.unit && ` (${field.unit})`) }));
    for (const part of parts) row.insertCell().textContent = figure(facts[part]?.[field.name], field);
    return row;
  });
}

function heading(part) {
  const row = make("tr");
  row.append(make("th", { colSpan: 2, textContent: words(part).replace(/./, (first) => first.toUpperCase()) }));
  return row;
}

function fillTable(facts) {
  element("figures").replaceChildren(...tableRows(facts, ["left", "right"]));
  const parts = ["gaze", "head", "screen", "counts"].filter((part) => facts[part]);
  element("directions").replaceChildren(...parts.flatMap((part) => [heading(part), ...tableRows(facts, [part])]));
}

function showPeople(faces) {
  say("who", faces[0]?.user ? nameOf(faces[0]) : "");
  element("others").replaceChildren();
  for (const face of faces.filter((each) => each.verdict)) {
    const { title, advice, good } = face.verdict;
    const line = element("others").appendChild(make("p", { className: good ? "verdict good" : "verdict" }));
    line.append(...withFlags(`${nameOf(face)}: ${title}. ${advice}`));
  }
}

function listEvent({ kind, duration }) {
  const list = element("events");
  list.prepend(make("li", { textContent: `${new Date().toLocaleTimeString()}  ${words(kind)}, ${duration.toFixed(2)} s` }));
  list.children[EVENTS_SHOWN]?.remove();
}

follow({
  wantsPicture: () => true,
  onFrame(facts, pixels, events) {
    if (facts.run !== run) {
      [run, trace] = [facts.run, []];
      element("events").replaceChildren();
    }
    document.body.className = "";
    showPeople(facts.faces);
    showVerdict(facts.verdict);
    drawPicture(element("picture"), facts, pixels);
    extendTrace(facts.trace);
    for (const [id, settings] of Object.entries(TRACES)) drawTrace(element(id), settings);
    events.forEach(listEvent);
    fields = facts.fields ?? fields;
    fillTable(facts);
    element("rate").textContent = `${facts.fps.toFixed(1)} fps, ${facts.size.join("x")}, ${facts.dropped} dropped`;
  },
  onOutage(verdict) {
    document.body.className = "stale";
    element("rate").textContent = "";
    fillTable({});
    showPeople([]);
    showVerdict(verdict);
  },
});
