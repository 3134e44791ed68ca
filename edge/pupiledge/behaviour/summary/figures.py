"""From sums to the figures that people read. What the records cannot tell is None, and never 0."""

from collections.abc import Iterator
from datetime import UTC, datetime
from math import isnan, sqrt
from typing import Any

import numpy as np

from pupiledge.behaviour.summary.adding import LONGEST_MS, MEASURED_KINDS, Summary, Sums
from pupiledge.behaviour.summary.measuring import SPACES
from pupiledge.records.sample import COUNTED_KINDS

Figures = dict[str, Any]

_YEAR_9999 = 253_370_764_800


def _ratio(part: float, whole: float, scale: float = 1) -> float | None:
    return scale * part / whole if whole else None


def figures(sums: Sums) -> Figures:
    timed, faces_known = sums["seconds"] > 0, sums["told_of_face"] > 0
    has_t = timed or not isnan(sums.t)
    found: Figures = {
        "recording": sums.recording,
        "first_t": None if isnan(sums.t) else float(sums.t),
        "first_time": datetime.fromtimestamp(sums.time, UTC) if 0 <= sums.time < _YEAR_9999 else None,
        "records": int(sums["records"]),
        "records_with_face": int(sums["faces"]) if faces_known else None,
        "records_lost": int(sums["lost"]) if sums["numbered"] else None,
        "recorded_s": sums["seconds"] if timed else None,
        "tracked_s": sums["tracked_s"] if timed and faces_known else None,
        "tracked_percent": _ratio(sums["tracked_s"], sums["seconds"], 100) if faces_known else None,
        "gaps": int(sums["gaps"]) if has_t else None,
        "gap_s": sums["gap_s"] if has_t else None,
    }
    for kind in COUNTED_KINDS:
        found[f"{kind}_count"] = int(sums[kind]) if sums[kind] or sums[f"{kind}_watched"] else None
        if kind in MEASURED_KINDS:
            found[f"{kind}_per_min"] = _ratio(sums[f"{kind}_rated"], sums[f"{kind}_watched_s"], 60)
            found[f"{kind}_mean_s"] = _ratio(sums[f"{kind}_s"], sums[f"{kind}_told"])
            found[f"{kind}_median_s"] = None
    known = any(found[f"{kind}_count"] is not None for kind in COUNTED_KINDS)
    found["events_from_counts"] = int(sum(sums[k] - sums[f"{k}_told"] for k in COUNTED_KINDS)) if known else None
    for space in SPACES:
        count = sums[space.name]
        for axis in space.axes:
            found[f"{axis}_mean"] = _ratio(sums[axis], count)
            squares = sums[f"{axis}_squared"] - sums[axis] ** 2 / max(count, 1)
            found[f"{axis}_sd"] = sqrt(max(squares, 0) / (count - 1)) if count > 1 else None
    # Counts alone, and recordings from before 0.3.0, have long blinks without their closures.
    are_known = sums["closure_told"] or found["long_blink_count"] == 0
    found["closure_count"] = int(sums["closure_told"]) if are_known else None
    found["closure_s"] = sums["closure_s"] if are_known else None
    return found


def median_s(lengths: np.ndarray) -> float | None:
    """`lengths` counts the events of each length in milliseconds."""
    total = lengths.sum()
    middle = np.searchsorted(np.cumsum(lengths), [(total + 1) // 2, total // 2 + 1])
    return float(middle.mean()) / 1000 if middle.max() < LONGEST_MS else None


def overall(summary: Summary) -> Figures:
    medians = {f"{kind}_median_s": median_s(lengths) for kind, lengths in summary.lengths.items()}
    return figures(summary.all) | medians | {"recording": None}


def rows(summary: Summary) -> Iterator[Figures]:
    """Every row of the table, with the same keys in the same order."""

    def row(scope: str, found: Figures, **own: float | None) -> Figures:
        return {"scope": scope, "recording": None, "run": None, "id": None, "from_s": None} | found | own

    yield row("all", overall(summary))
    for sums in summary.recordings:
        yield row("recording", figures(sums))
    for (run, id), sums in summary.people.items():
        yield row("person", figures(sums), run=run, id=id, records_lost=None, gaps=None, gap_s=None)
    for period, sums in summary.periods.items():
        yield row("period", figures(sums), from_s=period * summary.period_ms / 1000)
