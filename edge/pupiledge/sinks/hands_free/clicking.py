"""When and where to click."""

from collections import deque
from math import inf

from pupiledge.records.sample import DWELL, Sample
from pupiledge.sinks.hands_free.aiming import Aim, Feel, widths
from pupiledge.sinks.hands_free.closures import lid_gaps
from pupiledge.sinks.hands_free.doubting import Doubt

LONGEST_BLIND_S = 0.45  # a blink does not end a dwell; after any longer, the user has been away
SLOW_BLINK_S = 1.0  # but if the aim has stayed where it was, a break this long is still a blink
LEAVING_S = 0.22  # the aim must be elsewhere for longer than a blink drags it, or than a look takes to cross the screen
BLINK_S, RISING_S = 0.1, 0.45  # after a break as long as a blink, the lids may go on dragging the gaze for so long
RETURN = 0.12  # of the width. Someone who has been away comes back to within this of the place that they left
SQUINT, SURE = 0.2, 0.85  # a dwell is wary if the lids have changed by this share, or if no eye is this sure
RETURNS = 3  # a return may be misread, so the last click's place stays spent, and those of the last few returns
LEAVING_ERRORS = 2.5  # whatever makes a calibration poor also moves the gaze further with an expression
FIRST_REST_S = 0.5
INSISTING_S = 4.0  # an unclear look counts after this time; someone who means it cannot be asked to wait longer
NUDGING_S = 2.0  # a steady user has finished nudging the pointer within this time
RECHECKING = 0.6  # one who has been nudging gets so much more time to check, since a tiny nudge may go unseen
GROWTH, SHRINKING, LARGEST_AREA = 0.4, 0.7, 0.05  # each second after that, and at each click
DRIFT_S = 5.0  # the place of the last click follows an aim that moves more slowly than this
TRAIL_S = 0.02  # between the places that are remembered
TRAIL = 50


class Rest:
    """How many `seconds` the pointer has kept within an area, and for how many it has `lingered` near it.

    The area is small, so that a last nudge starts the time again. It grows for a user who is too unsteady for it.
    """

    def __init__(self, feel: Feel) -> None:
        self._feel, self.area = feel, feel.area
        self.middle = self._haunt = 0j
        self.seconds = self.lingered = 0.0

    def restart(self) -> None:
        self.seconds = self.lingered = 0.0

    def step(self, place: complex, dt: float, needed: float) -> bool:
        """Returns whether the pointer has left the place near which it lingered."""
        if has_left := widths(place, self._haunt) > self._feel.leaving:
            self._haunt, self.lingered = place, 0.0
        if not self.seconds or widths(place, self.middle) > self.area:
            self.middle, self.seconds = place, 0.0
        self.seconds += dt
        self.middle += (place - self.middle) * dt / (self.seconds or 1.0)
        self.lingered += dt
        if not self.has_lasted(needed) and needed < self.lingered - NUDGING_S:
            self.area = min(self.area * (1 + GROWTH * dt), LARGEST_AREA)
        return has_left

    def has_lasted(self, needed: float) -> bool:
        is_nudged = self.lingered - self.seconds > self._feel.checking_s
        return self.seconds >= needed + RECHECKING * self._feel.checking_s * is_nudged

    def finish(self) -> None:
        self.area = max(self.area * SHRINKING, self._feel.area)


