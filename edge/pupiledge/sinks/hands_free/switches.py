"""Long blinks and winks as switches, each of which presses a key as the eyes open."""

from collections.abc import Mapping

from pupiledge.records.sample import LONG_BLINK, OPEN, WINK_LEFT, WINK_RIGHT, Event, Sample
from pupiledge.sinks.hands_free.aiming import NO_GAZE
from pupiledge.sinks.hands_free.closures import is_facing
from pupiledge.sinks.hands_free.delivery import Delivery
from pupiledge.sinks.hands_free.guard import Guarded
from pupiledge.sinks.hands_free.key_names import Chord

SWITCHES = (LONG_BLINK, WINK_LEFT, WINK_RIGHT)
LONGEST_WINK_S = 3.0  # an eye that is shut for longer is resting, or is one of two that ask for a pause


class Switches(Guarded):
    """A switch counts only if the user was facing the screen just before."""

    def __init__(self, name: str, chords: Mapping[str, Chord], delivery: Delivery[Chord]) -> None:
        super().__init__(name, delivery, takes_closures=LONG_BLINK in chords)
        self._chords, self._is_meant = chords, False
        self._wink: Event | None = None  # a long one is told while the eye is still shut

    def _was_facing(self, start: float) -> bool:
        before = self._closures.before(start)
        return bool(before) and is_facing(before[-1].gaze)

    def _interrupt(self) -> None:
        self._wink = None

    def _begin_closure(self, start: float) -> None:
        self._is_meant = self._was_facing(start)

    def _end_closure(self) -> None:
        if self._is_meant:
            self._delivery.press(self._chords[LONG_BLINK], ())

    def _follow(self, sample: Sample, t: float) -> bool:
        if sample.gaze is None:
            self._tell_lack(NO_GAZE)
        for event in sample.events:
            if event.kind in (WINK_LEFT, WINK_RIGHT) and event.kind in self._chords and self._was_facing(event.start):
                self._wink = event
        if wink := self._wink:
            eye = sample.left if wink.kind == WINK_LEFT else sample.right
            if t - wink.start > LONGEST_WINK_S or self._closures.has_slipped(wink.start):
                self._wink = None
            elif eye and eye.state == OPEN and is_facing(sample.gaze):
                self._wink = None
                self._catch_up(t)  # keys keep their order
                self._delivery.press(self._chords[wink.kind], ())
        return is_facing(sample.gaze)
