// The dot that the eyes follow.

import { element } from "./link.js";

const MOVE_MS = 350;

export function place(marker, [x, y]) {
  Object.assign(marker.style, { left: `${100 * x}%`, top: `${100 * y}%` });
}

export class Dot {
  // `onRest` is given the number of a dot that has come to rest, and gives a promise that the tracker has heard it.
  constructor(onRest) {
    Object.assign(this, { onRest, marker: element("dot"), number: 0, hasMoved: false });
    place(this.marker, [0.5, 0.5]);
    element("progress").style.width = 0;
    this.show(null);
  }

  async show(wanted) {
    const { marker } = this;
    marker.hidden = !wanted;
    element("circling").hidden = !wanted?.circle;
    if (!wanted || wanted.number === this.number) return;
    const from = { left: marker.style.left, top: marker.style.top };
    Object.assign(this, { number: wanted.number, hasMoved: true });
    marker.className = wanted.again ? "again" : "";
    element("progress").style.width = `${100 * wanted.progress}%`;
    place(marker, wanted.at);
    await marker.animate([from, {}], { duration: MOVE_MS, easing: "ease-out" }).finished;
    marker.animate({ scale: [1, 0.55] }, { duration: 1200, fill: "backwards" }); // a shrinking dot holds the eye
    await this.onRest(wanted.number).catch(() => (this.number = 0));
  }
}
