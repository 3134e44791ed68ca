"""Pupil tracking for the Raspberry Pi."""

from typing import TYPE_CHECKING

from pupiledge.behaviour.calibration import Calibration
from pupiledge.behaviour.times import EventTimes
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Event, Eye, Gaze, Head, Sample
from pupiledge.tracker import Tracker

__version__ = "0.3.0"
__all__ = ["Calibration", "Event", "EventTimes", "Eye", "Gaze", "Head", "PupiledgeError", "Sample", "Tracker", "track"]

if TYPE_CHECKING:
    from pupiledge.tracking import track
else:

    def __getattr__(name: str) -> object:
        """`track` brings the sources with it, so it is imported on first use."""
        if name != "track":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from pupiledge.tracking import track

        return track
