"""What each of the user's records does to the pointer."""

from pupiledge.records.record import Record
from pupiledge.records.sample import Sample
from pupiledge.sinks.hands_free.aiming import Aim
from pupiledge.sinks.hands_free.clicking import Dwelling, Trail
from pupiledge.sinks.hands_free.delivery import FULL_SCALE, Delivery
from pupiledge.sinks.hands_free.guard import Guarded
from pupiledge.sinks.hands_free.steadying import SteadyPointer


class Control(Guarded):
    """`click` is "none", "dwell" or "blink"."""

    def __init__(self, name: str, aim: Aim, click: str, delivery: Delivery[complex]) -> None:
        super().__init__(name, delivery, takes_closures=click == "blink")
        self._aim, self._click = aim, click
        self._pointer, self._dwelling, self._trail = SteadyPointer(aim.feel), Dwelling(aim), Trail()
        self._chosen: complex | None = None  # where the long blink that is under way would click

    def send(self, record: Record) -> None:
        self._aim.note_calibration(record.calibration_error)
        super().send(record)

    def _start(self, *, in_new_pose: bool) -> None:
        if in_new_pose:
            self._aim.recentre()
        self._dwelling.start_afresh(in_new_pose=in_new_pose)

    def _interrupt(self) -> None:
        self._trail.clear()
        self._dwelling.interrupt()

    def _begin_closure(self, start: float) -> None:
        self._chosen = self._trail.at(start - self._aim.feel.falling_s)

    def _end_closure(self) -> None:
        if self._chosen is not None:
            self._click_at(self._chosen)

    def _follow(self, sample: Sample, t: float) -> bool:
        aim, pointer, gaze = self._aim.place(sample, t), self._pointer, sample.gaze
        self._dwelling.notice(sample, t)
        if aim is None:
            self._tell_lack(self._aim.lack(sample))
            return False
        if pointer.follow(aim, t):
            self._delivery.move(pointer.place)
        if self._click != "none" and gaze and gaze.valid and self._aim.is_watched(pointer.place, gaze):
            if self._click == "blink":
                self._trail.add(pointer.place, t)
            elif (place := self._dwelling.due(sample, aim, pointer.place)) is not None:
                self._click_at(place)
        return True

    def _click_at(self, place: complex) -> None:
        # The move before it is one unit off: a repeated place is ignored, and another mouse may have moved the pointer.
        self._delivery.press(place, place + (1 if place.real < 0.5 else -1) / FULL_SCALE)
