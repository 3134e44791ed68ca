"""Telling fixations and dwells: the gaze stays within a circle, whose size follows this person's noise."""

from math import inf, sqrt

from pupiledge.behaviour.times import EventTimes
from pupiledge.records.sample import DWELL, FIXATION, Event, GazeValues

LEAST_RADIUS, MOST_RADIUS = 1.5, 5.0  # degrees: a steady gaze's wander, and a third of a screen
STEP_S = 0.06  # the gaze's usual step is taken over this time, so that it is the same from 15 fps up
STEPS = 25.0  # that are averaged: several fixations' worth
RADIUS_STEPS = 2.0  # the radius, in usual steps: 3.5 standard deviations of white noise
DWELL_RADII = 2.0  # the eyes wander over what they dwell on
STRAY_S = 0.06  # a gaze that is back within this time was noise
LONGEST_BLIND_S = 1.25  # a blink may last a second, and the lids then need a moment to rise


class _Stay:
    """A stretch of time in which the gaze is near its own mean. Complex numbers would be slow with cold caches."""

    def __init__(self, yaw: float, pitch: float, since: float, t: float) -> None:
        self.yaw, self.pitch, self.count, self.since, self.until, self.left_at = yaw, pitch, 1.0, since, t, inf

    def holds(self, yaw: float, pitch: float, radius: float, t: float) -> bool:
        across, down = yaw - self.yaw, pitch - self.pitch
        if across * across + down * down < radius * radius:
            self.count = count = self.count + 1.0
            self.yaw += across / count
            self.pitch += down / count
            self.until, self.left_at = t, inf
            return True
        if self.left_at > t:
            self.left_at = t
        return t - self.left_at < STRAY_S


class FixationWatcher:
    """For one person, from when they are found until they are lost."""

    __slots__ = (
        "_dwell",
        "_dwell_due",
        "_fixation",
        "_radius",
        "_step",
        "_step_due",
        "_stepped",
        "_t",
        "_times",
        "_valid_t",
    )

    def __init__(self, times: EventTimes) -> None:
        self._times, self._radius, self._step, self._stepped = times, LEAST_RADIUS, 0.0, (0.0, 0.0, False)
        self._t = self._valid_t = self._step_due = -inf
        self._fixation = self._dwell = _Stay(0.0, 0.0, 0.0, 0.0)
        self._dwell_due = inf  # when a dwell will be reached, if the gaze stays

    def events(self, gaze: GazeValues, t: float) -> tuple[Event, ...]:
        """A fixation is told soon after it ends, and a dwell as it is reached, on a frame with a valid gaze."""
        dt, self._t = t - self._t, t
        yaw, pitch, valid = gaze
        if not (dt > 0.0 and t - self._valid_t < LONGEST_BLIND_S):
            ended = self.end()
            if valid:
                self._fixation, self._dwell = _Stay(yaw, pitch, t, t), _Stay(yaw, pitch, t, t)
                self._valid_t, self._step_due, self._dwell_due = t, t, t + self._times.dwell
            return ended
        fixation, dwell = self._fixation, self._dwell
        if not valid:  # the time counts neither as straying nor towards a dwell, which may click
            fixation.left_at = dwell.left_at = inf
            self._dwell_due += dt
            return ()
        self._valid_t, radius = t, self._radius
        if t >= self._step_due:
            across, down = yaw - self._stepped[0], pitch - self._stepped[1]
            step = sqrt(across * across + down * down)
            self._step += ((step if step < radius else radius) - self._step) / STEPS  # a longer one is a saccade
            wanted = RADIUS_STEPS * self._step
            self._radius = LEAST_RADIUS if wanted < LEAST_RADIUS else wanted if wanted < MOST_RADIUS else MOST_RADIUS
            self._stepped, self._step_due = gaze, t + STEP_S
        events: tuple[Event, ...] = ()
        if not fixation.holds(yaw, pitch, radius, t):
            events, self._fixation = self._ended(fixation), _Stay(yaw, pitch, fixation.left_at, t)
        if not dwell.holds(yaw, pitch, DWELL_RADII * radius, t):
            self._dwell, self._dwell_due = _Stay(yaw, pitch, dwell.left_at, t), dwell.left_at + self._times.dwell
        elif t >= self._dwell_due and dwell.until == t and t - dwell.since >= self._times.dwell:  # as it is rounded
            self._dwell_due = inf
            events += (Event(DWELL, dwell.since, t - dwell.since),)
        return events

    def under_way(self) -> float | None:
        """The start of the fixation that the last frame was part of, once it has lasted long enough to be one."""
        stay = self._fixation
        return stay.since if stay.until == self._t and stay.until - stay.since >= self._times.fixation else None

    def end(self) -> tuple[Event, ...]:
        """The gaze is lost. Gives the fixation that was under way."""
        events = self._ended(self._fixation) if self._valid_t > -inf else ()
        self._valid_t = -inf
        return events

    def _ended(self, stay: _Stay) -> tuple[Event, ...]:
        duration = stay.until - stay.since
        return (Event(FIXATION, stay.since, duration),) if duration >= self._times.fixation else ()
