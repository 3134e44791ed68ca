"""How far the head has turned about one axis, from two witnesses. All values are in degrees.

A head turns on its neck, which swings the eyes. That swing is measured far more finely than the head's angle, and an
expression hardly changes it, but a body that shifts also moves the eyes. So the swing moves the pointer, unless the
angle denies it. Long moves teach how long this person's neck is, and make good what the two have come to disagree by.
"""

from math import inf

NECK_M = 0.1  # from the axes that an adult's head turns about to the eyes
SPEED_S = 0.06  # the time over which the swing's speed is taken
NUDGE, SWAY = 1.0, 0.1  # a swing that is slower than this, in a second, is mostly breathing, and counts by this share
FINE = 0.6  # a nudge counts by this share, and so do a tremor and the errors of the eyes' place
SWIFT, SWEEP_S = 8.0, 0.6  # a swing that is so fast, or has gone on so long, is a sweep and counts whole
STIR, STIR_S = 0.5, 0.3  # eyes that are this far from their mean over this time are on the move
SETTLING_S = 0.4  # the angle is read late, so a move is not over until the eyes have rested so long
DOUBT = 2.5  # how wrong the angle may be
LONGEST_NECK = 2.5  # beyond that doubt, no turn swings the eyes by more than so many times its angle
UNLIKE = 0.6  # necks differ, so the two may part by this share of a move
NUDGED = 3.0  # a move that is no longer than this is too short for the angle to judge
REPAID = 0.5  # beyond that, it is made up to this much longer or shorter to make good a disagreement
TOLERATED = 0.65  # of over this share of the widest
MOST_GAIN = 1.3  # for a short neck. It is never under 1, since an angle that is read short would pass for a long neck
FIRST_TAUGHT, MOST_TAUGHT = 5.0, 100.0  # the degrees of moves that the usual neck counts for, and that are remembered
USUAL_S = 5.0  # a disagreement that grows more slowly than this is a body that slumps
PARTED_S, RESET_S = 0.3, 0.6  # a blink throws the angle for less than the first


def within(value: float, most: float) -> float:
    return most if value > most else -most if value < -most else value


class Turning:
    """No expression changes the angle by `widest`, so when the two part by more, the angle alone is believed."""

    def __init__(self, angle: float, widest: float) -> None:
        self._widest = widest
        self._speed = self._lead = self._usually_owed = self._repaid = 0.0
        self._turn = self._start = self._start_angle = angle  # now, and as the move began
        self._swing = self.turned = 0.0  # since then, by the eyes and by the angle
        self._crosswise = 0.0  # the most that the other angle has turned; behind glasses, one may fail to show a turn
        self._moving_until = self._reset_until = -inf
        self._parted_s = self._going_s = 0.0
        self._gain, self._taught = 1.0, FIRST_TAUGHT

    def step(self, angle: float, swing: float, crosswise: float, t: float, dt: float) -> float:
        """`swing` is the eyes' since the last step, and `crosswise` is how far the other axis has `turned`."""
        self._speed = (self._speed * SPEED_S + swing) / (SPEED_S + dt)
        speed = abs(self._speed) * self._gain
        self._going_s = self._going_s + dt if speed > NUDGE else 0.0
        sweep = 1.0 if self._going_s > SWEEP_S else min(speed / SWIFT, 1.0) ** 2
        swing *= self._gain * (SWAY + (FINE - SWAY) * min(speed / NUDGE, 1.0) ** 2 + (1 - FINE) * sweep)
        self._lead = (self._lead + swing) * STIR_S / (STIR_S + dt)
        if abs(self._lead) > STIR:
            self._moving_until = t + SETTLING_S
        if is_moving := t < self._moving_until:
            self._swing, self.turned = self._swing + swing, angle - self._start_angle
            if sweep == 1 and abs(self._swing) > NUDGED:  # or the angle, which is read late, would move it at rest
                owed = angle - self._start - self._swing - self._repaid
                self._repaid += within(owed - within(owed, TOLERATED * self._widest), REPAID * abs(swing))
            self._turn = self._start + self._moved(self.turned, crosswise)
        else:
            self._turn += swing
            self._learn_neck(angle - self._start_angle)
        parted, by_neck = angle - self._turn - self._usually_owed, UNLIKE * max(abs(self._swing), self._crosswise)
        self._usually_owed += parted * dt / (USUAL_S + dt) + (0.0 if is_moving else within(parted, by_neck))
        self._parted_s = self._parted_s + dt if abs(parted) > self._widest + by_neck else 0.0
        if self._parted_s >= PARTED_S:
            self._reset_until = t + RESET_S
        if t < self._reset_until:
            self._turn, self._usually_owed, is_moving = angle, 0.0, False
        if not is_moving:
            self._start, self._start_angle = self._turn, angle
            self._swing = self.turned = self._crosswise = self._repaid = 0.0
        return self._turn

    def _moved(self, turned: float, crosswise: float) -> float:
        size, self._crosswise = abs(self._swing), max(self._crosswise, abs(crosswise))
        shown = max(turned if self._swing > 0 else -turned, self._crosswise)
        if size > DOUBT + LONGEST_NECK * shown:  # the body has shifted
            return turned - within(turned, DOUBT)
        return self._swing + self._repaid

    def _learn_neck(self, turned: float) -> None:
        """From the move that has just ended, unless it was short or the body's."""
        weight = abs(self._swing) - NUDGED
        if weight > 0 and 1 / LONGEST_NECK < (ratio := turned / self._swing) < LONGEST_NECK:
            gain = self._gain * (self._taught + weight * ratio) / (self._taught + weight)
            self._gain, self._taught = min(max(gain, 1.0), MOST_GAIN), min(self._taught + weight, MOST_TAUGHT)
