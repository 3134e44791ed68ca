"""Pupil tracking for the Raspberry Pi."""

from pupiledge.behaviour.calibration import Calibration
from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Event, Eye, Gaze, Head, Sample
from pupiledge.tracker import Tracker

__version__ = "0.1.0"
__all__ = ["Calibration", "Event", "Eye", "Gaze", "Head", "PupiledgeError", "Sample", "Tracker"]
