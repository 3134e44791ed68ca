"""Telling fixations and dwells: the gaze stays within a circle, whose size follows this person's noise."""

from math import inf, sqrt

from pupiledge.behaviour.times import EventTimes
from pupiledge.records.sample import DWELL, FIXATION, Event, Gaze

LEAST_RADIUS, MOST_RADIUS = 1.5, 5.0  # degrees
RADIUS_STEPS = 2.2  # the radius, in usual steps between two frames: about four standard deviations of white noise
NOISE_S = 1.5  # the time constant of the usual step
DWELL_RADII = 2.0  # the eyes wander over what they dwell on
STRAY_S = 0.06  # a gaze that is back within this time was noise
LONGEST_BLIND_S = 0.45  # so a blink does not end a stay


class _Stay:
    """A stretch of time in which the gaze is near its own mean. Complex numbers would be slow with cold caches."""

    __slots__ = ("count", "left_at", "pitch", "since", "until", "yaw")

    def __init__(self, yaw: float, pitch: float, t: float) -> None:
        self.yaw, self.pitch, self.count, self.since, self.until, self.left_at = yaw, pitch, 1.0, t, t, inf

    def holds(self, yaw: float, pitch: float, radius: float, t: float) -> bool:
        if t - self.until > LONGEST_BLIND_S:
            return False
        across, down = yaw - self.yaw, pitch - self.pitch
        if across * across + down * down < radius * radius:
            self.count += 1.0
            self.yaw += across / self.count
            self.pitch += down / self.count
            self.until, self.left_at = t, inf
        elif self.left_at > t:
            self.left_at = t
        return t - self.left_at < STRAY_S

    def next(self, yaw: float, pitch: float, t: float) -> "_Stay":
        """The stay that follows. It began when this one was left, if the gaze has been seen since."""
        stay = _Stay(yaw, pitch, t)
        if t - self.until <= LONGEST_BLIND_S:
            stay.since = self.left_at
        return stay


class FixationWatcher:
    """For one person, from when they are found until they are lost."""

    __slots__ = ("_dwell", "_dwell_due", "_fixation", "_pitch", "_step", "_t", "_times", "_yaw")

    def __init__(self, times: EventTimes) -> None:
        self._times, self._t, self._yaw, self._pitch, self._step = times, -inf, 0.0, 0.0, 0.0
        self._fixation = self._dwell = _Stay(0.0, 0.0, -inf)
        self._dwell_due = inf  # when a dwell will be reached, if the gaze stays

    def events(self, gaze: Gaze, t: float) -> tuple[Event, ...]:
        """A fixation is told soon after it ends, and a dwell as it is reached, on a frame with a valid gaze."""
        fixation, dt = self._fixation, t - self._t
        if not (gaze.valid and dt > 0.0):
            return self.end() if dt > LONGEST_BLIND_S or dt <= 0 else ()
        yaw, pitch, radius = gaze.yaw, gaze.pitch, RADIUS_STEPS * self._step
        radius = LEAST_RADIUS if radius < LEAST_RADIUS else MOST_RADIUS if radius > MOST_RADIUS else radius
        if dt < LONGEST_BLIND_S:
            across, down = yaw - self._yaw, pitch - self._pitch
            step = sqrt(across * across + down * down)
            self._step += ((step if step < 2.0 * radius else 2.0 * radius) - self._step) * dt / NOISE_S
        self._t, self._yaw, self._pitch = t, yaw, pitch
        events: tuple[Event, ...] = ()
        if not fixation.holds(yaw, pitch, radius, t):
            events, self._fixation = self._ended(fixation), fixation.next(yaw, pitch, t)
        dwell = self._dwell
        if not dwell.holds(yaw, pitch, DWELL_RADII * radius, t):
            self._dwell = dwell.next(yaw, pitch, t)
            self._dwell_due = self._dwell.since + self._times.dwell
        elif t >= self._dwell_due and dwell.until == t and t - dwell.since >= self._times.dwell:  # as it is rounded
            self._dwell_due = inf
            events += (Event(DWELL, dwell.since, t - dwell.since),)
        return events

    def end(self) -> tuple[Event, ...]:
        """The gaze is lost. Gives the fixation that was under way."""
        fixation, self._t, self._dwell_due = self._fixation, -inf, inf
        self._fixation = self._dwell = _Stay(0.0, 0.0, -inf)
        return self._ended(fixation)

    def _ended(self, stay: _Stay) -> tuple[Event, ...]:
        duration = stay.until - stay.since
        return (Event(FIXATION, stay.since, duration),) if duration >= self._times.fixation else ()
