// Large tiles that are chosen by dwelling on them, or by a click.

const MOST_TILES = [6, 4];
const USUAL_TILES = [3, 2]; // for a calibration that has not been measured
const ACTION_DWELLS = 2; // an action takes so many times as long, so that reading its label does not start it
const LEAST_ACTION_S = 1.5;
const AWAY_S = 0.5;

// Letters, and last of all one tile that leads to the questions. Gives the grid and the tiles.
export function trialTiles(measured, change, leaveFullScreen) {
  const grid = (measured ?? USUAL_TILES).map((count, axis) => Math.max(2 - axis, Math.min(count, MOST_TILES[axis])));
  const last = [
    ...(leaveFullScreen ? [{ label: "Click to leave full screen", action: leaveFullScreen, look: "aside", byClick: true }] : []),
    { label: "Change the calibration", action: change, look: "action", waits: true },
  ];
  const letters = Array.from({ length: grid[0] * grid[1] - last.length }, (_, k) => ({ label: String.fromCharCode(65 + k) }));
  return [grid, [...letters, ...last]];
}

// Yes is as far as can be from the tile that led here, and the question stands below, where reading it chooses nothing.
export const answerTiles = (measured, yes, no) => [
  [2, Math.min(2, measured?.[1] ?? 2)],
  [{ label: "Yes", action: yes, look: "action" }, { label: "No", action: no, look: "action" }],
];

export class Tiles {
  // A tile that `waits` fills only once the gaze has been elsewhere, so that one long stare starts nothing.
  constructor(board, grid, tiles) {
    this.grid = grid;
    this.tiles = tiles.map((given) => {
      const button = Object.assign(document.createElement("button"), { textContent: given.label, className: given.look ?? "" });
      const tile = { ...given, button, seconds: 0, away: given.waits ? 0 : AWAY_S };
      button.onclick = () => this.choose(tile);
      return tile;
    });
    board.style.gridTemplate = `repeat(${grid[1]}, 1fr) / repeat(${grid[0]}, 1fr)`;
    board.replaceChildren(...this.tiles.map((tile) => tile.button));
  }

  get isFilling() {
    return this.tiles.some((tile) => tile.seconds > 0);
  }

  choose(chosen) {
    for (const tile of this.tiles) tile.button.classList.toggle("chosen", tile === chosen && !tile.action);
    chosen.seconds = 0;
    chosen.action?.();
  }

  // A gaze far beside the screen is on no tile.
  at(screen) {
    if (!screen || screen.some((share) => Math.abs(share - 0.5) > 0.6)) return null;
    const [column, row] = screen.map((share, axis) =>
      Math.max(0, Math.min(Math.floor(share * this.grid[axis]), this.grid[axis] - 1)),
    );
    return this.tiles[row * this.grid[0] + column];
  }

  // A tile fills while it is looked at and drains otherwise, so a blink or a stray frame costs little.
  look(screen, step, dwell) {
    const looked = this.at(screen);
    for (const tile of this.tiles) {
      const needed = tile.action ? Math.max(dwell * ACTION_DWELLS, LEAST_ACTION_S) : dwell;
      if (screen && tile.away < AWAY_S) tile.away = tile === looked ? 0 : tile.away + step;
      const fills = tile === looked && !tile.byClick && tile.away >= AWAY_S;
      tile.seconds = Math.max(0, tile.seconds + (fills ? step : -2 * step));
      if (tile.seconds >= needed) this.choose(tile);
      tile.button.style.setProperty("--filled", `${(100 * tile.seconds) / needed}%`);
    }
  }
}
