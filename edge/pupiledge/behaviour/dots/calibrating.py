"""From a video's samples and its dot log to a calibration, or to the reason why they give none."""

import random
from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.calibration import ASPECTS, Calibration
from pupiledge.behaviour.dots.lag import REACH_S, Lag, find_lag, jumps_answered
from pupiledge.behaviour.dots.log import DotLog
from pupiledge.behaviour.fitting import HARDLY_MOVES, fit_map
from pupiledge.behaviour.looks import gazes_of
from pupiledge.behaviour.regression import trusted_line
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Sample
from pupiledge.vision.orientation import Orientation

MOST_KEPT = 4000  # samples; of a longer video, a fair share is kept
FEWEST_KEPT, LEAST_SEEN = 10, 0.2  # the latter is the share of frames with a valid gaze
MOST_ERROR = 0.2  # of the screen's width; with more, its halves could not be told apart
FEWEST_JUMPS, LEAST_ANSWER = 4, 0.5  # the middle jump of so many must take the gaze this share of the way
STRETCHES = 8  # a moving dot's time is cut into so many, which are left out in turn
SOME_MOVING = 0.25  # of the time; less is a dot that glides between its rests
ON_DOT = 0.2  # of the screen
LEAST_FOLLOWED = 0.6
PLAINLY = 0.7  # a correlation
# Real people's pitch reads about this share of what their yaw does for the same turn. Without allowing for that, the
# screen would seem flatter than it is, and misses up and down would count for too little.
PITCH_READS = 0.8

_CAUSES = "Is it this person's log, and did they look at the dots?"


class Gathered:
    """The samples with a valid gaze, in bounded memory."""

    def __init__(self) -> None:
        self.frames = self.frames_with_face = self.valid = 0
        self._kept: list[tuple[float, Sample]] = []
        self._chance = random.Random(0)

    def add(self, t: float, sample: Sample) -> None:
        self.frames += 1
        self.frames_with_face += sample.face
        if sample.gaze and sample.gaze.valid:
            self.valid += 1
            if len(self._kept) < MOST_KEPT:
                self._kept.append((t, sample))
            elif (place := self._chance.randrange(self.valid)) < MOST_KEPT:
                self._kept[place] = t, sample

    def in_order(self) -> tuple[np.ndarray, list[Sample]]:
        self._kept.sort(key=lambda kept: kept[0])
        return np.array([t for t, _ in self._kept]), [sample for _, sample in self._kept]


class Calibrated(NamedTuple):
    calibration: Calibration
    lag: Lag
    followed: float  # the share of valid gazes that were near the dot
    by_stretches: bool  # whether its error is that on stretches of a moving dot


