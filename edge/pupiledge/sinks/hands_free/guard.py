"""Who is in control and whether they have paused, for the pointer and the keys alike."""

import logging
import time
from abc import abstractmethod
from enum import Enum, auto
from math import inf

from pupiledge.records.record import Record
from pupiledge.records.sample import Head, Sample
from pupiledge.sinks.base import Sink
from pupiledge.sinks.hands_free.closures import Closure, ClosureWatcher, seems_shut
from pupiledge.sinks.hands_free.delivery import Delivery
from pupiledge.sinks.hands_free.seat import Seat, has_jumped

log = logging.getLogger(__name__)

LONGEST_PAUSE_S = 0.5  # between records; across a longer one, the face counts as lost
HABIT_S = 3.0  # so soon after it resumed by itself, the user may not know, and give the two long blinks all the same
ANOTHER_PERSON = "this may be another person"


class State(Enum):
    FREE = auto()  # nobody has used it yet
    ACTIVE = auto()
    AWAITING = auto()  # a face has appeared after a loss, and it is not yet clear whose
    PAUSED = auto()


FREE, ACTIVE, AWAITING, PAUSED = State


class Guarded(Sink):
    """It passes on only what the one user does while active.

    Pausing and resuming are two gestures and not a toggle, so the user knows the state that each leaves.
    """

    def __init__(self, name: str, delivery: Delivery, *, takes_closures: bool) -> None:
        self._name, self._delivery, self._takes_closures = name, delivery, takes_closures
        self._state, self._closures, self._seat = FREE, ClosureWatcher(), Seat()
        self._id: int | None = None
        self._head: Head | None = None
        self._t, self._told_lack, self._is_lost = 0.0, False, False
        self._habit_until = -inf
        self._may_be_habit = self._is_put_off = False  # of the last long blink

    @abstractmethod
    def _follow(self, sample: Sample, t: float) -> bool:
        """Deal with a frame outside any true long blink. Returns whether the person has taken control by it."""

    @abstractmethod
    def _begin_closure(self, start: float) -> None:
        """A long blink has been reached."""

    @abstractmethod
    def _end_closure(self) -> None:
        """It has ended, and was meant."""

    @abstractmethod
    def _interrupt(self) -> None:
        """Drop what was under way."""

    def _start(self, *, in_new_pose: bool) -> None:
        """Someone starts or resumes."""

    def send(self, record: Record) -> None:
        sample, t = record.unmirrored, record.t
        if not sample.face:
            self._seat.has_had_company |= sample.bystander
            self._is_lost = True
            self._lose_sight()
            return
        if sample.id != self._id or (self._is_lost and has_jumped(self._head, sample.head)):
            self._meet(sample.id)
        elif not 0 <= t - self._t < LONGEST_PAUSE_S:
            self._lose_sight()
        self._t, self._head, self._is_lost = t, sample.head, False
        if self._state is AWAITING:
            self._await(sample, t)
        elif self._state is not PAUSED:
            self._seat.keep(sample.head, t)
        if self._is_put_off and not self._closures.awaits_pair(sample, t):
            self._catch_up(t)
        if closure := self._closures.step(sample, t):
            self._obey(closure)
        elif self._state in (FREE, ACTIVE) and not self._closures.is_wished() and self._follow(sample, t):
            self._state = ACTIVE

    def close(self, deadline: float) -> None:
        self._delivery.close(max(deadline - time.monotonic(), 0.1))

    def _catch_up(self, t: float) -> None:
        """Act on a long blink that was put off, unless the user can no longer expect it."""
        if self._is_put_off and not self._closures.is_stale(t):
            self._end_closure()
        self._is_put_off = False

    def _tell_lack(self, lack: str | None) -> None:
        if lack and not self._told_lack:
            self._told_lack = True
            log.warning("%s: %s", self._name, lack)

    def _lose_sight(self) -> None:
        self._is_put_off = False
        self._closures.lose_sight()
        self._seat.lose_newcomer()
        self._interrupt()

    def _meet(self, id: int | None) -> None:
        self._lose_sight()
        was_shut, self._id, self._closures = self._closures.since is not None, id, ClosureWatcher()
        if self._state is FREE:
            self._seat = Seat()
            self._start(in_new_pose=True)
        elif was_shut:  # they may have been asking for a pause
            self._pause("the face was lost while the eyes were shut")
        elif self._state is ACTIVE:
            self._state = AWAITING

    def _await(self, sample: Sample, t: float) -> None:
        is_retaken, is_shut = self._seat.is_retaken(sample.head, t), seems_shut(sample)
        if is_retaken and not is_shut:  # a closure that began unseen is never told, and may be asking for a pause
            self._resume("resumed, as the face is back in its place", in_new_pose=False)
            self._habit_until = t + HABIT_S
        elif is_retaken is False:
            self._pause("the face came back with its eyes shut" if is_shut else ANOTHER_PERSON)

    def _pause(self, cause: str) -> None:
        if self._state is not PAUSED:
            log.info("%s: paused, as %s; to resume, face the screen and give two long blinks", self._name, cause)
        self._state = PAUSED

    def _resume(self, words: str, *, in_new_pose: bool) -> None:
        log.info("%s: %s", self._name, words)
        self._state = ACTIVE
        if in_new_pose:
            self._seat = Seat()
        self._start(in_new_pose=in_new_pose)

    def _obey(self, closure: Closure) -> None:
        if closure is Closure.BEGUN:
            start = self._closures.since or 0.0
            self._may_be_habit, self._is_put_off = self._is_put_off or start < self._habit_until, False
            self._begin_closure(start)
        elif closure is Closure.HELD:
            self._pause("the eyes stayed shut")
        elif (acts := self._takes_closures and self._state is ACTIVE) and not self._may_be_habit:
            self._end_closure()
        elif closure is Closure.PAIR:
            self._resume("resumed", in_new_pose=True)
        else:
            self._is_put_off = acts
        self._interrupt()
