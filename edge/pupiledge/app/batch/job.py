"""What goes to a worker, and what comes back."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pupiledge.app.settings import Settings

Status = Literal["done", "skipped", "damaged", "failed", "stopped"]


@dataclass(frozen=True)
class Job:
    """One video. Its paths are absolute, as a worker may have another working folder."""

    video: str  # as the user named it
    size: int  # in bytes, as a measure of the work
    settings: Settings  # `out` and `annotate` are still patterns, but `calibration` is this video's
    recordings: tuple[Path, ...]
    annotation: Path | None
    recipe: dict[str, Any]  # all that decides the results, besides the video and its calibration or dot log
    dots: Path | None = None  # with a log, the job is to make the calibration

    @property
    def targets(self) -> tuple[Path, ...]:
        if self.dots and self.settings.calibration:
            return (self.settings.calibration,)
        return (*self.recordings, self.annotation) if self.annotation else self.recordings


@dataclass(frozen=True)
class Result:
    video: str
    status: Status
    frames: int = 0
    frames_with_face: int = 0
    seconds: float = 0.0  # that the work took
    messages: tuple[str, ...] = ()
    error: float | None = None  # of a calibration that was made, as a share of the screen's width
    offset: float | None = None  # the seconds that would bring its log's times into step with the video

    @property
    def ok(self) -> bool:
        return self.status in ("done", "skipped")
