"""Pupil tracking for the Raspberry Pi."""

from pupiledge.errors import PupiledgeError
from pupiledge.records.sample import Eye, Sample
from pupiledge.tracker import Tracker

__version__ = "0.1.0"
__all__ = ["Eye", "PupiledgeError", "Sample", "Tracker"]