class Dwelling:
    """A rest clicks only if the user has gone there on purpose: by a clear move, while attending to the screen.

    The pointer itself must rest, since the eyes reach a target well before a head has brought the pointer there.
    The tracker's dwells tell how long it must rest, so that `--dwell` sets both.
    """

    def __init__(self, aim: Aim) -> None:
        self._aim, self._needed, self._spent_rough = aim, inf, 0j
        self._t = self._attended = self._risen = -inf
        self._dt = self._elsewhere_s = self._unclear_s = self._spent_gap = 0.0
        self._rest, self._doubt = Rest(aim.feel), Doubt(aim)
        self._spent: complex | None = None  # the place of the last click, or of the first rest
        self._formerly: list[complex] = []
        self._last_aim, self._is_returning = 0j, False
        self._cleared_s = inf  # how long the look has been clear again, if it has been unclear in this rest

    def interrupt(self) -> None:
        self._attended = -inf

    def start_afresh(self, *, in_new_pose: bool) -> None:
        """The first place of rest gets no click: the user is finding the pointer there, and has not chosen it."""
        self._attended, self._needed, self._spent = -inf, inf, None
        if in_new_pose:
            self._doubt = Doubt(self._aim)

    def notice(self, sample: Sample, t: float) -> None:
        """For every frame."""
        self._dt, self._t = t - self._t, t
        for event in sample.events:
            if event.kind == DWELL:  # one that is reached during a blink is told late
                self._needed = min(self._needed, event.duration + self._aim.feel.checking_s)

    def due(self, sample: Sample, aim: complex, place: complex) -> complex | None:
        """Where to click now. For a frame with a valid gaze on the screen; only such frames count as time."""
        feel, rest, dt, gap = self._aim.feel, self._rest, self._dt, max(lid_gaps(sample))
        self._doubt.judge(sample, place, self._t, dt if 0 < dt < BLINK_S else BLINK_S)
        if self._doubt.is_astray:
            return None
        is_still = widths(aim, self._last_aim) < feel.leaving / 2
        if self._t - self._attended > (SLOW_BLINK_S if is_still else LONGEST_BLIND_S):
            # Where the pointer went on the way out was no wish.
            dt, self._elsewhere_s, self._is_returning = 0.0, 0.0, True
            rest.restart()
        if self._t - self._attended - self._dt > BLINK_S:
            self._risen = self._t + RISING_S
        is_clear, is_ready = self._linger(place, dt)
        self._attended, self._last_aim, is_trusted = self._t, aim, is_clear and self._cleared_s >= LEAVING_S
        if self._spent is None:
            if rest.lingered >= FIRST_REST_S:
                self._spend(place, gap)
        elif not is_ready:
            # A long way out and back can leave the pointer further off than the rough measure.
            is_back = self._is_returning and widths(self._aim.rough, self._spent_rough) < RETURN
            nearest = min(widths(aim, spent) for spent in (self._spent, *self._formerly))
            if nearest > self._leaving(sample, gap) and not is_back:
                self._elsewhere_s += dt if is_clear and self._t >= self._risen else 0.0
            elif self._is_returning and rest.lingered >= FIRST_REST_S and widths(aim, place) < feel.leaving:
                self._formerly.append(self._spent)
                del self._formerly[1 : 1 - RETURNS]
                self._settle(place, gap)
            else:
                self._elsewhere_s = 0.0
                self._spent += (place - self._spent) * dt / DRIFT_S
                self._spent_rough += (self._aim.rough - self._spent_rough) * dt / DRIFT_S
        elif is_trusted and rest.has_lasted(self._needed) and widths(aim, place) <= 1.5 * rest.area:
            meant = rest.middle if rest.area > 2 * feel.area else place  # an unsteady pointer shakes about it
            rest.finish()
            self._spend(place, gap)
            return meant
        return None

    def _leaving(self, sample: Sample, gap: float) -> float:
        """How far the aim must be from a spent place, for the move to be a wish."""
        leaving = max(self._aim.feel.leaving, RETURN * self._is_returning)
        is_sure = any(eye and eye.confidence >= SURE for eye in (sample.left, sample.right))
        if not is_sure or abs(gap - self._spent_gap) > SQUINT * max(gap, self._spent_gap):
            leaving *= self._aim.feel.wary
        return max(leaving, LEAVING_ERRORS * self._aim.error)

    def _linger(self, place: complex, dt: float) -> tuple[bool, bool]:
        """Whether the look is clear, and whether a dwell is ready.

        Someone whose look stays unclear may be away. A dwell that is ready then stays so only for this one rest.
        """
        rest, is_ready = self._rest, self._elsewhere_s >= LEAVING_S
        has_left = rest.step(place, dt, self._needed if is_ready else inf)
        is_clear = not self._doubt.is_unclear or rest.lingered >= INSISTING_S
        self._unclear_s = 0.0 if is_clear else self._unclear_s + dt
        may_be_away = self._unclear_s > LONGEST_BLIND_S
        if (has_left and self._cleared_s < inf) if is_ready else may_be_away:
            self._elsewhere_s, self._is_returning, is_ready = 0.0, True, False
        self._cleared_s = 0.0 if may_be_away else inf if has_left else self._cleared_s + dt * is_clear
        return is_clear, is_ready

    def _spend(self, place: complex, gap: float) -> None:
        self._formerly.clear()
        self._settle(place, gap)

    def _settle(self, place: complex, gap: float) -> None:
        self._spent, self._spent_rough, self._spent_gap = place, self._aim.rough, gap
        self._elsewhere_s, self._is_returning = 0.0, False


class Trail:
    """Where the pointer has lately been while the user aimed it with a valid gaze."""

    def __init__(self) -> None:
        self._places: deque[tuple[float, complex]] = deque(maxlen=TRAIL)

    def add(self, place: complex, t: float) -> None:
        if not self._places or t - self._places[-1][0] >= TRAIL_S:
            self._places.append((t, place))

    def clear(self) -> None:
        self._places.clear()

    def at(self, then: float) -> complex | None:
        """None if the user was not aiming just then."""
        lately = (place for t, place in reversed(self._places) if 0 <= then - t < LONGEST_BLIND_S)
        return next(lately, None)
