"""Showing how far a long job has come."""

import logging
import multiprocessing
import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

SECONDS_BETWEEN_LINES = 20
SECONDS_BEFORE_A_BAR = 1

Item = TypeVar("Item")

log = logging.getLogger("pupiledge.training")

tqdm.set_lock(threading.RLock())  # tqdm's own lock is a semaphore, which a killed worker would leak


def counted(items: Iterable[Item], title: str, total: int | None = None) -> Iterator[Item]:
    """Draws a bar on a terminal. A file, or a worker that shares the terminal with others, gets occasional lines."""
    if not log.isEnabledFor(logging.INFO):
        yield from items
    elif sys.stderr.isatty() and multiprocessing.parent_process() is None:
        with logging_redirect_tqdm():
            yield from tqdm(items, title, total, leave=False, delay=SECONDS_BEFORE_A_BAR)
    else:
        line, pause = "{desc}: {percentage:.0f}%, about {remaining} left", SECONDS_BETWEEN_LINES
        yield from tqdm(
            items,
            title,
            total,
            leave=False,
            file=_LogLines(),
            position=0,
            mininterval=pause,
            delay=pause,
            miniters=1,
            bar_format=line,
        )


class _LogLines:
    def write(self, text: str) -> None:
        if text.strip():
            log.info("%s", text.strip())

    def flush(self) -> None:
        pass
