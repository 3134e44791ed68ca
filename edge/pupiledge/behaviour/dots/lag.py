"""How long after the log's times the eyes move. That is their own delay, plus any offset between log and video."""

from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.dots.log import DotLog
from pupiledge.behaviour.regression import straight_line, trusted_line

JUMP_DELAY_S, PURSUIT_DELAY_S = 0.25, 0.1  # usual ones, with the tracker's smoothing
LIKELY_S = 1.2  # a log may be a second out
REACH_S = 2.0  # and a person may be much slower or quicker than the usual one
FURTHEST_S = 10.0  # offsets out of reach are tried too, since a row of dots can half fit when it is one dot out
NEAR_STEP_S, FAR_STEP_S, FINE_STEP_S = 0.1, 0.4, 0.02
COARSE_SAMPLES, FINE_SAMPLES = 400, 1500
CLEARLY_BETTER = 0.75  # what an unlikely offset must be, since a path that repeats fits as well one round later
LEAST_OVERLAP, FAR_OVERLAP = 0.5, 0.8  # of the samples that the best-covered offset puts on a dot
NEAR_MISS = 0.1  # of the screen; larger misses count less and less, so that glances away do not decide
GLIMPSE_S = 0.2  # of gaze, on each side of a jump
AS_GOOD = 1.1  # offsets whose misfit is under this many times the best one's cannot be told from it


class Lag(NamedTuple):
    delay: float  # the usual one for such dots
    offset: float  # what would have to be added to the log's times
    doubt: float  # how far the offset may be out, either way

    @property
    def seconds(self) -> float:
        return self.delay + self.offset


def _misfit(log: DotLog, times: np.ndarray, gazes: np.ndarray) -> tuple[float, int]:
    """From 0 if a straight line leads from the gaze to the dot, to 1 if the gaze tells nothing; and of how many."""
    targets = log.at(times)
    targets, gazes = targets[shown := np.isfinite(targets[:, 0])], gazes[shown]
    if len(targets) < 3 or not np.ptp(targets, axis=0).any():
        return np.inf, 0
    misses = trusted_line(gazes, targets, np.ones(len(targets)))[0]
    left, whole = (np.log1p((each**2).sum(axis=1) / NEAR_MISS**2).sum() for each in (misses, targets - targets.mean(0)))
    return left / whole, len(targets)


def _misfits(log: DotLog, times: np.ndarray, gazes: np.ndarray, offsets: np.ndarray, most: int) -> np.ndarray:
    some = np.random.default_rng(0).permutation(len(times))[:most]  # even steps could keep time with the dots
    misfits, counts = np.array([_misfit(log, times[some] - offset, gazes[some]) for offset in offsets]).T
    return np.where(
        counts >= np.where(abs(offsets) > REACH_S, FAR_OVERLAP, LEAST_OVERLAP) * counts.max(), misfits, np.inf
    )


def find_lag(log: DotLog, times: np.ndarray, gazes: np.ndarray) -> Lag:
    """Rows of `gazes` are yaw and pitch."""
    delay = PURSUIT_DELAY_S if log.moving_share > 0.5 else JUMP_DELAY_S
    near = np.arange(-REACH_S, REACH_S + 1e-6, NEAR_STEP_S)
    far = np.arange(REACH_S + FAR_STEP_S, FURTHEST_S, FAR_STEP_S)
    offsets = np.concatenate([-far[::-1], near, far])
    misfits = _misfits(log, times - delay, gazes, offsets, COARSE_SAMPLES)
    beside = np.pad(misfits, 1, constant_values=np.inf)
    dips = np.where(misfits <= np.minimum(beside[:-2], beside[2:]), misfits, np.inf)
    best = np.where(abs(offsets) > LIKELY_S, dips / CLEARLY_BETTER, dips).argmin()
    fine = offsets[best] + np.arange(-2 * NEAR_STEP_S, 2 * NEAR_STEP_S, FINE_STEP_S)
    offset = fine[_misfits(log, times - delay, gazes, fine, FINE_SAMPLES).argmin()]
    alike = offsets[(misfits <= AS_GOOD * misfits[best]) & (abs(offsets - offsets[best]) <= REACH_S)]
    return Lag(delay, round(float(offset), 2), float(np.ptp(alike)) / 2)


def jumps_answered(log: DotLog, times: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each jump from one resting dot to the next, the share of the way that the points go at that very moment.

    Rows are the settled samples, in the log's time. Someone else's log may have the same dots in the same order, so
    that only its timing gives it away.
    """
    rows = log.rows_at(times)
    gain = straight_line(log.places[rows], points, np.ones(len(rows)))[0]  # points of a noisy gaze fall short
    shares = []
    for after in np.flatnonzero(np.diff(rows) == 1) + 1:
        if log.rests(rows[after - 1]) and log.rests(row := rows[after]):
            leaving = (rows == row - 1) & (times > times[after - 1] - GLIMPSE_S)
            arrived = (rows == row) & (times < times[after] + GLIMPSE_S)
            jump = log.places[row] - log.places[row - 1]
            if (whole_way := jump @ (gain * jump)) > 0:
                shares.append((points[arrived].mean(axis=0) - points[leaving].mean(axis=0)) @ jump / whole_way)
    return np.array(shares)
