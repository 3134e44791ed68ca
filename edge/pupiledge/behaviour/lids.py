"""Telling blinks, long blinks, closures and winks: the states of one person's lids, and the moves between them."""

from enum import Enum, auto
from math import inf

from pupiledge.behaviour.lid_levels import BOTH_SHUT, MOVE, STATE, UP, Level, LidLevels
from pupiledge.behaviour.times import EventTimes
from pupiledge.records.sample import (
    BLIND_GAP_S,
    BLINK,
    CLOSURE,
    LONG_BLINK,
    SHUT,
    WINK_LEFT,
    WINK_RIGHT,
    Event,
    EyeValues,
)

BRIEF_S = 0.3  # lids that blink without meeting are back within this time, and eyes that look down are not
QUICKEST_S = 0.05  # no lid falls and rises in less, but a fit may slip for a frame
GLANCE_S = 0.12  # the quickest eyes need longer to look down and straight back
FLUTTER_S = 0.15  # shut eyes may seem open for so long


class State(Enum):
    RESTING = auto()  # the lids are where they usually are
    DIPPING = auto()  # they have just left that place
    LOWERED = auto()  # the eyes look down or squint, or cannot be read
    WINKING = auto()
    CLOSED = auto()
    PARTING = auto()  # the lids have parted, and are still low
    DOUBTFUL = auto()  # the eyes no longer seem shut, though the lids have not been seen to rise
    ASLEEP = auto()  # the long blink has been told
    WAKING = auto()


RESTING, DIPPING, LOWERED, WINKING, CLOSED, PARTING, DOUBTFUL, ASLEEP, WAKING = State

# A move to ASLEEP tells a long blink, and a move to RESTING tells whatever has ended.
_ROWS = {
    # Level:   UP       RISEN    LOW       ONE_SHUT BOTH_SHUT UNKNOWN
    RESTING:  (RESTING, DIPPING, DIPPING,  WINKING, CLOSED,   LOWERED),
    DIPPING:  (RESTING, DIPPING, DIPPING,  WINKING, CLOSED,   LOWERED),
    LOWERED:  (RESTING, LOWERED, LOWERED,  WINKING, CLOSED,   LOWERED),
    WINKING:  (RESTING, PARTING, PARTING,  WINKING, CLOSED,   DOUBTFUL),
    CLOSED:   (RESTING, PARTING, DOUBTFUL, WINKING, CLOSED,   DOUBTFUL),
    PARTING:  (RESTING, PARTING, PARTING,  WINKING, CLOSED,   PARTING),
    DOUBTFUL: (RESTING, PARTING, DOUBTFUL, WINKING, CLOSED,   DOUBTFUL),
    ASLEEP:   (WAKING,  WAKING,  ASLEEP,   WAKING,  ASLEEP,   ASLEEP),
    WAKING:   (WAKING,  WAKING,  ASLEEP,   WAKING,  ASLEEP,   ASLEEP),
}  # fmt: skip
MOVES = {(state, level): to for state, row in _ROWS.items() for level, to in zip(Level, row, strict=True)}


def timed_moves(times: EventTimes) -> dict[State, tuple[float, State]]:
    """How long a state may last, and what follows it. The lids' usual gap is then lowered to where they are."""
    return {
        DIPPING: (BRIEF_S, LOWERED),
        LOWERED: (BRIEF_S, LOWERED),
        WINKING: (max(times.long_blink, times.wink), RESTING),
        CLOSED: (times.long_blink, ASLEEP),
        PARTING: (BRIEF_S, RESTING),
        DOUBTFUL: (BRIEF_S, LOWERED),
        WAKING: (FLUTTER_S, RESTING),
    }


class LidWatcher:
    """For one person, from when they are found until they are lost. Its times lie halfway between two frames."""

    def __init__(self, times: EventTimes) -> None:
        self._shortest_wink, self._timed_moves = times.wink, timed_moves(times)
        self._levels, self._state, self._t, self._entered = LidLevels(), RESTING, -inf, -inf
        self._begin(-inf)

    def events(self, right: EyeValues, left: EyeValues, t: float) -> tuple[Event, ...]:
        dt, self._t = t - self._t, t
        if not 0.0 < dt < BLIND_GAP_S:
            if dt <= 0.0 or self._state not in (ASLEEP, WAKING):
                if dt > 0.0 and self._levels.level(right, left) is BOTH_SHUT:  # only the time that was seen counts
                    self._state = CLOSED if self._state is CLOSED else RESTING
                    self._shut_since += dt
                    self._entered += dt
                else:
                    self._levels, self._state = LidLevels(), RESTING
            dt = 0.0
        level = self._levels.level(right, left)
        if level is UP and self._state is RESTING:
            self._levels.learn(right, left, dt)
            return ()
        return self._move(level, right, left, t, dt)

    def _begin(self, now: float) -> None:
        self._down_since, self._shut_since, self._shut_until = now, inf, now
        self._wink, self._wink_s = WINK_LEFT, 0.0

    def _move(self, level: Level, right: EyeValues, left: EyeValues, t: float, dt: float) -> tuple[Event, ...]:
        now, last, state = t - dt / 2, self._state, MOVES[self._state, level]
        events: tuple[Event, ...] = ()
        if last is PARTING and state is CLOSED and now - self._entered > FLUTTER_S:  # a second blink
            events, last = self._ended(last, False, now, dt), RESTING
        if last in (RESTING, LOWERED):
            self._begin(now)
        if level is BOTH_SHUT:
            self._shut_since, self._shut_until = min(self._shut_since, now), now + dt
        elif state is WINKING:
            self._wink = WINK_RIGHT if right[STATE] == SHUT else WINK_LEFT
            self._wink_s, self._shut_until = self._wink_s + dt, now + dt
        if state is not last:
            self._entered = self._shut_since if state is CLOSED else now  # a flutter does not put off a long blink
        longest, then = self._timed_moves.get(state, (inf, state))
        if is_overdue := t - self._entered >= longest:
            state, self._entered = then, now
        self._state = state
        if state is ASLEEP and is_overdue:
            return (Event(LONG_BLINK, self._shut_since, t - self._shut_since),)
        if state is RESTING:
            events = self._ended(last, level is UP, now, dt)
        if state is RESTING or is_overdue:
            self._levels.settle(right, left, level)
        return events

    def _ended(self, last: State, are_up: bool, now: float, dt: float) -> tuple[Event, ...]:
        if last in (ASLEEP, WAKING):
            return (Event(CLOSURE, self._shut_since, self._shut_until - self._shut_since),)
        duration, have_met = (now if are_up else self._shut_until) - self._down_since, self._shut_since < inf
        if not have_met and self._wink_s and self._wink_s + dt / 2 >= self._shortest_wink:
            return (Event(self._wink, self._down_since, duration),)
        may_be_glance = duration > GLANCE_S and not self._levels.fell_alone
        if have_met or (are_up and self._levels.lowest < 1 - MOVE and duration > QUICKEST_S and not may_be_glance):
            return (Event(BLINK, self._down_since, duration),)
        return ()
