// An extension for jsPsych 8. Load it after jsPsych and pupiledge.js. Its data has the shape of jsPsych's for WebGazer.

globalThis.jsPsychExtensionPupiledge = class {
  static info = {
    name: "pupiledge",
    version: "1.0.0",
    data: {
      pupiledge_data: { type: jsPsychModule.ParameterType.COMPLEX, array: true },
      pupiledge_targets: { type: jsPsychModule.ParameterType.COMPLEX },
      pupiledge_calibration: { type: jsPsychModule.ParameterType.STRING },
      pupiledge_complete: { type: jsPsychModule.ParameterType.BOOL },
    },
  };

  // jsPsych does not wait for an extension to start, so an experiment begins with one of these two trials.
  static connect = class {
    static info = { name: "pupiledge-connect", version: "1.0.0", parameters: {}, data: {} };

    constructor(jsPsych) {
      this.jsPsych = jsPsych;
    }

    async trial(display, _, on_load) {
      const { tracker } = this.jsPsych.extensions.pupiledge;
      display.textContent = "Connecting to the eye tracker…";
      on_load();
      while (!tracker.connected) await tracker.ready(3).catch((error) => (display.textContent = error.message));
      return this.connected(display, tracker);
    }

    connected() {
      return {};
    }
  };

  static calibrate = class extends this.connect {
    static info = {
      name: "pupiledge-calibrate",
      version: "1.0.0",
      parameters: {
        prompt: { type: jsPsychModule.ParameterType.HTML_STRING, default: "Follow the dot with your eyes." },
        button_label: { type: jsPsychModule.ParameterType.STRING, default: "Calibrate" },
        skip_label: { type: jsPsychModule.ParameterType.STRING, default: "Go on with the earlier calibration" },
      },
      data: {
        saved: { type: jsPsychModule.ParameterType.BOOL },
        words: { type: jsPsychModule.ParameterType.STRING },
        error: { type: jsPsychModule.ParameterType.FLOAT },
        attempts: { type: jsPsychModule.ParameterType.INT },
      },
    };

    trial(display, parameters, on_load) {
      this.parameters = parameters;
      return super.trial(display, parameters, on_load);
    }

    // A refusal is shown, with the choice to try again. Going on is offered only if there will be points.
    async connected(display, tracker) {
      const { prompt, button_label, skip_label } = this.parameters;
      let [result, attempts] = [{ saved: false, words: "" }, 0];
      while (!result.saved) {
        display.innerHTML = `<p>${prompt}</p><p role="alert"></p>`;
        display.lastChild.textContent = result.words;
        const labels = attempts && tracker.record?.calibration ? [button_label, skip_label] : [button_label];
        const choice = await new Promise((choose) => {
          labels.forEach((textContent, place) => {
            const onclick = () => choose(place);
            display.append(Object.assign(document.createElement("button"), { className: "jspsych-btn", textContent, onclick }));
          });
        });
        if (choice) break;
        display.replaceChildren();
        result = await tracker.calibrate().catch((error) => ({ saved: false, words: error.message }));
        attempts++;
      }
      return { saved: result.saved, words: result.words, error: result.error ?? null, attempts };
    }
  };

  #trial = null;

  constructor(jsPsych) {
    this.jsPsych = jsPsych;
  }

  async initialize({ url, secret } = {}) {
    this.tracker = new Pupiledge(url, { secret });
    this.tracker.on("close", () => this.#trial && (this.#trial.isComplete = false));
    this.tracker.on("gaze", ({ x, y, record }) => {
      const trial = this.#trial;
      if (!trial) return;
      // Each point keeps its frame's own time. The least delay of any in the trial puts those on the page's clock.
      trial.lead = Math.min(trial.lead, performance.now() - trial.start - 1000 * record.t);
      trial.points.push({ x: Math.round(x), y: Math.round(y), t: 1000 * record.t, seq: record.seq });
    });
  }

  on_start() {}

  on_load({ targets = [], name = `trial-${this.jsPsych.getProgress().current_trial_global}` } = {}) {
    const isComplete = this.tracker.connected;
    this.#trial = { name, targets, isComplete, start: performance.now(), lead: Infinity, points: [], boxes: {} };
    this.#mark(`start ${name}`);
    this.#trial.watcher = new ResizeObserver(() => this.#measure()); // a picture has no size until it has loaded
    for (const element of targets.map((selector) => document.querySelector(selector))) {
      if (element) this.#trial.watcher.observe(element);
    }
    this.#trial.watcher.observe(this.jsPsych.getDisplayElement());
    this.#measure();
  }

  on_finish() {
    if (!this.#trial) return {};
    const { name, points, lead, boxes, watcher } = this.#trial;
    watcher.disconnect();
    this.#mark(`end ${name}`);
    const { isComplete } = this.#trial;
    this.#trial = null;
    return {
      pupiledge_data: points.map((point) => ({ ...point, t: Math.round(point.t + lead) })).filter(({ t }) => t >= 0),
      pupiledge_targets: boxes,
      pupiledge_calibration: this.tracker.record?.calibration ?? null,
      pupiledge_complete: isComplete,
    };
  }

  #measure() {
    for (const selector of this.#trial?.targets ?? []) {
      const box = document.querySelector(selector)?.getBoundingClientRect();
      if (box?.width || box?.height) this.#trial.boxes[selector] = box.toJSON();
    }
  }

  #mark(text) {
    this.tracker.mark(text).catch((error) => console.warn(`The mark "${text}" is lost. ${error.message}`));
  }
};
