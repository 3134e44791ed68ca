"""A way out of a call that hangs while it holds the GIL, as libcamera's can. No Python thread runs then."""

import faulthandler
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_STDERR = 2


@contextmanager
def exit_if_python_hangs(seconds: float) -> Iterator[None]:
    """If no Python runs for this long within the block, print where each thread is and exit with status 1.

    faulthandler's timer needs no GIL. A thread keeps putting it off, so a block that is only slow is left alone.
    """
    finished = threading.Event()

    def set_timer() -> None:
        faulthandler.dump_traceback_later(seconds, exit=True, file=_STDERR)

    def keep_putting_off() -> None:
        while not finished.wait(seconds / 10):
            set_timer()

    thread = threading.Thread(target=keep_putting_off, name="pupiledge hang timer", daemon=True)
    thread.start()
    try:
        set_timer()
        yield
    finally:
        finished.set()
        thread.join()
        faulthandler.cancel_dump_traceback_later()