def calibrated(gathered: Gathered, log: DotLog, orientation: Orientation) -> Calibrated:
    """Raises PupiledgeError with the cause if the log does not fit the samples."""
    _check_seen(gathered)
    times, samples = gathered.in_order()
    lag = find_lag(log, times, gazes_of(samples))
    settled = np.flatnonzero(log.is_settled(times - lag.seconds))
    if len(settled) < FEWEST_KEPT:
        raise PupiledgeError("the eyes were hardly seen while a dot rested or moved slowly; is the log's t in seconds?")
    _check_swap(gazes_of(samples), log.at(times - lag.delay))
    times, samples = times[settled] - lag.seconds, [samples[index] for index in settled]
    targets, gazes = log.at(times), gazes_of(samples)
    misses = trusted_line(gazes, targets, np.ones(len(targets)))[0]
    followed = float(np.mean(np.hypot(*misses.T) < ON_DOT))
    _check_way_up(gazes, targets)
    # A moment of a movement, if it were left out alone, would be told too well by the moments beside it.
    by_stretches, rows = log.moving_share > SOME_MOVING, log.rows_at(times)
    stretches = np.searchsorted(rows, rows) * STRETCHES // len(rows)  # a rest is not cut in two
    try:
        fitted = fit_map(samples, targets, stretches if by_stretches else None)
    except PupiledgeError as refusal:
        raise _misfit(str(refusal), log) from refusal
    if followed < LEAST_FOLLOWED:
        raise PupiledgeError(f"the gaze is near the log's dot for only {followed:.0%} of the time. {_CAUSES}")
    answers = jumps_answered(log, times, targets + misses)
    if len(answers) >= FEWEST_JUMPS and np.median(answers) < LEAST_ANSWER:
        raise PupiledgeError(
            f"the eyes move with only {sum(answers >= LEAST_ANSWER)} of {len(answers)} jumps of the log's dot. "
            f"{_CAUSES} Do the log's clock and the video's run at the same rate?"
        )
    if abs(lag.offset) > REACH_S + lag.doubt:
        raise PupiledgeError(
            f"the log fits the video only with {lag.offset:+.1f} s added to its times, which is far more than the "
            "second that it may be out. If it is this video's log, correct its times"
        )
    calibration = Calibration(fitted.screen_map, samples[0].model, orientation.rotate, orientation.mirrored_source)
    calibration = calibration.measured(fitted.misses, np.clip(PITCH_READS * fitted.aspect, *ASPECTS), fitted.weights)
    if (error := calibration.error or 0) > MOST_ERROR:
        raise PupiledgeError(f"the error would be {error:.0%} of the screen's width, too much to be of use. {_CAUSES}")
    return Calibrated(calibration, lag, followed, by_stretches)


def _check_seen(gathered: Gathered) -> None:
    least = max(FEWEST_KEPT, LEAST_SEEN * gathered.frames)
    if gathered.frames < FEWEST_KEPT:
        raise PupiledgeError(f"the video has only {gathered.frames} frames at the times of the log's dots")
    if gathered.frames_with_face < least:
        raise PupiledgeError(
            f"a face was found in only {gathered.frames_with_face} of the {gathered.frames} frames around the dots; "
            "a video that lies on its side needs --rotate"
        )
    if gathered.valid < least:
        raise PupiledgeError(
            f"the eyes were shut, hidden or unclear in all but {gathered.valid} of the {gathered.frames} frames around "
            "the dots"
        )


def _correlations(gazes: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Rows for yaw and pitch, and columns for x and y."""
    gazes, targets = ((each - each.mean(axis=0)) / (each.std(axis=0) + 1e-9) for each in (gazes, targets))
    return gazes.T @ targets / len(gazes)


def _check_swap(gazes: np.ndarray, targets: np.ndarray) -> None:
    if (shown := np.isfinite(targets[:, 0])).any():
        (yaw_x, yaw_y), (pitch_x, pitch_y) = abs(_correlations(gazes[shown], targets[shown]))
        if min(yaw_y, pitch_x) > PLAINLY > 2 * max(yaw_x, pitch_y):
            raise PupiledgeError(f"the eyes move sideways as the log's y changes, so x and y may be swapped. {_CAUSES}")


def _check_way_up(gazes: np.ndarray, targets: np.ndarray) -> None:
    """A fit would take a y that counts upwards, and every point would be upside down. An x may well be mirrored."""
    (yaw_x, _), (_, pitch_y) = _correlations(gazes, targets)
    if pitch_y < -PLAINLY and abs(yaw_x) > PLAINLY:
        raise PupiledgeError(
            "the eyes go up as the log's y grows. Does its y count down from the screen's top, and is it this "
            "person's log?"
        )


def _misfit(cause: str, log: DotLog) -> PupiledgeError:
    span = f"the log's dots, from {log.start:.1f} to {log.end:.1f} s"
    if cause == HARDLY_MOVES:
        return PupiledgeError(f"the gaze hardly moves during {span}. {_CAUSES}")
    if "does not follow" in cause:
        return PupiledgeError(
            f"the gaze does not follow {span}. {_CAUSES} Is its t the seconds since the video's first frame?"
        )
    return PupiledgeError(cause)
