// A client for `pupiledge track --out ws://HOST:PORT`. Load it with a script tag, or with `import "./pupiledge.js"`.
// Either defines the class Pupiledge. It is no ES module, because a page that is opened as a file cannot import one.

globalThis.Pupiledge = class Pupiledge extends EventTarget {
  static RETRY_MS = [250, 2000]; // the first wait before connecting again, and the longest
  static SILENCE_MS = 5000; // a tracker sends a record each second even with no camera, so a silent link is dead
  static TRAVEL_MS = 400; // of a dot, from one place to the next

  connected = false;
  record = null; // the user's latest

  #url;
  #socket = null;
  #timer;
  #wait = Pupiledge.RETRY_MS[0];
  #isClosed = false;
  #awaited = new Map(); // the answers to commands, by their id
  #lastId = 0;
  #isCalibrating = false;
  #corner = null; // of the viewport within the window, as the last pointer event showed it
  #listening = new AbortController();

  // Its events are "open", "close", "record" and "gaze". The last two have a `detail`.
  constructor(url = "ws://127.0.0.1:8765", { secret } = {}) {
    super();
    this.#url = new URL(url);
    if (!/^wss?:$/.test(this.#url.protocol)) throw new TypeError("The tracker's address must begin with ws://");
    if (secret) this.#url.searchParams.set("secret", secret.trim());
    for (const type of ["pointermove", "pointerdown"]) {
      globalThis.addEventListener?.(type, (event) => this.#learnCorner(event), { signal: this.#listening.signal, capture: true });
    }
    this.#connect();
  }

  // Calls `handler(detail)` for each such event, and gives a function that stops it.
  on(type, handler) {
    const listener = (event) => handler(event.detail);
    this.addEventListener(type, listener);
    return () => this.removeEventListener(type, listener);
  }

  // Resolves once it is connected. A browser does not tell a page why it was refused, so the error cannot either.
  ready(seconds = 10) {
    return new Promise((resolve, reject) => {
      if (this.connected) return resolve(this);
      const stop = this.on("open", () => (stop(), clearTimeout(timer), resolve(this)));
      const advice = `No tracker answers at ${this.#url.origin}. If one runs, its log says why it refuses this page.`;
      const timer = setTimeout(() => (stop(), reject(new Error(advice))), 1000 * seconds);
    });
  }

  close() {
    this.#isClosed = true;
    this.#listening.abort();
    this.#drop();
  }

  // Puts the text in the next record. With no connection it fails, because a mark that came late would mislead.
  async mark(text) {
    if (new Blob([JSON.stringify(text) ?? ""]).size > 4000) throw new Error("That mark is too long.");
    await this.#ask({ mark: text ?? null });
  }

  // From fractions of the screen to CSS pixels: x and y in the viewport, and pageX and pageY in the document.
  toPage({ x, y }) {
    const { left, top, width, height } = this.#screenBox();
    const point = { x: left + x * width, y: top + y * height };
    return { ...point, pageX: point.x + scrollX, pageY: point.y + scrollY };
  }

  // Shows the tracker's dots and resolves with its result, of which `saved` and `words` matter most. Escape cancels.
  // Call it from a click or a key, so that it may fill the screen. In a window, the dots keep within the window.
  async calibrate({ fullscreen = true } = {}) {
    if (this.#isCalibrating) throw new Error("A calibration is under way already.");
    this.#isCalibrating = true;
    const fills = fullscreen && !document.fullscreenElement;
    const sitting = new AbortController();
    const { signal } = sitting;
    const escape = new Promise((resolve) => addEventListener("keydown", ({ key }) => key === "Escape" && resolve(), { signal }));
    const { sheet, show } = Pupiledge.#sheet();
    try {
      if (fills) await document.documentElement.requestFullscreen?.().catch(() => {});
      (document.fullscreenElement ?? document.documentElement).append(sheet);
      await this.ready();
      if (fills) await new Promise((resolve) => setTimeout(resolve, Pupiledge.TRAVEL_MS)); // for the window to grow
      return await this.#sit(show, escape, signal);
    } finally {
      sitting.abort();
      sheet.remove();
      this.#isCalibrating = false;
      if (fills && document.fullscreenElement) await document.exitFullscreen().catch(() => {});
    }
  }

  #sit(show, escape, signal) {
    return new Promise((resolve, reject) => {
      const cancel = () => this.#ask({ do: "cancel" }).catch(() => {});
      escape.then(cancel);
      document.addEventListener("visibilitychange", () => document.hidden && cancel(), { signal });
      document.addEventListener("fullscreenchange", () => document.fullscreenElement || cancel(), { signal });
      this.addEventListener("close", () => reject(new Error("The connection to the tracker was lost.")), { signal });
      let mine = null;
      let shown = null;
      const follow = async ({ sitting, dot, result }) => {
        if (sitting !== mine || (dot && dot.number === shown)) return;
        if (result) return resolve(result);
        shown = dot?.number;
        await show(dot && this.toPage({ x: dot.at[0], y: dot.at[1] }), dot?.again);
        if (dot && !signal.aborted) this.#ask({ do: "shown", dot: dot.number }).catch(reject);
      };
      this.addEventListener("state", ({ detail }) => follow(detail), { signal });
      const { left, top, width, height } = this.#screenBox();
      const area = [-left / width, -top / height, (innerWidth - left) / width, (innerHeight - top) / height];
      const begin = { do: "calibrate", aspect: width / height, area: area.map((share) => Math.max(0, Math.min(share, 1))) };
      this.#ask(begin).then((state) => ((mine = state.sitting), follow(state)), reject);
    });
  }

  static #sheet() {
    const [sheet, dot] = [document.createElement("div"), document.createElement("div")];
    sheet.style.cssText = "position: fixed; inset: 0; z-index: 2147483647; background: #777; cursor: none";
    dot.style.cssText = "position: absolute; left: 50%; top: 50%; width: 8px; height: 8px; margin: -14px; box-sizing: content-box";
    dot.style.cssText += "border: 10px solid white; border-radius: 50%; background: black";
    dot.className = "pupiledge-dot";
    sheet.append(dot);
    async function show(point, again) {
      dot.hidden = !point;
      if (!point) return;
      const [from, to] = [{ left: dot.style.left, top: dot.style.top }, { left: `${point.x}px`, top: `${point.y}px` }];
      Object.assign(dot.style, to, { borderColor: again ? "gold" : "white" });
      await dot.animate([from, to], { duration: Pupiledge.TRAVEL_MS, easing: "ease-in-out" }).finished.catch(() => {});
    }
    return { sheet, show };
  }

  // The screen's rectangle in the viewport's CSS pixels. A browser gives its window's place in units that ignore the
  // page's zoom, and not the viewport's place at all, so both are worked out; a pointer event makes them exact.
  #screenBox() {
    if (document.fullscreenElement && window === top) {
      return { left: 0, top: 0, width: innerWidth, height: innerHeight };
    }
    const known = this.#corner?.layout === Pupiledge.#layout() ? this.#corner : null;
    const zoom = known?.zoom ?? Pupiledge.#likelyZoom();
    const border = Math.max(0, (outerWidth - zoom * innerWidth) / 2);
    const inside = known ?? { x: border, y: Math.max(0, outerHeight - zoom * innerHeight - border) };
    const left = screenX + inside.x - Pupiledge.#screenStart(screen.left, screen.availLeft, screen.width - screen.availWidth);
    const up = screenY + inside.y - Pupiledge.#screenStart(screen.top, screen.availTop, screen.height - screen.availHeight);
    return { left: -left / zoom, top: -up / zoom, width: screen.width / zoom, height: screen.height / zoom };
  }

  // Where this screen begins among several. A start within the size of the desktop's own bars is such a bar.
  static #screenStart(stated, free = 0, bars) {
    return stated ?? (free >= 0 && free <= bars ? 0 : free);
  }

  static #layout() {
    return [innerWidth, innerHeight, outerWidth, outerHeight, devicePixelRatio].join();
  }

  // A browser zooms in these steps. Its window is a little wider than the viewport, unless a panel is open at the side.
  static #likelyZoom() {
    const steps = [1, 0.25, 1 / 3, 0.5, 2 / 3, 0.75, 0.8, 0.9, 1.1, 1.25, 1.5, 1.75, 2, 2.5, 3, 4, 5];
    const fits = (zoom) => Math.abs(outerWidth - zoom * innerWidth - 14) <= 20 && zoom * innerHeight <= outerHeight + 6;
    return (window === top && steps.find(fits)) || 1;
  }

  #learnCorner(event) {
    if (!event.isTrusted) return;
    const layout = Pupiledge.#layout();
    const here = { x: event.screenX - screenX, y: event.screenY - screenY, client: [event.clientX, event.clientY] };
    const known = this.#corner?.layout === layout ? this.#corner : { first: here, zoom: Pupiledge.#likelyZoom() };
    const { first } = known;
    const apart = Math.hypot(here.client[0] - first.client[0], here.client[1] - first.client[1]);
    const zoom = apart > 200 ? Math.round((Math.hypot(here.x - first.x, here.y - first.y) / apart) * 100) / 100 : known.zoom;
    this.#corner = { layout, first, zoom, x: here.x - zoom * event.clientX, y: here.y - zoom * event.clientY };
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.#url));
    socket.onopen = () => {
      this.connected = true;
      this.dispatchEvent(new CustomEvent("open"));
    };
    socket.onmessage = ({ data }) => {
      this.#expect();
      this.#wait = Pupiledge.RETRY_MS[0];
      this.#take(JSON.parse(data));
    };
    socket.onclose = () => this.#drop();
  }

  // After the page itself was held up, as by alert(), the timer comes before the messages that wait, so it asks twice.
  #expect() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => (this.#timer = setTimeout(() => this.#drop(), 1000)), Pupiledge.SILENCE_MS);
  }

  #drop() {
    const [socket, wasConnected] = [this.#socket, this.connected];
    if (socket) {
      socket.onopen = socket.onmessage = socket.onclose = null;
      socket.close();
    }
    [this.#socket, this.connected, this.record] = [null, false, null];
    for (const { reject } of this.#awaited.values()) reject(new Error("The connection to the tracker was lost."));
    this.#awaited.clear();
    clearTimeout(this.#timer);
    if (!this.#isClosed) this.#timer = setTimeout(() => this.#connect(), this.#wait);
    this.#wait = Math.min(2 * this.#wait, Pupiledge.RETRY_MS[1]);
    if (wasConnected) this.dispatchEvent(new CustomEvent("close"));
  }

  #take(message) {
    const tell = (type, detail) => this.dispatchEvent(new CustomEvent(type, { detail }));
    if ("seq" in message) {
      if (message.user) this.record = message;
      tell("record", message);
      if (message.screen && globalThis.document) tell("gaze", { ...this.toPage(message.screen), record: message });
    } else if (this.#awaited.has(message.id)) {
      const { resolve, reject } = this.#awaited.get(message.id);
      this.#awaited.delete(message.id);
      if ("error" in message) reject(new Error(message.error));
      else resolve(message.state);
    } else if (message.state) {
      tell("state", message.state);
    }
  }

  #ask(command) {
    return new Promise((resolve, reject) => {
      if (!this.connected) throw new Error("The tracker is not connected.");
      this.#awaited.set(++this.#lastId, { resolve, reject });
      this.#socket.send(JSON.stringify({ ...command, id: this.#lastId }));
    });
  }
};
