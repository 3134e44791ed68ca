"""The summary's charts."""

from collections.abc import Iterator, Sequence

import numpy as np

from pupiledge.behaviour.summary.adding import Summary
from pupiledge.behaviour.summary.figures import figures
from pupiledge.behaviour.summary.measuring import GAZE, PUPIL, SCREEN, Space, Sums
from pupiledge.behaviour.summary.quality import SittingSums
from pupiledge.records.sample import BLINK, FIXATION
from pupiledge.viewers.documents.charts import HEAT, Axis, Chart

_LABELS = {
    "screen_x": "screen widths from the left",
    "screen_y": "screen heights from the top",
    "gaze_yaw": "degrees towards the picture's right",
    "gaze_pitch": "degrees downwards",
    "pupil_u": "eye widths towards the picture's right",
    "pupil_v": "eye widths downwards",
}
_SUBJECTS = {SCREEN: "Gaze on the screen", GAZE: "Gaze", PUPIL: "Pupils within the eyes"}
_BARS_MS = {BLINK: (50, 1000), FIXATION: (100, 3000)}  # each bar's width, and where the last one ends
_LEAST_CELLS = 20  # so that a steady gaze is not enlarged until its noise fills the map
_LEAST_WATCHED_S = 10  # a glimpse of a face with no blink in it is no rate of 0


def spaces(sums: Sums) -> list[Space]:
    """The best that the recordings have, and degrees too if much of the gaze had no calibration."""
    best = [space for space in (SCREEN, GAZE, PUPIL) if sums[space.name]][:1]
    return [SCREEN, GAZE] if best == [SCREEN] and sums["screen"] < 0.9 * sums["gaze"] else best


