"""Gazepoint's Open Gaze API, as the drivers of PyGaze and PsychoPy speak it."""

from pupiledge.sinks.servers.opengaze.destination import OpenGazeDestination

__all__ = ["OpenGazeDestination"]
