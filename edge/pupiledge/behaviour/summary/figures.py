"""From sums to the figures that people read. What the records cannot tell is None, and never 0."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import compress
from math import isfinite, isnan, sqrt
from typing import Any

import numpy as np

from pupiledge.behaviour.summary.adding import LONGEST_MS, MEASURED_KINDS, Summary
from pupiledge.behaviour.summary.looking import Looks
from pupiledge.behaviour.summary.measuring import SPACES, SUMS, Sums
from pupiledge.behaviour.summary.quality import SittingSums, faults
from pupiledge.behaviour.summary.study import Study
from pupiledge.records.sample import COUNTED_KINDS

Figures = dict[str, Any]

_YEAR_9999 = 253_370_764_800


def _ratio(part: float, whole: float, scale: float = 1) -> float | None:
    return scale * part / whole if whole else None


def figures(of: Sums) -> Figures:
    sums = dict(zip(SUMS, of.values.tolist(), strict=True))
    timed, faces_known = sums["seconds"] > 0, sums["told_of_face"] > 0
    has_t = timed or not isnan(of.t)
    found: Figures = {
        "recording": of.recording,
        "first_t": None if isnan(of.t) else float(of.t),
        "first_time": datetime.fromtimestamp(of.time, UTC) if 0 <= of.time < _YEAR_9999 else None,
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
    found["shut_s"] = sums["shut_s"] if sums["lids_s"] else None
    found["shut_percent"] = _ratio(sums["shut_s"], sums["lids_s"], 100)
    found["point_percent"] = _ratio(sums["point_s"], sums["seconds"], 100)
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
    """The rows of the whole, of each file and of each person."""
    yield overall(summary) | {"scope": "all"}
    for sums in summary.recordings:
        yield figures(sums) | {"scope": "recording"}
    for (run, id), sums in summary.people.items():
        yield (
            figures(sums) | {"scope": "person", "run": run, "id": id} | dict.fromkeys(("records_lost", "gaps", "gap_s"))
        )


def sitting_figures(sitting: SittingSums) -> Figures:
    calibration = " ".join(sitting.calibrations) or None
    return figures(sitting.sums) | {
        "calibration": calibration,
        "calibration_error": sitting.error,
        "noise_deg": sitting.noise,
    }


def sitting_rows(study: Study) -> Iterator[Figures]:
    sittings = [sitting for sitting in study.sittings if not sitting.stills]
    for sitting, causes in zip(sittings, faults(sittings), strict=True):
        yield sitting_figures(sitting) | {"scope": "sitting", "poor": "; ".join(causes) or None}
    for sitting in sittings:
        for period, sums in sitting.periods.items():
            yield figures(sums) | {"scope": "period", "from_s": period * sitting.period_ms / 1000}


def area_figures(looks: Looks) -> list[Figures]:
    """One for each area. With no point in the trial, nothing is known of any."""
    found: list[Figures] = [{"area": area} for area in looks.layout.names]
    if looks.point_s and found:
        for own, seconds, first in zip(found, looks.look_s.tolist(), looks.first_look_s.tolist(), strict=True):
            own.update(look_s=seconds, look_percent=100 * seconds / looks.point_s, first_look_s=_finite(first))
    if looks.tells_fixations and found:
        starts, lengths = looks.path[:2].tolist()
        for own, inside in zip(found, looks.fixated().tolist(), strict=True):
            own["fixation_count"] = count = sum(inside)
            own["fixation_mean_s"] = _ratio(sum(compress(lengths, inside)), count)
            own["first_fixation_s"] = min(compress(starts, inside), default=None)
    return found


def trial_rows(recording: str, trials: Iterable[Looks]) -> Iterator[Figures]:
    """Each trial's row, and after it those of its areas. `recording` is the sitting's first file."""
    for looks in trials:
        name, start, end, _ = looks.trial
        shared = {"recording": recording, "trial": name or None, "start_s": start, "end_s": end}
        yield figures(looks.sums) | shared | {"scope": "trial", "look_s": looks.point_s}
        for found in area_figures(looks):
            yield found | shared | {"scope": "area"}


def _finite(value: float) -> float | None:
    return value if isfinite(value) else None
