"""A job that makes a calibration from its video and dot log."""

from collections.abc import Mapping
from pathlib import Path

from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.running import OnProgress, Throttled, run_job, uncalibrated_tracker
from pupiledge.app.dot_video import check_replaceable, from_video
from pupiledge.errors import PupiledgeError, UsageError


def calibrate_video(job: Job, on_progress: OnProgress | None = None) -> Result:
    """As `track_video`, for a job from `plan_calibrations`. A log that is refused gives a result that says why."""
    if not (dots := job.dots):
        raise UsageError("this job is from plan_videos; give it to track_video")

    def write(scratches: Mapping[Path, Path]) -> Result:
        [(target, scratch)] = scratches.items()
        check_replaceable(target)
        try:
            made = from_video(job.settings, uncalibrated_tracker(job.settings), dots, Throttled(on_progress))
        except PupiledgeError as error:
            if target.exists():
                raise PupiledgeError(f"{error} (the earlier {target} is kept; remove it if it is wrong)") from error
            raise
        calibration, offset = made.found.calibration, made.found.lag.offset
        calibration.save(scratch)
        counts = made.frames, made.frames_with_face
        return Result(job.video, "damaged" if made.damaged else "done", *counts, error=calibration.error, offset=offset)

    return run_job(job, write)
