"""All the events of one person."""

from math import inf

from pupiledge.behaviour.fixations import FixationWatcher
from pupiledge.behaviour.lids import LidWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.records.sample import NO_FACE, Event, Sample


class EventWatcher:
    """From when they are found until they are lost."""

    __slots__ = ("_fixations", "_lids", "_sample", "_t", "next_due")

    def __init__(self, times: EventTimes) -> None:
        self._lids, self._fixations = LidWatcher(times), FixationWatcher(times)
        self._sample, self._t = NO_FACE, inf
        self.next_due = inf  # until then, a sample that stays the same need not be shown to the watcher

    def events(self, sample: Sample, t: float, last_t: float) -> tuple[Event, ...]:
        """`last_t` is the time of the frame before, up to which the last sample has held."""
        earlier = self.events(self._sample, last_t, self._t) if last_t > self._t else ()
        self._sample, self._t = sample, t
        right, left, gaze = sample.right, sample.left, sample.gaze
        assert right is not None and left is not None
        events = earlier + self._lids.events(right, left, t)
        if gaze is not None:
            events += self._fixations.events(gaze, t)
            self.next_due = self._fixations.next_due
        return events

    def end(self, last_t: float) -> tuple[Event, ...]:
        """They were last seen at `last_t`. Gives the fixation that was under way."""
        earlier = self.events(self._sample, last_t, self._t) if last_t > self._t else ()
        return earlier + self._fixations.end()
