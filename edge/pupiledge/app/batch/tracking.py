"""One job: the session of `track`, writing to scratch files that get their names only when the video has ended."""

import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from math import inf
from pathlib import Path
from typing import cast

from pupiledge import Tracker
from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.receipts import Receipt, Video, checksum, finished
from pupiledge.app.session import Session
from pupiledge.app.settings import Settings
from pupiledge.errors import PupiledgeError
from pupiledge.loop import View
from pupiledge.model.bundle import bundle_path, load
from pupiledge.model.parts import Model
from pupiledge.sources.video import VideoSource
from pupiledge.system.files import check_target, replacing
from pupiledge.system.signals import Signals

PROGRESS_EVERY_S = 0.2

OnProgress = Callable[[float], object]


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


@lru_cache(maxsize=1)
def _bundle(path: Path, checksum: str) -> Model:
    """Unpacking it takes as long as tracking a second of video. A worker can outlast the file's content."""
    return load(path)


class _CountingSession(Session):
    def __init__(self, settings: Settings, on_progress: OnProgress | None) -> None:
        self.frames = self.frames_with_face = 0
        self._on_progress, self._progress_due = on_progress, time.monotonic() + PROGRESS_EVERY_S
        super().__init__(lambda: settings, Signals())  # not entered: signals are the caller's business

    def _first_tracker(self) -> Tracker:
        path = bundle_path(self._settings.model)
        if self._settings.backend == "onnx" or not path.is_file():
            return super()._first_tracker()
        return self._settings._replace(calibration=None).tracker(_bundle(path, checksum(path)))

    @property
    def damaged(self) -> bool:
        return self._source.failed

    @property
    def unwritten(self) -> bool:
        return self._outputs.failed or any(writer.failed for writer in self._writers)

    def show(self, view: View) -> None:
        super().show(view)
        self.frames += 1
        self.frames_with_face += bool(view.record.sample.face)
        if self._on_progress and (now := time.monotonic()) >= self._progress_due:
            self._progress_due = now + PROGRESS_EVERY_S
            stated = cast(VideoSource, self._source).stated_frames
            self._on_progress(min(self.frames / min(stated or inf, self._settings.frames or inf), 1.0))


def track_video(job: Job, on_progress: OnProgress | None = None) -> Result:
    """Write the job's files, unless they are finished. A bad video or file gives a result, not an exception.

    `on_progress` hears a few times a second what share of the video is done. If it raises, nothing is kept.
    """
    started, messages, log = time.monotonic(), _Messages(job), logging.getLogger("pupiledge")
    log.addHandler(messages)
    try:
        result = _track(job, messages, on_progress)
    except (PupiledgeError, OSError) as error:
        messages.add(str(error))
        result = Result(job.video, "failed")
    finally:
        log.removeHandler(messages)
    return replace(result, seconds=time.monotonic() - started, messages=tuple(messages.texts))


def _receipts(job: Job, video: Video, targets: Sequence[Path]) -> list[Receipt | None]:
    for target in targets:
        if os.path.lexists(target) and not target.is_file():
            raise PupiledgeError(f"{target} is in the way, and is not an ordinary file")
    return [None if job.settings.overwrite else finished(target, video, job.recipe) for target in targets]


def _track(job: Job, messages: _Messages, on_progress: OnProgress | None) -> Result:
    path = job.settings.source.path
    if os.path.isdir(path):
        raise PupiledgeError(f'{path}: a folder; name the videos in it, as in "videos/*.mp4"')
    if not os.path.isfile(path):
        raise PupiledgeError(f"{path}: {'not an ordinary file' if os.path.exists(path) else 'no such file'}")
    video = Video(path)
    receipts = _receipts(job, video, job.targets)
    wanted = [target for target, receipt in zip(job.targets, receipts, strict=True) if receipt is None]
    if not wanted and (first := receipts[0]):
        return Result(job.video, "skipped", first.frames, first.frames_with_face)
    with ExitStack() as unfinished:
        scratches = {}
        for target in wanted:
            target.parent.mkdir(parents=True, exist_ok=True)
            check_target(target, [path], overwrite=True)
            scratches[target] = unfinished.enter_context(replacing(target))
            messages.shown_as[str(scratches[target])] = str(target)
        settings = job.settings._replace(
            out=tuple(str(scratches[target]) for target in job.recordings if target in scratches),
            annotate=scratches.get(job.annotation) if job.annotation else None,
            overwrite=True,
        )
        with _CountingSession(settings, on_progress) as session:
            session.run()
        if session.unwritten:
            raise PupiledgeError("the results could not be written whole, so none is kept")
        content = video.checksum
        if Video(path).stamp != video.stamp:
            raise PupiledgeError(f"{path} changed while it was being read")
        _receipts(job, video, wanted)  # a file may have appeared meanwhile
        counts = session.frames, session.frames_with_face
        for target, scratch in scratches.items():  # first, so that no result is ever without its receipt
            receipt = Receipt(
                checksum(scratch), video.place, video.stamp, content, job.recipe, *counts, session.damaged
            )
            receipt.save(target)
    return Result(job.video, "damaged" if session.damaged else "done", *counts)
