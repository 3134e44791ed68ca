"""The gaze or the head as a mouse: this machine's, or over USB another's. docs/guides/pointer.md has the rules."""

from pupiledge.sinks.hands_free.destination import MouseDestination

__all__ = ["MouseDestination"]
