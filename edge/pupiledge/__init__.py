"""Pupil tracking for the Raspberry Pi."""

from pupiledge.behaviour.calibration import Calibration
from pupiledge.behaviour.times import EventTimes
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Event, Eye, Gaze, Head, Sample
from pupiledge.tracker import Tracker

__version__ = "0.1.0"
__all__ = ["Calibration", "Event", "EventTimes", "Eye", "Gaze", "Head", "PupiledgeError", "Sample", "Tracker"]
