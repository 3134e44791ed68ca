"""Where a frame's time goes, measured on the demo's scene."""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count
from statistics import median
from types import SimpleNamespace
from typing import Any

import numpy as np

from pupiledge.engine import Kernels
from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.detector import ALL_LEVELS
from pupiledge.engine.kernels.fits import Start
from pupiledge.engine.kernels.lines import eye_starts
from pupiledge.errors import PupiledgeError
from pupiledge.model.parts import Cascade
from pupiledge.sources.demo import DemoScene
from pupiledge.system.clock import cpu_time
from pupiledge.tracker import Tracker
from pupiledge.vision.faces import FaceFinder

FPS = 30
ROUNDS = 5
SCENE_FRAMES = 360  # after which the demo's path repeats

Timing = tuple[str, float]  # a name, and microseconds of CPU time
Kernel = Callable[..., Any]

# The kernels of an engine and of its parts, and the work that each counts as.
_PARTS = {
    **dict.fromkeys(("follow", "read_head", "measure", "read"), "following, head, read-out"),
    **dict.fromkeys(("fit", "fit_eyes", "look", "fit_svr"), "whole fits of the eyes"),
    **dict.fromkeys(("scan", "fit_faces", "count_changes", "to_grey"), "face checks, searches"),
}


def microseconds(call: Callable[[], object], seconds: float) -> float:
    """The median over a few rounds of the mean CPU time of a call."""
    started = time.perf_counter()
    call()
    repeats = max(1, int(seconds / ROUNDS / (time.perf_counter() - started)))
    means = []
    for _ in range(ROUNDS):
        started = cpu_time()
        for _ in range(repeats):
            call()
        means.append(1e6 * (cpu_time() - started) / repeats)
    return median(means)


def _stream(tracker: Tracker, frames: list[np.ndarray]) -> Callable[[], object]:
    """A call that feeds the next frame. The first one, with its whole search, is already done."""
    tracker.reset()
    tracker.update(frames[0], 0.0)
    numbers = count(1)
    return lambda: tracker.update(frames[(number := next(numbers)) % len(frames)], number / FPS)


def _stages(
    name: str, kernels: Kernels, cascade: Cascade, frame: np.ndarray, starts: tuple[Start, ...], seconds: float
) -> Iterator[Timing]:
    """Each stage is timed alone, so it reduces for itself the pixels that in a cascade it may share."""
    for number, stage in enumerate(cascade.stages, 1):
        fit = kernels.fitter(replace(cascade, stages=(stage,)))
        yield f"  {name} stage {number}", microseconds(partial(fit, frame, *starts), seconds)


def watched(engine: Engine, wrap: Callable[[str, Kernel], Kernel]) -> Engine:
    """With `wrap(name, kernel)` in the place of each kernel, those of its follower and its read-outs too."""

    def wrapped(owner: object) -> dict[str, Any]:
        return {name: wrap(name, kernel) for name in _PARTS if (kernel := getattr(owner, name, None))}

    def part(owner: object) -> Any:
        return owner and SimpleNamespace(**wrapped(owner))

    def new_readout(*numbers: Any) -> Any:
        return part(engine.new_readout(*numbers))

    return engine._replace(**wrapped(engine), follower=part(engine.follower), new_readout=new_readout)


def _shares(tracker: Tracker, frames: list[np.ndarray], seconds: float) -> dict[str, float]:
    """Of a tracked frame's time, for each kind of work. All come from the same calls."""
    spent = dict.fromkeys(_PARTS.values(), 0.0)

    def timed(name: str, kernel: Kernel) -> Kernel:
        def call(*arguments: object) -> object:
            started = time.perf_counter()
            result = kernel(*arguments)
            spent[_PARTS[name]] += time.perf_counter() - started
            return result

        return call

    step = _stream(Tracker(tracker.bundle, watched(tracker.engine, timed)), frames)
    spent.update(dict.fromkeys(spent, 0.0))
    started = time.perf_counter()
    microseconds(step, seconds)
    whole = time.perf_counter() - started
    return {part: taken / whole for part, taken in spent.items()} | {"Python": 1 - sum(spent.values()) / whole}


def profile(tracker: Tracker, kernels: "Kernels | None", size: tuple[int, int], seconds: float) -> Iterator[Timing]:
    """`kernels` are the tracker's own, to time single stages; the ONNX back end has none."""
    scene, model, engine = DemoScene(size), tracker.bundle, tracker.engine
    frames = [scene.frame(number / FPS) for number in range(SCENE_FRAMES)]
    finder, frame = FaceFinder(model, engine), frames[0]
    faces = finder.search(frame, model.thresholds.stream_hit, ALL_LEVELS)
    if not faces:
        raise PupiledgeError(f"this model finds no face in the demo's picture at {size[0]}x{size[1]}")
    starts, face_start = eye_starts(faces[0].line, model.joint_eyes), finder.start(faces[0].line)

    tracked = microseconds(_stream(tracker, frames), seconds)
    yield "tracked frame", tracked
    yield from ((f"  {part}", tracked * share) for part, share in _shares(tracker, frames, seconds).items())
    yield "eye cascade", microseconds(partial(engine.fit_eyes, frame, *starts), seconds)
    yield from _stages("eye", kernels, model.eye, frame, starts, seconds) if kernels else []
    if engine.read_head:
        yield "head cascade", microseconds(partial(engine.read_head, frame, faces[0].line), seconds)
    yield "face cascade", microseconds(partial(engine.fit_faces, frame, face_start), seconds)
    yield from _stages("face", kernels, model.face, frame, (face_start,), seconds) if kernels else []
    yield "whole search", microseconds(partial(engine.scan, frame, model.thresholds.stream_hit, ALL_LEVELS), seconds)
    # Upside down, the portrait is a busy scene with no face in it.
    yield "idle frame", microseconds(_stream(tracker, [frame[::-1] for frame in frames]), seconds)
    yield "still picture", microseconds(partial(tracker.locate, frame), seconds)
