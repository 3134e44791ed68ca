"""All the events of one person."""

from pupiledge.behaviour.fixations import FixationWatcher
from pupiledge.behaviour.lids import LidWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.records.sample import Event, EyeValues, GazeValues


class EventWatcher:
    """From when they are found until they are lost."""

    def __init__(self, times: EventTimes, use_eye: str = "both") -> None:
        self._lids, self._fixations, self._use_eye = LidWatcher(times), FixationWatcher(times), use_eye

    def events(self, right: EyeValues, left: EyeValues, gaze: GazeValues | None, t: float) -> tuple[Event, ...]:
        if self._use_eye != "both":  # the chosen eye stands for both, so that its wink is a blink
            right = left = right if self._use_eye == "right" else left
        events = self._lids.events(right, left, t)
        return events if gaze is None else events + self._fixations.events(gaze, t)

    def fixation_start(self) -> float | None:
        return self._fixations.under_way()

    def end(self) -> tuple[Event, ...]:
        """They are lost. Gives the fixation that was under way."""
        return self._fixations.end()
