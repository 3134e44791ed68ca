// The picture of a calibration's error: each dot, the points that the gaze gave for it, and the grid that they allow.

export function drawErrors(canvas, dots, grid) {
  const [width, height] = ([canvas.width, canvas.height] = [innerWidth, innerHeight].map((side) => side * devicePixelRatio));
  const pen = canvas.getContext("2d");
  const unit = Math.min(width, height) / 200;
  const circle = ([x, y], radius) => {
    pen.beginPath();
    pen.arc(x * width, y * height, radius * unit, 0, 2 * Math.PI);
  };
  pen.fillStyle = "#ffffff20";
  for (let column = 1; column < grid?.[0]; column++) pen.fillRect((column * width) / grid[0], 0, unit / 2, height);
  for (let row = 1; row < grid?.[1]; row++) pen.fillRect(0, (row * height) / grid[1], width, unit / 2);
  pen.lineWidth = unit * 0.7;
  for (const { at, points } of dots) {
    if (!points.length) continue;
    const [x, y] = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    pen.strokeStyle = "#fff";
    circle(at, 4);
    pen.moveTo(at[0] * width, at[1] * height);
    pen.lineTo(x * width, y * height);
    pen.stroke();
    pen.fillStyle = "#ffb347a0";
    for (const point of points) {
      circle(point, 1.3);
      pen.fill();
    }
  }
}
