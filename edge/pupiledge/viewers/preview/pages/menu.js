// Choosing with long blinks alone, which works however wrong the calibration has become.
// One opens the menu, whose offers then take turns. A second takes the offer that was showing when the eyes shut.
// The pointer's gestures choose nothing: offers begin too late for a pair, which resumes it, and a held closure pauses it.

import { say } from "./link.js";

const OFFER_S = 4;
const READING_S = 0.4; // eyes that shut sooner than this after an offer came were not answering it

export class Menu {
  constructor(box) {
    this.box = box;
    this.close();
  }

  close() {
    this.since = null; // when the first offer comes
    this.box.hidden = true;
  }

  get isOpen() {
    return this.since !== null;
  }

  // `actions` maps a label to what it starts.
  step({ t, closure, left, right, calibration }, actions) {
    const offers = Object.keys(actions);
    const offerAt = (time) => (this.isOpen ? offers[Math.floor((time - this.since) / OFFER_S)] : undefined);
    if (closure.ended) {
      const offer = offerAt(closure.start - READING_S);
      this.close();
      if (closure.ended !== "single") return;
      if (offer) return actions[offer]();
      this.since = t + closure.pair_s;
    }
    if (!this.isOpen) return;
    if (closure.shut || (left && !left.valid && !right.valid)) return; // the offer stays while the eyes are shut
    const offer = offerAt(t);
    if (!offer && !(t < this.since && this.since <= t + closure.pair_s)) return this.close();
    const seconds = calibration.times.long_blink + 0.5;
    say(this.box.id, offer ? `${offer}? Shut your eyes for ${seconds} seconds now.` : "Keep your eyes open for the menu.");
    Object.assign(this.box, { hidden: false, className: offer ? "offering" : "" });
  }
}
