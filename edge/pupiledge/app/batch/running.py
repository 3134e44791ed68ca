"""What every job does: skip what is finished, and write to scratch files that get their names only at the end."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from pupiledge import Tracker
from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.receipts import Receipt, Video, checksum, finished
from pupiledge.app.session import Session
from pupiledge.app.settings import Settings
from pupiledge.errors import PupiledgeError
from pupiledge.model.bundle import bundle_path, load
from pupiledge.model.parts import Model
from pupiledge.system.files import check_target, replacing

PROGRESS_EVERY_S = 0.2

OnProgress = Callable[[float], object]
Write = Callable[[Mapping[Path, Path]], Result]  # takes the scratch file of each target that is wanted


class _Messages(logging.Handler):
    """The warnings of one thread, as others may be tracking other videos."""

    def __init__(self, job: Job) -> None:
        super().__init__(logging.WARNING)
        self.texts: list[str] = []
        self.shown_as = {job.settings.source.path: job.video}
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread and record.name != Session.__module__:  # its advice is for a service
            self.add(record.getMessage())

    def add(self, text: str) -> None:
        for path, name in self.shown_as.items():
            text = text.replace(path, name)
        self.texts.append(text)


class Throttled:
    """Passes on the share that is done, a few times a second."""

    def __init__(self, on_progress: OnProgress | None) -> None:
        self._on_progress, self._due = on_progress, time.monotonic() + PROGRESS_EVERY_S

    def __call__(self, share: float) -> None:
        if self._on_progress and (now := time.monotonic()) >= self._due:
            self._due = now + PROGRESS_EVERY_S
            self._on_progress(min(share, 1.0))


@lru_cache(maxsize=1)
def _bundle(path: Path, checksum: str) -> Model:
    """Unpacking it takes as long as tracking a second of video. A worker can outlast the file's content."""
    return load(path)


def uncalibrated_tracker(settings: Settings) -> Tracker:
    path = bundle_path(settings.model)
    loaded = _bundle(path, checksum(path)) if settings.backend != "onnx" and path.is_file() else None
    return settings._replace(calibration=None).tracker(loaded)


def run_job(job: Job, write: Write) -> Result:
    """A bad video or file gives a result, not an exception."""
    started, messages, log = time.monotonic(), _Messages(job), logging.getLogger("pupiledge")
    log.addHandler(messages)
    try:
        result = _run(job, write, messages)
    except (PupiledgeError, OSError) as error:
        messages.add(str(error))
        result = Result(job.video, "failed")
    finally:
        log.removeHandler(messages)
    return replace(result, seconds=time.monotonic() - started, messages=tuple(messages.texts))


def _recipe(job: Job) -> dict[str, object]:
    """The video's own input is read only now, since another job may have been making it."""
    name, path = ("dots", job.dots) if job.dots else ("calibration", job.settings.calibration)
    if path is None:
        return job.recipe
    if not path.is_file():
        raise PupiledgeError(f"its {'dot log' if job.dots else 'calibration'} is missing: there is no file {path}")
    return job.recipe | {name: checksum(path)}


def _receipts(job: Job, video: Video, recipe: dict[str, object], targets: Sequence[Path]) -> list[Receipt | None]:
    for target in targets:
        if os.path.lexists(target) and not target.is_file():
            raise PupiledgeError(f"{target} is in the way, and is not an ordinary file")
    return [None if job.settings.overwrite else finished(target, video, recipe) for target in targets]


def _run(job: Job, write: Write, messages: _Messages) -> Result:
    path = job.settings.source.path
    if os.path.isdir(path):
        raise PupiledgeError(f'{path}: a folder; name the videos in it, as in "videos/*.mp4"')
    if not os.path.isfile(path):
        raise PupiledgeError(f"{path}: {'not an ordinary file' if os.path.exists(path) else 'no such file'}")
    video, recipe = Video(path), _recipe(job)
    receipts = _receipts(job, video, recipe, job.targets)
    wanted = [target for target, receipt in zip(job.targets, receipts, strict=True) if receipt is None]
    if not wanted and (first := receipts[0]):
        counts = first.frames, first.frames_with_face
        return Result(job.video, "skipped", *counts, error=first.error, offset=first.offset)
    with ExitStack() as unfinished:
        scratches = {}
        for target in wanted:
            target.parent.mkdir(parents=True, exist_ok=True)
            check_target(target, [path], overwrite=True)
            scratches[target] = unfinished.enter_context(replacing(target))
            messages.shown_as[str(scratches[target])] = str(target)
        result = write(scratches)
        content = video.checksum
        if Video(path).stamp != video.stamp:
            raise PupiledgeError(f"{path} changed while it was being read")
        _receipts(job, video, recipe, wanted)  # a file may have appeared meanwhile
        figures = result.frames, result.frames_with_face, result.status == "damaged", result.error, result.offset
        for target, scratch in scratches.items():  # first, so that no result is ever without its receipt
            Receipt(checksum(scratch), video.place, video.stamp, content, recipe, *figures).save(target)
    return result
