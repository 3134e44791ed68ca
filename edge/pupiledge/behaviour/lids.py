"""Telling blinks, long blinks and winks from how the lids leave the place where this person usually holds them."""

from math import inf

from pupiledge.behaviour.dips import LONGEST_PARTIAL_S, MOVING, Dip, Lids
from pupiledge.behaviour.times import EventTimes
from pupiledge.records.sample import HIDDEN, LONG_BLINK, OPEN, SHUT, Event, Eye

LONGEST_PAUSE_S = 0.3  # between frames; across a longer one, nothing can be said of the lids
USUAL_S = 0.5  # the time constant of the usual gap and of its noise
FIRST_NOISE = 0.04  # a share of the usual gap
LOOKING_DOWN = 0.6  # in a downward look the pupils sink by more than this share of what the gap loses
AWAKE_S = 0.15  # after a long blink the eyes must be open this long, so that a flutter does not make it two


class LidWatcher:
    """For one person, from when they are found until they are lost."""

    __slots__ = ("_asleep_until", "_dip", "_mean", "_noise", "_t", "_times", "_usual_left", "_usual_right", "_v")

    def __init__(self, times: EventTimes) -> None:
        self._times, self._t = times, -inf
        self._usual_right = self._usual_left = 0.0  # gaps; 0 until the eye has been seen open
        self._mean, self._noise, self._v = 1.0, FIRST_NOISE, 0.0  # `_v` is the pupils' before the dip
        self._dip: Dip | None = None
        self._asleep_until = -inf

    def events(self, right: Eye, left: Eye, t: float) -> tuple[Event, ...]:
        """A blink or a wink is told on the frame in which it ends, and a long blink as it is reached."""
        dt, self._t = t - self._t, t
        sees_right = right.state != HIDDEN and self._usual_right > 0.0
        sees_left = left.state != HIDDEN and self._usual_left > 0.0
        if not (0.0 < dt < LONGEST_PAUSE_S and (sees_right or sees_left)) or t < self._asleep_until:
            self._lose_sight(right, left, t, dt)
            return ()
        rights = (right.gap or 0.0) / self._usual_right if sees_right else (left.gap or 0.0) / self._usual_left
        lefts = (left.gap or 0.0) / self._usual_left if sees_left else rights
        first, second = right if sees_right else left, left if sees_left else right
        mean, v = (rights + lefts) * 0.5, (first.v + second.v) * 0.5
        if self._dip or mean < MOVING or first.state == SHUT or second.state == SHUT:
            looks_down = v - self._v > LOOKING_DOWN * (1 - mean) * max(self._usual_right, self._usual_left)
            covered = (self._usual_right > 0 and not sees_right) or (self._usual_left > 0 and not sees_left)
            lids = Lids(t, dt, rights, lefts, first.state == SHUT, second.state == SHUT, covered, looks_down)
            return self._follow_dip(lids, right, left)
        share = dt / (USUAL_S + 0.5 * dt)  # 1 - exp(-dt / USUAL_S), near enough
        self._noise += (abs(mean - self._mean) - self._noise) * share
        self._mean, self._v = mean, self._v + (v - self._v) * 0.5
        # An eye that stays hidden is forgotten, and the other one then speaks for both.
        usual = self._usual_right
        self._usual_right = usual + ((right.gap or 0.0) - usual) * share if sees_right else _open_gap(right)
        usual = self._usual_left
        self._usual_left = usual + ((left.gap or 0.0) - usual) * share if sees_left else _open_gap(left)
        return ()

    def _lose_sight(self, right: Eye, left: Eye, t: float, dt: float) -> None:
        if 0 < dt < LONGEST_PAUSE_S and self._dip and self._dip.outlasts_a_miss(t):
            return
        if dt <= 0:
            self._asleep_until = -inf
        elif t - dt < self._asleep_until and OPEN not in (right.state, left.state):
            self._asleep_until = t + AWAKE_S
        self._start_afresh(right, left)

    def _start_afresh(self, right: Eye, left: Eye) -> None:
        self._dip, self._mean, self._v = None, 1.0, (right.v + left.v) / 2
        self._usual_right, self._usual_left = _open_gap(right), _open_gap(left)

    def _follow_dip(self, lids: Lids, right: Eye, left: Eye) -> tuple[Event, ...]:
        dip, times = self._dip or Dip(lids), self._times
        self._dip, now = dip, lids.t - lids.dt / 2
        if dip.is_over(lids):
            self._dip = None
            if lids.mean < MOVING:
                self._start_afresh(right, left)
            return dip.event(now, times, self._noise)
        dip.add(lids)
        if lids.shut == 2 and lids.t - dip.both_shut_since >= times.long_blink:
            self._start_afresh(right, left)
            if not dip.is_closure:
                return ()
            self._asleep_until = lids.t + AWAKE_S
            return (Event(LONG_BLINK, dip.both_shut_since, lids.t - dip.both_shut_since),)
        # The eyes look down, squint or keep one lid shut: this is now usual.
        rests = now - max(dip.since, dip.shut_until) >= LONGEST_PARTIAL_S
        if rests or (lids.shut == 1 and now - dip.since >= max(times.long_blink, times.wink + 2 * lids.dt)):
            self._start_afresh(right, left)
            return dip.event(dip.shut_until, times, self._noise) if dip.shut_until > dip.since else ()
        return ()


def _open_gap(eye: Eye) -> float:
    return eye.gap or 0.0 if eye.state == OPEN else 0.0
