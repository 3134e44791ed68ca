"""Reading a dot log, and telling whether its times can be those of a video."""

from array import array
from math import inf, isnan, nan
from pathlib import Path

import numpy as np

from pupiledge.behaviour.dots.lag import REACH_S
from pupiledge.behaviour.dots.log import DotLog
from pupiledge.errors import PupiledgeError
from pupiledge.system.tables import Table, TableError

BEYOND = 0.1  # of the screen; a dot may slide a little past an edge
SHORTEST_S = 2.0  # of dots in all


def read_dot_log(path: Path) -> DotLog:
    rows, last_t = array("d"), -inf
    for row in Table(path, ["t", "x", "y"]):
        t, x, y = row.number("t"), row.fraction("x", BEYOND, empty=nan), row.fraction("y", BEYOND, empty=nan)
        if isnan(x) != isnan(y):
            raise row.fault("only one of x and y is given; leave both empty for no dot")
        if t < last_t:
            raise row.fault(f"t goes back from {last_t:g} to {t:g}; a log is of one video, and in order of time")
        if t == last_t:  # the later row holds
            del rows[-3:]
        rows.extend((t, x, y))
        last_t = t
    if np.isnan(rows[1::3]).all():
        raise TableError(f"{path} holds no dot")
    log = DotLog(np.reshape(rows, (-1, 3)))
    if log.shown_s < SHORTEST_S:
        raise TableError(f"{path}: its dots last {log.shown_s:.2g} s in all, which is too short; is t in seconds?")
    return log


def check_length(log: DotLog, seconds: float, fps: float) -> None:
    """Raises PupiledgeError if the log has a dot after the end of a video of that length. It may end sooner."""
    last, room = log.last_change, seconds + REACH_S
    if last <= room:
        return
    if last > 4 * fps * room and last / 1000 <= room:
        cause = "its t seems to be in milliseconds, and must be in seconds"
    elif last - log.start <= room < log.start:
        cause = "its t seems to be the time on some clock, and must count from the video's first frame"
    elif last > 4 * room:
        cause = "its t must be the seconds since the video's first frame, and not milliseconds or frame numbers"
    else:
        cause = "the log is longer than the video. Is it this video's log, and is the video whole?"
    raise PupiledgeError(f"the log's last dot is at t = {last:.10g}, but the video ends at {seconds:.1f} s: {cause}")
