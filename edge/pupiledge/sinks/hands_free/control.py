"""Who has the pointer, whether it is paused, and what each of their records does to it."""

import logging
import time

from pupiledge.records.record import Record
from pupiledge.records.sample import Sample
from pupiledge.sinks.base import Sink
from pupiledge.sinks.hands_free.aiming import Aim
from pupiledge.sinks.hands_free.clicking import Dwelling, Trail
from pupiledge.sinks.hands_free.closures import Closure, ClosureWatcher
from pupiledge.sinks.hands_free.delivery import Delivery
from pupiledge.sinks.hands_free.steadying import SteadyPointer

log = logging.getLogger(__name__)

LONGEST_PAUSE_S = 0.5  # between records; across a longer one, the face counts as lost


class Control(Sink):
    """Pausing and resuming are two gestures and not a toggle, so the user knows the state that each leaves.

    `click` is "none", "dwell" or "blink".
    """

    def __init__(self, name: str, aim: Aim, click: str, delivery: Delivery) -> None:
        self._name, self._aim, self._click, self._delivery = name, aim, click, delivery
        self._pointer, self._dwelling = SteadyPointer(aim.feel), Dwelling(aim.feel.area)
        self._closures, self._trail = ClosureWatcher(), Trail()
        self._id: int | None = None
        self._t = 0.0
        self._taken = self._paused = self._told_lack = False  # taken: someone has moved the pointer
        self._chosen: complex | None = None  # where the long blink that is under way would click

    def send(self, record: Record) -> None:
        sample, t = record.unmirrored, record.t
        if not sample.face:
            self._lose_sight()
            return
        if sample.id != self._id:
            self._meet(sample.id)
        elif not 0 <= t - self._t < LONGEST_PAUSE_S:
            self._lose_sight()
        self._t = t
        if closure := self._closures.step(sample, t):
            self._obey(closure)
        elif not self._paused and self._closures.since is None:
            self._point(sample, t)

    def close(self, deadline: float) -> None:
        self._delivery.close(max(deadline - time.monotonic(), 0.1))

    def _lose_sight(self) -> None:
        self._closures = ClosureWatcher()
        self._trail.clear()
        self._dwelling.interrupt()

    def _meet(self, id: int | None) -> None:
        self._id = id
        self._lose_sight()
        self._aim.recentre()
        if self._taken:
            self._pause("this may be another person")

    def _pause(self, cause: str) -> None:
        if not self._paused:
            log.info("%s: paused, as %s; to resume, face the screen and give two long blinks", self._name, cause)
        self._paused = True

    def _obey(self, closure: Closure) -> None:
        self._dwelling.interrupt()
        if closure is Closure.BEGUN:
            self._chosen = self._trail.before_closing(self._closures.since or 0.0)
            self._trail.clear()
        elif closure is Closure.HELD:
            self._pause("the eyes stayed shut")
        elif self._click == "blink" and not self._paused:
            if self._chosen is not None:
                self._delivery.click(self._chosen)
        elif closure is Closure.PAIR:
            log.info("%s: resumed", self._name)
            self._paused = False
            self._aim.recentre()
            self._dwelling.start_afresh()

    def _point(self, sample: Sample, t: float) -> None:
        aim, pointer = self._aim.place(sample, t), self._pointer
        if aim is None:
            if not self._told_lack and (lack := self._aim.lack(sample)):
                self._told_lack = True
                log.warning("%s: %s", self._name, lack)
            return
        self._taken = True
        if pointer.follow(aim, t):
            self._delivery.move(pointer.place)
        if not (sample.gaze and sample.gaze.valid):
            return
        if self._click == "blink":
            self._trail.add(pointer.place, t)
        elif self._click == "dwell" and self._dwelling.is_due(sample, aim, pointer.place, t):
            self._delivery.click(pointer.place)
