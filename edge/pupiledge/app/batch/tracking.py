"""A job that tracks its video, with the session of `track`."""

from collections.abc import Mapping
from math import inf
from pathlib import Path
from typing import cast

from pupiledge import Tracker
from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.running import OnProgress, Throttled, run_job, uncalibrated_tracker
from pupiledge.app.session import Session
from pupiledge.app.settings import Settings
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.loop import View
from pupiledge.sources.video import VideoSource
from pupiledge.system.signals import Signals


class _CountingSession(Session):
    def __init__(self, settings: Settings, on_progress: OnProgress | None) -> None:
        self.frames = self.frames_with_face = 0
        self._on_progress = Throttled(on_progress)
        super().__init__(lambda: settings, Signals())  # not entered: signals are the caller's business

    def _first_tracker(self) -> Tracker:
        return uncalibrated_tracker(self._settings)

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
        stated = cast(VideoSource, self._source).stated_frames
        self._on_progress(self.frames / min(stated or inf, self._settings.frames or inf))


def track_video(job: Job, on_progress: OnProgress | None = None) -> Result:
    """Write the job's files, unless they are finished. A bad video or file gives a result, not an exception.

    `on_progress` hears a few times a second what share of the video is done. If it raises, nothing is kept.
    """

    def write(scratches: Mapping[Path, Path]) -> Result:
        settings = job.settings._replace(
            out=tuple(str(scratches[target]) for target in job.recordings if target in scratches),
            annotate=scratches.get(job.annotation) if job.annotation else None,
            overwrite=True,
        )
        with _CountingSession(settings, on_progress) as session:
            session.run()
        if session.unwritten:
            raise PupiledgeError("the results could not be written whole, so none is kept")
        return Result(job.video, "damaged" if session.damaged else "done", session.frames, session.frames_with_face)

    if job.dots:
        raise UsageError("this job is from plan_calibrations; give it to calibrate_video")
    return run_job(job, write)
