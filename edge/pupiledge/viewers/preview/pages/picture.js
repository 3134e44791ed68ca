// The camera's picture, with each face's pupils, gaze, head, states and id.

export const COLOURS = { left: "#4cc9f0", right: "#ffb347", gaze: "#6ee787", head: "#e0aaff", invalid: "#ff3b30" };

const radians = (degrees) => (degrees * Math.PI) / 180;

function drawFace(pen, face, step, flipped) {
  const at = (x, y) => [flipped ? pen.canvas.width - x / step - 0.5 : x / step + 0.5, y / step + 0.5];
  const { left, right, gaze, head } = face;
  const between = Math.hypot(left.x - right.x, left.y - right.y) / step;
  const unit = Math.max(between / 80, 0.7);
  const circle = (point, radius) => {
    pen.beginPath();
    pen.arc(...point, radius * unit, 0, 2 * Math.PI);
  };
  const pointer = ([x, y], { yaw, pitch }, length, colour) => {
    const across = (flipped ? -1 : 1) * Math.sin(radians(yaw)) * Math.cos(radians(pitch));
    const tip = [x + length * across, y + length * Math.sin(radians(pitch))];
    pen.fillStyle = pen.strokeStyle = colour;
    pen.beginPath();
    pen.moveTo(x, y);
    pen.lineTo(...tip);
    pen.stroke();
    circle(tip, 2.5);
    pen.fill();
  };
  const label = (text, [x, y], colour) => {
    pen.font = `bold ${Math.max(13 * unit, pen.canvas.width / 34)}px system-ui, sans-serif`;
    pen.textAlign = "center";
    pen.strokeStyle = "#000";
    pen.save();
    Object.assign(pen, { lineWidth: 4 * unit, lineJoin: "round" });
    pen.strokeText(text, x, y);
    pen.restore();
    pen.fillStyle = colour;
    pen.fillText(text, x, y);
  };

  pen.lineWidth = 1.5 * unit;
  pen.fillStyle = COLOURS.gaze;
  for (const corner of face.corners) {
    circle(at(...corner), 1.6);
    pen.fill();
  }
  const [middleX, middleY] = at((left.x + right.x) / 2, (left.y + right.y) / 2);
  if (head) pointer([middleX, middleY + 0.5 * between], head, 1.5 * between, COLOURS.head);
  for (const side of ["left", "right"]) {
    const eye = face[side];
    const [x, y] = at(eye.x, eye.y);
    if (eye.valid && gaze?.valid) pointer([x, y], gaze, 1.5 * between, COLOURS.gaze);
    pen.strokeStyle = eye.valid ? COLOURS[side] : COLOURS.invalid;
    circle([x, y], 9);
    pen.stroke();
    label(eye.state, [x + 0.5 * (x - middleX), y - 0.35 * between], eye.valid ? "#fff" : COLOURS.invalid);
  }
  label(`id ${face.id}`, [middleX, middleY - 0.8 * between], "#fff");
}

// With `flipped`, left and right are exchanged, but the writing can still be read.
export function drawPicture(canvas, facts, pixels, flipped = false) {
  const [width, height] = ([canvas.width, canvas.height] = facts.sent_size);
  const pen = canvas.getContext("2d");
  const image = pen.createImageData(width, height);
  const opaque = new Uint32Array(image.data.buffer);
  for (let y = 0, i = 0; y < height; y++) {
    for (let x = 0; x < width; x++) opaque[i++] = 0xff000000 | (0x010101 * pixels[y * width + (flipped ? width - 1 - x : x)]);
  }
  pen.putImageData(image, 0, 0);
  for (const face of facts.faces) drawFace(pen, face, facts.step, flipped);
}
