"""The clock of a stream, and every time, in seconds, by which people are followed, searched for and chosen."""

import warnings
from math import inf

# The clock
LEAST_PERIOD_S = 1e-7  # a shorter step could be lost in rounding
USUAL_PERIOD_S = 1 / 30  # stands in for a step of the caller's time that is not forwards
ODD_PERIOD_S = 1.0  # no stream is this slow, but frame numbers and milliseconds are
ODD_PERIODS = 4  # so many in a row are no mere pause

# Following and reading
FACE_CHECK_S = 0.8  # between fits of the whole face; under STAY_S, so that someone who stays has been measured
HEAD_S = 0.5  # the longest between readings of the head
LONGEST_PAUSE_S = 0.5  # between frames, after which the past says nothing for smoothing

# Searching
SLOW_PERIOD_S = 0.15  # in a slower stream anything may have happened between frames
LOOKOUT_S = 0.3  # the longest that a change in the picture waits for its search
FIRST_THOROUGH_S = 0.7  # from a sweep or a new scene to the first thorough one
THOROUGH_S = 2.0  # between thorough searches
LONGEST_CALM_S = 8.0  # the same, while the user is in view and nothing around them changes
USUAL_CHANGE_S = 0.3  # how long the picture's movement is remembered as usual
SETTLED_S = 0.1  # a picture that has changed and then rests so long may show someone who has sat down
SETTLINGS_APART_S = 1.0

# Choosing
STAY_S = 0.9  # in one place
USUAL_FACE_S = 0.2  # the time over which a face's size and evidence are averaged
WAIT_S = 1.0  # a lost person keeps their id this long, and nobody takes a lost user's place
KEPT_PLACE_S = 10.0  # a user who comes back to their place within this time need not stay first
RESTLESS_S = 2.5  # with no user, someone who is in view this long is no passer-by, however they move


class Clock:
    """`now` counts from the first frame and only goes forwards. `period` is the time since the frame before."""

    def __init__(self) -> None:
        self.doubts_unit = True  # it warns at most once
        self.restart()

    def restart(self) -> None:
        self.now, self.period, self.is_slow = 0.0, inf, False
        self._t: float | None = None
        self._odd_periods = 0

    def tick(self, t: float) -> None:
        last, self._t = self._t, t
        if last is None:
            return
        self.period = period = t - last
        if not LEAST_PERIOD_S < period < inf:
            self.period = period = USUAL_PERIOD_S
        if period < SLOW_PERIOD_S:
            self.now, self.is_slow, self._odd_periods = self.now + period, False, 0
            return
        self.is_slow = True
        self.now += period if period < KEPT_PLACE_S else 2 * KEPT_PLACE_S  # nothing waits longer, and no digit is lost
        self._odd_periods = self._odd_periods + 1 if period >= ODD_PERIOD_S else 0
        if self._odd_periods == ODD_PERIODS and self.doubts_unit:
            self.doubts_unit = False
            warnings.warn(
                f"t rises by {period:g} a frame, but must be in seconds, not milliseconds or frame numbers;"
                " with frames so far apart there is no smoothing and no event",
                stacklevel=3,
            )
