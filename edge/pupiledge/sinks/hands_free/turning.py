"""How far the head has turned about one axis, from two witnesses. All values are in degrees.

A head turns on its neck, which swings the eyes. That swing is measured far more finely than the head's angle, and an
expression hardly changes it, but a body that shifts also moves the eyes. So the swing moves the pointer, unless the
angle denies it, and what the two come to disagree by is made good in later moves.
"""

from math import inf

NECK_M = 0.1  # from the axes that an adult's head turns about to the eyes
SPEED_S = 0.06  # the time over which the swing's speed is taken
NUDGE, SWAY = 1.0, 0.25  # a swing that is slower than this, in a second, is mostly breathing, and counts by this share
STIR, STIR_S = 0.5, 0.3  # eyes that are this far from their mean over this time are on the move
SETTLING_S = 0.4  # the angle is read late, so a move is not over until the eyes have rested so long
DOUBT = 2.5  # how wrong the angle may be
LONGEST_NECK = 2.5  # beyond that doubt, no turn swings the eyes by more than so many times its angle
UNLIKE = 0.6  # necks differ, so the two may part by this share of a move
REPAID = 0.25  # a move is made up to this much longer or shorter to make good a disagreement
USUAL_S = 5.0  # a disagreement that grows more slowly than this is a body that slumps
PARTED_S, RESET_S = 0.3, 0.6  # a blink throws the angle for less than the first


def within(value: float, most: float) -> float:
    return most if value > most else -most if value < -most else value


class Turning:
    """No expression changes the angle by `widest`, so when the two part by more, the angle alone is believed."""

    def __init__(self, angle: float, widest: float) -> None:
        self._widest = widest
        self._speed = self._lead = self._usually_owed = 0.0
        self._turn = self._start = self._start_angle = angle  # now, and as the move began
        self._swing = 0.0  # since then
        self._moving_until = self._reset_until = -inf
        self._parted_s = 0.0

    def step(self, angle: float, swing: float, t: float, dt: float) -> float:
        """`swing` is the eyes' since the last step."""
        self._speed = (self._speed * SPEED_S + swing) / (SPEED_S + dt)
        swing *= SWAY + (1 - SWAY) * min((self._speed / NUDGE) ** 2, 1.0)
        self._lead = (self._lead + swing) * STIR_S / (STIR_S + dt)
        if abs(self._lead) > STIR:
            self._moving_until = t + SETTLING_S
        if is_moving := t < self._moving_until:
            self._swing += swing
            self._turn = self._start + self._moved(angle - self._start_angle)
        else:
            self._turn += swing
        parted, by_neck = angle - self._turn - self._usually_owed, UNLIKE * abs(self._swing)
        self._usually_owed += parted * dt / (USUAL_S + dt) + (0.0 if is_moving else within(parted, by_neck))
        self._parted_s = self._parted_s + dt if abs(parted) > self._widest + by_neck else 0.0
        if self._parted_s >= PARTED_S:
            self._reset_until = t + RESET_S
        if t < self._reset_until:
            self._turn, self._usually_owed, is_moving = angle, 0.0, False
        if not is_moving:
            self._start, self._start_angle, self._swing = self._turn, angle, 0.0
        return self._turn

    def _moved(self, turned: float) -> float:
        size, borne_out = abs(self._swing), max(turned if self._swing > 0 else -turned, 0.0)
        if size > DOUBT + LONGEST_NECK * borne_out:  # the body has shifted
            return turned - within(turned, DOUBT)
        owed = self._start_angle - self._start
        return self._swing + within(owed - within(owed, DOUBT), REPAID * size)
