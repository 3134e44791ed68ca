"""`pupiledge.track`: a source's samples, in one call."""

import os
from collections import deque
from collections.abc import Generator
from contextlib import closing
from numbers import Integral, Real
from typing import Any

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.loop import POLL_S, FrameLoop
from pupiledge.records.record import Record
from pupiledge.records.sample import Sample
from pupiledge.sources import SourceSpec, open_source, parse_source
from pupiledge.sources.addresses import may_hold_secret
from pupiledge.sources.base import ARM_LENGTH_M, FOCUS_LIMITS, FPS_LIMITS, MIN_SIDE, Size
from pupiledge.system.limits import MAX_SIDE
from pupiledge.tracker import Tracker
from pupiledge.vision.orientation import Orientation

Samples = Generator[tuple[float, Sample], None, None]


class _Waiting(deque[Record]):
    send = deque.append


def track(
    source: str | int | os.PathLike[str] = "auto",
    *,
    size: Size | None = None,
    fps: float | None = None,
    focus: float | None = ARM_LENGTH_M,
    rotate: int = 0,
    mirror: bool = False,
    mirrored_source: bool = False,
    **options: Any,
) -> Samples:
    """The time in seconds and the sample of each frame: `for t, sample in track("talk.mp4")`.

    source   any SOURCE of `pupiledge track`, a path, or the number of a USB camera
    options  as for `Tracker`; the other arguments are as the flags of the same names, and `focus=None` is auto

    The source opens when the loop starts and closes when it is left. A damaged file gives every frame that can be read,
    and then raises PupiledgeError.
    """
    for name, value, (lowest, highest) in (("fps", fps, FPS_LIMITS), ("focus", focus, FOCUS_LIMITS)):
        if value is not None and not (isinstance(value, Real) and lowest <= value <= highest):
            raise UsageError(f"{name} must be from {lowest:g} to {highest:g}, not {value!r}")
    if rotate not in (0, 90, 180, 270):
        raise UsageError(f"rotate must be 0, 90, 180 or 270, not {rotate!r}")
    spec = parse_source(_text_of(source))._replace(size=_checked_size(size), fps=fps and float(fps), focus=focus)
    fov = options.pop("fov", None)
    tracker = Tracker(**options) if fov is None else Tracker(fov=fov, **options)
    if tracker.calibration is not None:
        tracker.calibration.check_orientation(rotate, bool(mirrored_source) != tracker.mirrored)
    return _samples(spec, tracker, Orientation(int(rotate), mirrored_source, mirror), asks_fov=fov is None)


def _text_of(source: object) -> str:
    if isinstance(source, os.PathLike):
        path = os.path.expanduser(source)
        if may_hold_secret(path) and not os.path.exists(path):  # Path() spoils an address; it is refused unquoted
            return path
        return os.path.join(os.curdir, path)  # a file may be called demo
    if not isinstance(source, str | Integral):
        raise UsageError(f"source must be text, a path or a number, not {type(source).__name__}")
    return source if isinstance(source, str) else f"usb:{source}"


def _checked_size(size: object) -> Size | None:
    match size:
        case None:
            return None
        case (Integral() as width, Integral() as height) if all(MIN_SIDE <= int(side) <= MAX_SIDE for side in size):
            return int(width), int(height)
    raise UsageError(f"size must be (width, height), each from {MIN_SIDE} to {MAX_SIDE}, not {size!r}")


def _samples(spec: SourceSpec, tracker: Tracker, orientation: Orientation, *, asks_fov: bool) -> Samples:
    with closing(open_source(spec)) as source:
        while not source.wait_until_open(POLL_S):
            pass
        if asks_fov and source.fov:
            tracker.fov = source.fov
        waiting = _Waiting()
        loop = FrameLoop(source, tracker, waiting, orientation=orientation)
        while loop.step():
            while waiting:
                record = waiting.popleft()
                yield record.t, record.sample
    if source.failed:
        name = "standard input" if spec.kind == "stdin" else spec.path
        raise PupiledgeError(f"{name}: some frames are damaged or missing; the log names them")
