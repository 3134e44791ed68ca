"""What signals mean to `track`: stop, or read the configuration again."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Self

BLOCKED_S = 0.8  # a step that goes on this long after a stop is given up
STOP_DEADLINE_S = 1.8


class _Blocked(BaseException):
    pass


def _terminals() -> int:
    return sum(map(os.isatty, range(3)))


if sys.platform == "win32":
    _ALARM = signal.SIGTERM  # Windows has no alarm signal, and never sends this one
    _STOPS, _HANGUPS = (signal.SIGINT, signal.SIGBREAK), ()

    def _start_alarm() -> Callable[[], object]:
        def ring() -> None:
            if not cancelled.wait(BLOCKED_S):
                _thread.interrupt_main(_ALARM)
            if not cancelled.wait(STOP_DEADLINE_S - BLOCKED_S):
                os._exit(0)  # no signal ends a blocked call here, so its handler might never run

        cancelled = threading.Event()
        threading.Thread(target=ring, name="pupiledge-alarm", daemon=True).start()
        return cancelled.set
else:
    _ALARM = signal.SIGALRM
    _STOPS, _HANGUPS = (signal.SIGINT, signal.SIGTERM), (signal.SIGHUP,)

    def _start_alarm() -> Callable[[], object]:
        """It rings after BLOCKED_S and at the deadline. Returns what cancels it."""
        signal.setitimer(signal.ITIMER_REAL, BLOCKED_S, STOP_DEADLINE_S - BLOCKED_S)
        return lambda: signal.setitimer(signal.ITIMER_REAL, 0)


class Signals:
    """Handlers only set flags, so that a record is never cut in half. Enter it in the main thread."""

    def __init__(self) -> None:
        self.stop = False
        self.reload = False
        self._interruptible = False
        self._terminals = _terminals()
        self._previous: dict[int, Any] = {}
        self._cancel_alarm: Callable[[], object] = lambda: None

    def _on_stop(self, *_: object) -> None:
        if not self.stop:
            self.stop = True
            self._previous[_ALARM] = signal.signal(_ALARM, self._on_overdue)
            self._cancel_alarm = _start_alarm()

    def _on_overdue(self, *_: object) -> None:
        signal.signal(_ALARM, lambda *_: os._exit(0))
        if self._interruptible:
            raise _Blocked

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """A stop ends this block even if it hangs, as when a video's records wait for a pipe that nobody reads."""
        with suppress(_Blocked):
            self._interruptible = True
            try:
                yield
            finally:
                self._interruptible = False

    def _on_hangup(self, *_: object) -> None:
        if _terminals() < self._terminals:  # a real hang-up: the camera must not stay on behind a closed session
            self._on_stop()
        else:
            self.reload = True

    def no_deadline(self) -> None:
        """Call before work that must finish even after a stop, such as completing a file."""
        self.stop = True
        self._cancel_alarm()

    def __enter__(self) -> Self:
        handlers = dict.fromkeys(_STOPS, self._on_stop) | dict.fromkeys(_HANGUPS, self._on_hangup)
        for number, handler in handlers.items():
            self._previous[number] = signal.signal(number, handler)
        return self

    def __exit__(self, *_: object) -> None:
        self.no_deadline()
        for number, handler in self._previous.items():
            signal.signal(number, handler)
