// Choosing with long blinks alone, which works however wrong the calibration has become.
// One opens the menu, whose offers then take turns. A second takes the offer that was showing when the eyes shut.

import { say } from "./link.js";

const OFFER_S = 4;

export class Menu {
  constructor(box) {
    this.box = box;
    this.close();
  }

  close() {
    this.since = null;
    this.waking = false;
    this.box.hidden = true;
  }

  get isOpen() {
    return this.waking || this.since !== null;
  }

  // `actions` maps a label to what it starts.
  step(facts, events, actions) {
    const offers = Object.keys(actions);
    const offerAt = (t) => (this.since === null ? undefined : offers[Math.floor((t - this.since) / OFFER_S)]);
    const eyesOpen = facts.left?.valid || facts.right?.valid;
    const longBlink = events.find((event) => event.kind === "long_blink");
    if (longBlink) {
      const offer = offerAt(longBlink.start);
      this.close();
      if (offer) return actions[offer]();
      this.waking = true;
    }
    if (!eyesOpen && facts.left) return; // the offer stays as it was while the eyes are shut
    if (this.waking) [this.since, this.waking] = [facts.t, false];
    const offer = offerAt(facts.t);
    if (!offer) return this.close();
    say(this.box.id, `${offer}? Shut your eyes for ${facts.calibration.times.long_blink + 0.5} seconds now.`);
    this.box.hidden = false;
  }
}
