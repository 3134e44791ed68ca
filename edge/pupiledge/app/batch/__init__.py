"""Tracking many videos. `plan_videos` makes a job of each, and `track_video` does one, in any process or thread."""

from pupiledge.app.batch.job import Job, Result
from pupiledge.app.batch.planning import plan_videos
from pupiledge.app.batch.tracking import track_video

__all__ = ["Job", "Result", "plan_videos", "track_video"]
