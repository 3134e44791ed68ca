// Large tiles that are chosen by dwelling on them, or by a click.

const MOST_TILES = [6, 4];
const USUAL_TILES = [3, 2]; // for a calibration that has not been checked
const LONGEST_STEP_S = 0.25;
const ACTION_DWELLS = 2; // an action takes so many times as long, so that reading its label does not start it

export class Tiles {
  // `byDwell` maps a label to what it starts. They take the last tiles. `byClick` has those that a dwell does not start.
  constructor(board, grid, byDwell, byClick) {
    const actions = { ...byClick, ...byDwell };
    this.grid = (grid ?? USUAL_TILES).map((count, axis) => Math.max(2, Math.min(count, MOST_TILES[axis])));
    const count = this.grid[0] * this.grid[1];
    const labels = Array.from({ length: count - Object.keys(actions).length }, (_, k) => String.fromCharCode(65 + k));
    this.tiles = [...labels, ...Object.keys(actions)].map((label) => {
      const button = Object.assign(document.createElement("button"), { textContent: label });
      const tile = { button, action: actions[label], dwells: !(label in byClick), seconds: 0 };
      button.className = tile.action ? "action" : "";
      button.onclick = () => this.choose(tile);
      return tile;
    });
    board.style.gridTemplate = `repeat(${this.grid[1]}, 1fr) / repeat(${this.grid[0]}, 1fr)`;
    board.replaceChildren(...this.tiles.map((tile) => tile.button));
  }

  choose(chosen) {
    for (const tile of this.tiles) tile.button.classList.toggle("chosen", tile === chosen && !tile.action);
    chosen.seconds = 0;
    chosen.action?.();
  }

  // A gaze far beside the screen is on no tile.
  at(screen) {
    if (!screen || Math.max(Math.abs(screen.x - 0.5), Math.abs(screen.y - 0.5)) > 0.6) return null;
    const [column, row] = [screen.x, screen.y].map((share, axis) =>
      Math.max(0, Math.min(Math.floor(share * this.grid[axis]), this.grid[axis] - 1)),
    );
    return this.tiles[row * this.grid[0] + column];
  }

  // A tile fills while it is looked at and drains otherwise, so a blink or a stray frame costs little.
  look(screen, t, dwell) {
    const step = Math.max(0, Math.min(t - (this.t ?? t), LONGEST_STEP_S));
    const looked = this.at(screen);
    this.t = t;
    for (const tile of this.tiles) {
      const needed = dwell * (tile.action ? ACTION_DWELLS : 1);
      tile.seconds = Math.max(0, tile.seconds + (tile === looked && tile.dwells ? step : -2 * step));
      if (tile.seconds >= needed) this.choose(tile);
      tile.button.style.setProperty("--filled", `${(100 * tile.seconds) / needed}%`);
    }
  }
}
