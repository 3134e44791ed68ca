"""Many videos. `plan_videos` makes a job of each, and `track_video` does one, in any process or thread.

`plan_calibrations` and `calibrate_video` do the same for calibrating from dot logs.
"""

from pupiledge.app.batch.calibrating import calibrate_video
from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.planning import plan_calibrations, plan_videos
from pupiledge.app.batch.tracking import track_video

__all__ = ["Job", "Result", "calibrate_video", "plan_calibrations", "plan_videos", "track_video"]
