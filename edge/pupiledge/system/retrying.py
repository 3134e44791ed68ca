"""Trying again, less and less often."""

import threading
from collections.abc import Callable

FIRST_PAUSE_S = 0.25


def keep_trying(
    attempt: Callable[[], bool], stopped: threading.Event, longest_pause: float, rest: float | None = None
) -> None:
    """Call `attempt` until `stopped` is set. It returns whether it worked.

    The pause after a failure doubles up to `longest_pause`. A success starts that afresh, or is followed by `rest`.
    """
    pause = FIRST_PAUSE_S
    while not stopped.is_set():
        if attempt():
            pause = FIRST_PAUSE_S
            if rest is not None:
                stopped.wait(rest)
                continue
        stopped.wait(pause)
        pause = min(2 * pause, longest_pause)
