"""Calibrating from one video and its dot log. Only the frames around the dots are tracked."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, cast

from pupiledge import Tracker
from pupiledge.app.dot_file import check_length, read_dot_log
from pupiledge.app.settings import Settings
from pupiledge.behaviour.calibration import NEEDS_GAZE
from pupiledge.behaviour.calibration_file import may_be_replaced
from pupiledge.behaviour.dots.calibrating import Calibrated, Gathered, calibrated
from pupiledge.behaviour.dots.lag import JUMP_DELAY_S, REACH_S
from pupiledge.behaviour.dots.log import DotLog
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.loop import POLL_S
from pupiledge.sources import open_source
from pupiledge.sources.base import Footage, Frame

MARGIN_S = REACH_S + JUMP_DELAY_S


class FromVideo(NamedTuple):
    found: Calibrated
    frames: int  # that were tracked
    frames_with_face: int
    damaged: bool


def check_replaceable(path: Path) -> None:
    if not may_be_replaced(path):
        raise UsageError(f"{path} is not a calibration, so it is not replaced; name another file")


def from_video(
    settings: Settings, tracker: Tracker, dots: Path, on_frame: Callable[[float], object] | None = None
) -> FromVideo:
    """`on_frame` hears what share is done. Raises PupiledgeError with the cause if there is no calibration."""
    if not tracker.tells_gaze:
        raise UsageError(NEEDS_GAZE)
    tracker.trust_times()
    log, gathered, orientation = read_dot_log(dots), Gathered(), settings.orientation
    spans = log.spans(MARGIN_S)[::-1]
    with closing(cast(Footage, open_source(settings.capture))) as source:
        for frame in _frames(source, log, dots):
            while spans and frame.t > spans[-1][1]:
                spans.pop()
            if not spans:
                break
            if frame.t >= spans[-1][0]:
                gathered.add(frame.t, tracker.update(orientation.upright(frame.grey), frame.t))
            if on_frame:
                on_frame(frame.t / spans[0][1])
    try:
        found = calibrated(gathered, log, orientation)
    except PupiledgeError as error:
        raise _refusal(dots, error) from error
    return FromVideo(found, gathered.frames, gathered.frames_with_face, source.failed)


def _refusal(dots: Path, error: PupiledgeError) -> PupiledgeError:
    return PupiledgeError(f"no calibration from {dots}: {error}")


def _frames(source: Footage, log: DotLog, dots: Path) -> Iterator[Frame]:
    def check(seconds: float) -> None:
        try:
            check_length(log, seconds, source.fps)
        except PupiledgeError as error:
            raise _refusal(dots, error) from error

    # A file may state its length wrongly, but a log that is far longer need not wait for the last frame.
    if (stated := getattr(source, "stated_seconds", None)) and log.last_change > 10 * stated:
        check(stated)
    t = 0.0
    while True:
        try:
            frame = source.read(POLL_S)
        except EOFError:
            return check(t + 1 / source.fps)
        t = frame.t
        yield frame