def heat_map(summary: Summary, space: Space) -> str:
    heat, total = summary.heat[space], summary.all[space.name]
    x, y = (np.linspace(*space.limits, cells + 1) for cells in space.cells)
    aspect = space.cells[0] / space.cells[1]
    if space != SCREEN and heat.any():
        rows, columns = _busy(heat.sum(axis=1)), _busy(heat.sum(axis=0))
        height = max(len(rows), -(-len(columns) * 2 // 3), _LEAST_CELLS)
        rows, columns = _widened(rows, height, len(heat)), _widened(columns, height * 3 // 2, heat.shape[1])
        heat, x, y = heat[np.ix_(rows, columns)], x[columns.start : columns.stop + 1], y[rows.start : rows.stop + 1]
        aspect = len(columns) / len(rows)
    across, down = (_LABELS[axis] for axis in space.axes)
    chart = Chart(f"{_SUBJECTS[space]}: heat map", Axis(across, x[0], x[-1]), Axis(down, y[-1], y[0]))
    levels = np.ceil(len(HEAT) * np.sqrt(heat / max(heat.max(), 1)))
    for level, colour in enumerate(HEAT, 1):
        row, column = np.nonzero(levels == level)
        most = 100 * heat.max() / total * (level / len(HEAT)) ** 2
        chart.boxes([x[column], x[column + 1], y[row], y[row + 1]], colour, f"{most:.2g}%" if most < 99 else "100%")
    outside = "beside the screen" if space == SCREEN else "outside this map"
    note = f"A colour stands for up to that share of {total:,.0f} records in one cell."
    if heat.sum() < total:
        note += f" Of those records, {total - heat.sum():,.0f} fell {outside}."
    return chart.html(note, aspect)


def _busy(counts: np.ndarray) -> range:
    first, last = np.searchsorted(np.cumsum(counts), counts.sum() * np.array([0.001, 0.999]))
    return range(first - 1, last + 2)


def _widened(cells: range, size: int, limit: int) -> range:
    start = max(min((cells.start + cells.stop - size) // 2, limit - size), 0)
    return range(start, min(start + size, limit))


def lengths(summary: Summary, kind: str) -> Iterator[str]:
    if summary.lengths[kind].any():
        width, end = _BARS_MS[kind]
        edges = np.arange(0, end + 1, width)
        counts = np.add.reduceat(summary.lengths[kind], edges[:-1])
        title = f"Lengths of {kind}s"
        chart = Chart(title, Axis("seconds", 0, end / 1000), Axis(f"{kind}s", 0, max(counts.max() * 1.05, 5)))
        chart.boxes([edges[:-1] / 1000, (edges[1:] - width / 10) / 1000, np.zeros(1), counts])
        yield chart.html("The last bar also holds all longer ones." if summary.lengths[kind][end:].any() else "")


def over_time(sitting: SittingSums, is_named: bool) -> Iterator[str]:
    whose = f"{sitting.name}: " * is_named
    seconds = sitting.sums["seconds"]
    unit, size = ("hours", 3600) if seconds > 3 * 3600 else ("minutes", 60) if seconds > 180 else ("seconds", 1)
    time = Axis(f"{unit} recorded", 0, seconds / size)
    count, period = max(sitting.periods) + 1, sitting.period_ms / 1000
    edges = np.minimum(np.arange(count + 1) * period, seconds) / size
    found = {index: figures(sums) for index, sums in sitting.periods.items()}
    breaks = [i for i, sums in sitting.periods.items() if sums["gaps"] + sums["runs"] > (i == min(sitting.periods))]

    def series(column: str) -> np.ndarray:
        return np.array([found[index][column] if index in found else None for index in range(count)], float)

    def marked(chart: Chart, y: Axis) -> str:
        if breaks:
            at = edges[breaks]
            chart.boxes([at, at + time.end / 250, np.array(y.start), np.array(y.end)], "#888", "a gap or a new start")
        return chart.html()

    for space in spaces(sitting.sums):
        for axis, way in zip(space.axes, ("sideways", "up and down"), strict=True):
            mean, spread = series(f"{axis}_mean"), np.nan_to_num(series(f"{axis}_sd"))
            if np.isnan(mean).all():
                continue
            low, high = _extent(space, mean - spread, mean + spread)
            y = Axis(_LABELS[axis], *((low, high) if way == "sideways" else (high, low)))
            chart = Chart(f"{whose}{_SUBJECTS[space]}, {way}", time, y)
            chart.boxes([edges[:-1], edges[1:], mean - spread, mean + spread], "#bcd9ec", "± one standard deviation")
            chart.line((edges[:-1] + edges[1:]) / 2, mean, name=f"mean of {period:g} s")
            yield marked(chart, y)
    if not np.isnan(tracked := series("tracked_percent")).all():
        chart = Chart(f"{whose}Time tracked", time, y := Axis("% with a face", 0, 100))
        chart.boxes([edges[:-1], edges[1:], np.zeros(1), tracked], "#7db8dc")
        yield marked(chart, y)
    if sitting.sums["blink_watched_s"]:
        starts, rates = _blink_rates(sitting, count)
        chart = Chart(f"{whose}Blink rate", time, y := Axis("blinks a minute", 0, max(np.nanmax(rates) * 1.1, 5)))
        ends = edges[[*starts[1:], count]]
        chart.line(np.column_stack([edges[starts], ends]).ravel(), rates.repeat(2))
        yield marked(chart, y)


def _extent(space: Space, lows: np.ndarray, highs: np.ndarray) -> Sequence[float]:
    low, high = np.nanmin(lows), np.nanmax(highs)
    if space == SCREEN:
        return min(low, 0), max(high, 1)
    margin = 2 * (space.limits[1] - space.limits[0]) / space.cells[0]
    return low - margin, high + margin


def _blink_rates(sitting: SittingSums, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Over half a minute at least, since a shorter period holds one blink or none."""
    starts = np.arange(0, count, -(-30_000 // sitting.period_ms))
    sums = np.zeros((count, 2))
    for index, period in sitting.periods.items():
        sums[index] = period["blink_rated"], period["blink_watched_s"]
    blinks, seconds = np.add.reduceat(sums, starts).T
    enough = seconds >= min(_LEAST_WATCHED_S, seconds.max())
    return starts, 60 * blinks / np.where(enough, seconds, np.nan)
