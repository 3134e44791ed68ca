"""What is kept of each sitting, and whether it is poor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

from pupiledge.behaviour.summary.measuring import Sums

LEAST_TRACKED, LEAST_POINTED = 0.8, 0.7  # of the time recorded; blinks take about a tenth of the points
MOST_SHUT, MOST_GAPS = 0.25, 0.2
MOST_ERROR = 0.1  # of the screen's width, by which a look at the middle of a third of it starts to miss
MOST_NOISE = 0.5  # degrees; ordinary webcam videos have under 0.2, and a small, dim and grainy face has this
LEAST_LENGTH = 0.5  # of the median sitting's


@dataclass
class SittingSums:
    name: str
    sums: Sums
    periods: dict[int, Sums]
    period_ms: int
    noise: float | None
    calibrations: dict[str, float]  # each one's error, or NaN
    stills: bool
    beginning: bytes
    trials: int
    trials_missed: int  # wholly or for the most part
    copy_of: str = ""  # the sitting that has the same records

    @property
    def error(self) -> float | None:
        """That of the worst calibration."""
        return max((error for error in self.calibrations.values() if error >= 0), default=None)


def faults(sittings: Sequence[SittingSums]) -> list[list[str]]:
    """For each sitting. A study in which nobody was calibrated, and which has no trials, is about something else."""
    needs_points = any(sitting.sums["screen"] or sitting.trials for sitting in sittings)
    usual_s = median([sitting.sums["seconds"] for sitting in sittings if sitting.sums["seconds"]] or [0])
    return [list(_faults(sitting, needs_points, usual_s)) for sitting in sittings]


def is_unfit(sitting: SittingSums) -> bool:
    """For a trial's means. One that is only short is as good as any in the trials that it has."""
    return any(_faults(sitting, needs_points=True, usual_s=0))


def _faults(sitting: SittingSums, needs_points: bool, usual_s: float) -> Iterator[str]:
    sums, seconds = sitting.sums, sitting.sums["seconds"]
    if sitting.copy_of:
        yield f"a copy of {sitting.copy_of}"
    if not sums["records"]:
        yield "no records"
        return
    if sums["told_of_face"] and not sums["faces"]:
        yield "no face"
        return
    if sums["told_of_face"] and sums["tracked_s"] < LEAST_TRACKED * seconds:
        yield "little tracked"
    if needs_points and not sums["screen"] and not sitting.calibrations:
        yield "no calibration"
    elif needs_points and sums["point_s"] < LEAST_POINTED * seconds:
        yield "few points"
    if (sitting.error or 0) > MOST_ERROR:
        yield "a large error"
    if (sitting.noise or 0) > MOST_NOISE:
        yield "a noisy gaze"
    if sums["shut_s"] > MOST_SHUT * sums["lids_s"]:
        yield "eyes often shut"
    if sums["gap_s"] > MOST_GAPS * (seconds + sums["gap_s"]):
        yield "long gaps"
    if sitting.trials_missed:
        yield f"{sitting.trials_missed:,} of {sitting.trials:,} trials not recorded"
    elif 0 < seconds < LEAST_LENGTH * usual_s:
        yield "short"
