// The camera's picture, with each person's pupils, gaze, head and name.

export const COLOURS = { left: "#4cc9f0", right: "#ffb347", gaze: "#6ee787", head: "#e0aaff", invalid: "#ff3b30" };
export const nameOf = ({ id, user }) => `Person ${id}${user ? " (the user)" : ""}`;

const radians = (degrees) => (degrees * Math.PI) / 180;
const sent = document.createElement("canvas"); // the picture at the size that the link carries

// Gives the place above the face, for its name.
function drawFace(pen, { eyes, gaze, head }, flipped) {
  const [left, right] = eyes.map(([x, y, valid]) => ({ x: flipped ? pen.canvas.width - x - 0.5 : x + 0.5, y: y + 0.5, valid }));
  const between = Math.hypot(left.x - right.x, left.y - right.y);
  const middle = { x: (left.x + right.x) / 2, y: (left.y + right.y) / 2 };
  const unit = Math.max(between / 80, pen.canvas.width / 900);
  const circle = (x, y, radius) => {
    pen.beginPath();
    pen.arc(x, y, radius * unit, 0, 2 * Math.PI);
  };
  const pointer = (x, y, angles, colour) => {
    const [yaw, pitch] = angles.map(radians);
    const tip = [x + (flipped ? -1.5 : 1.5) * between * Math.sin(yaw) * Math.cos(pitch), y + 1.5 * between * Math.sin(pitch)];
    pen.fillStyle = pen.strokeStyle = colour;
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(...tip);
    pen.stroke();
    circle(...tip, 2.5);
    pen.fill();
  };

  pen.lineWidth = 1.5 * unit;
  if (head) pointer(middle.x, middle.y + 0.5 * between, head, COLOURS.head);
  for (const [side, { x, y, valid }] of Object.entries({ left, right })) {
    if (valid && gaze) pointer(x, y, gaze, COLOURS.gaze);
    pen.strokeStyle = valid ? COLOURS[side] : COLOURS.invalid;
    circle(x, y, 9);
    pen.stroke();
  }
  return { x: middle.x, y: middle.y - 0.8 * between };
}

// Each name stays in the picture, and moves down until it is clear of those before it.
function drawNames(pen, names) {
  const size = Math.max(pen.canvas.width, pen.canvas.height) / 26;
  const taken = [];
  pen.font = `bold ${size}px system-ui, sans-serif`;
  Object.assign(pen, { textAlign: "center", lineJoin: "round", lineWidth: size / 4, strokeStyle: "#000", fillStyle: "#fff" });
  for (let { text, x, y } of names) {
    const half = (pen.measureText(text).width + size) / 2;
    x = Math.max(half, Math.min(x, pen.canvas.width - half));
    y = Math.max(size, y);
    while (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 1.2 * size)) y++;
    taken.push({ x, y, half });
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}

// With `flipped`, left and right are exchanged, but the writing can still be read.
export function drawPicture(canvas, facts, pixels, flipped = false) {
  const [width, height] = ([sent.width, sent.height] = facts.sent_size);
  const image = new ImageData(width, height);
  const opaque = new Uint32Array(image.data.buffer);
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++) opaque[i++] = 0xff000000 | (0x010101 * pixels[y * width + (flipped ? width - 1 - x : x)]);
  }
  sent.getContext("2d").putImageData(image, 0, 0);
  [canvas.width, canvas.height] = facts.size;
  const pen = canvas.getContext("2d");
  pen.drawImage(sent, 0, 0, canvas.width, canvas.height);
  drawNames(pen, facts.faces.map((face) => ({ text: nameOf(face), ...drawFace(pen, face, flipped) })));
}
