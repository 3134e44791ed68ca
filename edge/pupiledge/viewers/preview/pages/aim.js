// The page for aiming the camera.

import { element, follow, showVerdict } from "./link.js";
import { COLOURS, drawPicture } from "./picture.js";

const TRACE_SECONDS = 10;
const EVENTS_SHOWN = 5;
// `lines` gives the colour of each column of the trace.
const TRACES = {
  "trace-gaze": { lowest: -35, highest: 35, marks: [-20, 0, 20], lines: { 2: COLOURS.gaze, 3: COLOURS.head } },
  "trace-gap": { lowest: -0.03, highest: 0.5, marks: [0, 0.3], lines: { 4: COLOURS.left, 5: COLOURS.right } },
};

let fields = {}; // of each part; they come with the first frame
let trace = []; // rows of seq, t, yaw, pitch, the left gap, the right gap

function extendTrace(rows) {
  const [seq, now] = rows.at(-1);
  if (trace.length && (seq < trace.at(-1)[0] || now < trace.at(-1)[1])) trace = []; // the tracker has restarted
  const known = trace.length ? trace.at(-1)[0] : -1;
  trace = trace.concat(rows.filter((row) => row[0] > known)).filter((row) => row[1] > now - TRACE_SECONDS);
}

function drawTrace(canvas, { lowest, highest, marks, lines }) {
  const { width, height } = canvas;
  const pen = canvas.getContext("2d");
  const level = (value) => (height * (highest - value)) / (highest - lowest);
  pen.clearRect(0, 0, width, height);
  pen.font = "26px system-ui, sans-serif";
  for (const value of marks) {
    pen.fillStyle = "#39424a";
    pen.fillRect(0, level(value) - 1, width, 2);
    pen.fillStyle = "#8b959e";
    pen.fillText(value, 8, level(value) - 6);
  }
  pen.lineWidth = 3;
  const now = trace.at(-1)[1];
  for (const [column, colour] of Object.entries(lines)) {
    pen.strokeStyle = colour;
    pen.beginPath();
    let joinedTo = null; // the line breaks at a blink and at records that the page missed
    for (const row of trace.filter((each) => each[column] !== null)) {
      const x = width * (1 - (now - row[1]) / TRACE_SECONDS);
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
function tableRows(facts, parts, prefix) {
  return (fields[parts[0]] ?? []).map((field) => {
    const row = Object.assign(document.createElement("tr"), { id: `field-${prefix.replace(" ", "-")}${field.name}` });
    row.appendChild(document.createElement("th")).textContent = prefix + field.name + (field.unit && ` (${field.unit})`);
    for (const part of parts) row.insertCell().textContent = figure(facts[part]?.[field.name], field);
    return row;
  });
}

function fillTable(facts) {
  element("figures").replaceChildren(...tableRows(facts, ["left", "right"], ""));
  const parts = ["gaze", "head", "screen", "counts"].filter((part) => facts[part]);
  element("directions").replaceChildren(...parts.flatMap((part) => tableRows(facts, [part], `${part} `)));
}

function listEvent({ kind, duration }) {
  const list = element("events");
  const text = `${new Date().toLocaleTimeString()}  ${kind}, ${duration.toFixed(2)} s`;
  list.prepend(Object.assign(document.createElement("li"), { textContent: text }));
  list.children[EVENTS_SHOWN]?.remove();
}

follow({
  wantsPicture: () => true,
  onFrame(facts, pixels, events) {
    document.body.className = "";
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
    showVerdict(verdict);
  },
});
