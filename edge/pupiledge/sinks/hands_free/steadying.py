"""A pointer that stands quite still on what the user aims at, and still keeps up with a glance."""

from math import inf

from pupiledge.sinks.hands_free.aiming import Feel

SETTLING_S = 0.4  # how long the pointer goes on closing in, once it has begun to move
LONGEST_STEP_S = 0.1  # the first frame after a blink counts for no more than this


class SteadyPointer:
    def __init__(self, feel: Feel) -> None:
        self._feel = feel
        self.place = self._mean = 0.5 + 0.5j
        self._t = self._jumped = self._free_until = -inf
        self._far_since = inf

    def follow(self, aim: complex, t: float) -> bool:
        """Whether `place` has moved."""
        feel, dt, self._t = self._feel, t - self._t, t
        if not 0 < dt < LONGEST_STEP_S:
            dt = LONGEST_STEP_S
        if abs(aim - self._mean) < feel.jump:
            self._far_since = inf
        else:
            self._far_since = min(self._far_since, t)
            if t - self._far_since < feel.stray_s:
                return False
            self._jumped = t
            if feel.stray_s:  # a glance that has proved itself is taken whole
                self._mean = aim
        memory = feel.quick_s + (t - self._jumped) / 2
        self._mean += (aim - self._mean) * dt / (dt + (memory if memory < feel.rest_s else feel.rest_s))
        if abs(self._mean - self.place) > feel.slack:
            self._free_until = t + SETTLING_S
        if t > self._free_until:
            return False
        self.place += (self._mean - self.place) * dt / (dt + feel.quick_s)
        return True
