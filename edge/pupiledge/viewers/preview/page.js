"use strict";

const TRACE_SECONDS = 10;
const TRACE_RANGE = 0.3; // eye widths each way
const FRAME_INTERVAL_MS = 66;
const SMALLEST_EYE_DISTANCE = 40;
const EYES = { left: { colour: "#4cc9f0", column: 2 }, right: { colour: "#ffb347", column: 4 } };

const element = (id) => document.getElementById(id);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let trace = []; // rows of seq, t, left u, left v, right u, right v

function drawPicture(facts, pixels) {
  const canvas = element("picture");
  [canvas.width, canvas.height] = facts.sent_size;
  const pen = canvas.getContext("2d");
  const image = pen.createImageData(canvas.width, canvas.height);
  image.data.fill(255);
  pixels.forEach((grey, i) => (image.data[4 * i] = image.data[4 * i + 1] = image.data[4 * i + 2] = grey));
  pen.putImageData(image, 0, 0);
  if (!facts.left) return;

  const unit = Math.max(eyeDistance(facts) / facts.step / 80, 0.7);
  const circle = (x, y, radius) => {
    pen.beginPath();
    pen.arc(x / facts.step + 0.5, y / facts.step + 0.5, radius * unit, 0, 2 * Math.PI);
  };
  pen.fillStyle = "#6ee787";
  for (const [x, y] of facts.corners) {
    circle(x, y, 1.6);
    pen.fill();
  }
  pen.lineWidth = 1.5 * unit;
  for (const [side, { colour }] of Object.entries(EYES)) {
    const eye = facts[side];
    pen.fillStyle = pen.strokeStyle = eye.valid ? colour : "#ff3b30";
    circle(eye.x, eye.y, 9);
    pen.stroke();
    circle(eye.x, eye.y, 1.6);
    pen.fill();
  }
}

function eyeDistance({ left, right }) {
  return Math.hypot(left.x - right.x, left.y - right.y);
}

function extendTrace(rows) {
  const [seq, now] = rows.at(-1);
  if (trace.length && (seq < trace.at(-1)[0] || now < trace.at(-1)[1])) trace = []; // the tracker has restarted
  const known = trace.length ? trace.at(-1)[0] : -1;
  trace = trace.concat(rows.filter((row) => row[0] > known)).filter((row) => row[1] > now - TRACE_SECONDS);
}

function drawTrace(id, offset, positiveUp) {
  const canvas = element(id);
  const { width, height } = canvas;
  const pen = canvas.getContext("2d");
  const level = (value) => (height / 2) * (1 + ((positiveUp ? -1 : 1) * value) / TRACE_RANGE);
  pen.clearRect(0, 0, width, height);
  pen.font = "22px system-ui, sans-serif";
  for (const value of [-0.2, 0, 0.2]) {
    pen.fillStyle = "#39424a";
    pen.fillRect(0, level(value) - 1, width, 2);
    pen.fillStyle = "#8b959e";
    pen.fillText(value, 8, level(value) - 6);
  }
  pen.lineWidth = 3;
  const now = trace.at(-1)[1];
  for (const { colour, column } of Object.values(EYES)) {
    pen.strokeStyle = colour;
    pen.beginPath();
    let joinedTo = null; // the line breaks at a blink and at records that the page missed
    for (const row of trace) {
      const value = row[column + offset];
      if (value === null) continue;
      pen[row[0] - 1 === joinedTo ? "lineTo" : "moveTo"](width * (1 - (now - row[1]) / TRACE_SECONDS), level(value));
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
  return (facts.fields?.[parts[0]] ?? []).map((field) => {
    const row = Object.assign(document.createElement("tr"), { id: `field-${prefix.replace(" ", "-")}${field.name}` });
    row.appendChild(document.createElement("th")).textContent = prefix + field.name + (field.unit && ` (${field.unit})`);
    for (const part of parts) row.insertCell().textContent = figure(facts[part]?.[field.name], field);
    return row;
  });
}

function fillTable(facts) {
  element("figures").replaceChildren(...tableRows(facts, Object.keys(EYES), ""));
  const parts = ["gaze", "head", "screen"].filter((part) => facts[part]);
  element("directions").replaceChildren(...parts.flatMap((part) => tableRows(facts, [part], `${part} `)));
}

function showState(state, advice) {
  element("state").textContent = state;
  element("state").className = state === "tracking" ? "tracking" : "";
  element("advice").textContent = advice;
}

function showFrame(facts, pixels) {
  document.body.className = "";
  drawPicture(facts, pixels);
  extendTrace(facts.trace);
  drawTrace("trace-u", 0, true);
  drawTrace("trace-v", 1, false);
  fillTable(facts);
  element("rate").textContent = `${facts.fps.toFixed(1)} fps, ${facts.size.join("x")}, ${facts.dropped} dropped`;
  if (!facts.left) return showState("no face", "Face the camera. If the picture is not upright, set rotate.");
  const distance = Math.round(eyeDistance(facts));
  const cure = distance < SMALLEST_EYE_DISTANCE ? " Come closer, or raise the frame size." : "";
  showState("tracking", `${distance} pixels between the pupils.${cure}`);
}

function showOutage(state, advice) {
  document.body.className = "stale";
  element("rate").textContent = "";
  fillTable({});
  showState(state, advice);
}

async function follow() {
  for (;;) {
    await new Promise(requestAnimationFrame); // a hidden tab waits here, and costs the Pi nothing
    const paced = pause(FRAME_INTERVAL_MS);
    try {
      const response = await fetch("frame", { signal: AbortSignal.timeout(15000) });
      if (!response.ok) throw new Error(response.statusText);
      if (response.status === 204) {
        showOutage("no camera", "No frames are coming. The tracker's log says why.");
      } else {
        const body = new Uint8Array(await response.arrayBuffer());
        const end = body.indexOf(10);
        showFrame(JSON.parse(new TextDecoder().decode(body.subarray(0, end))), body.subarray(end + 1));
      }
    } catch (error) {
      showOutage("disconnected", `The tracker does not answer (${error.message}).`);
      await pause(1000);
    }
    await paced;
  }
}

follow();
