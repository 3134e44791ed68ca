// Choosing with long blinks alone, which works however wrong the calibration has become.
// One opens the menu, whose offers then take turns. A second takes the offer that is showing.
// The pointer's gestures choose nothing: offers begin too late for a pair, which resumes it, and a held closure pauses it.

import { say } from "./link.js";
import { shutEyes } from "./words.js";

const OFFER_S = 4;
const BREAK_S = 1; // before each offer, so that a late answer to one does not take the next
const UNSEEN_S = 3; // longer than a long blink; by then the person has gone

export class Menu {
  constructor(box) {
    this.box = box;
    this.close();
  }

  close() {
    Object.assign(this, { clock: null, unseen: 0, showing: undefined });
    this.box.hidden = true;
  }

  get isOpen() {
    return this.clock !== null;
  }

  // `ended` names the closure that has just ended, `step` is the time since the last frame, and `offers` maps a label to what it starts.
  step({ closure, looking, calibration }, ended, step, offers) {
    if (ended) {
      const take = offers[this.showing];
      this.close();
      if (ended !== "single") return;
      if (take) return take();
      this.clock = -closure.pair_s;
    } else if (!this.isOpen) {
      return;
    } else if (closure.shut || !looking) {
      this.unseen += step; // nothing moves on while it cannot be seen
      return this.unseen > calibration.times.long_blink + UNSEEN_S && this.close();
    } else {
      Object.assign(this, { clock: this.clock + step, unseen: 0 });
    }
    const labels = Object.keys(offers);
    const turn = Math.floor(this.clock / (BREAK_S + OFFER_S));
    if (turn >= labels.length) return this.close();
    this.showing = this.clock - turn * (BREAK_S + OFFER_S) >= BREAK_S ? labels[turn] : undefined;
    say(this.box.id, this.showing ? `${this.showing}? For yes, ${shutEyes(calibration)} now. For no, wait.` : "Keep your eyes open for the menu.");
    Object.assign(this.box, { hidden: false, className: this.showing ? "offering" : "" });
  }
}
