"""Progress lines on standard error."""

import logging
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

SECONDS_BETWEEN_LINES = 20

Item = TypeVar("Item")

log = logging.getLogger("pupiledge.training")


def counted(items: Sequence[Item], title: str) -> Iterator[Item]:
    started = told = time.monotonic()
    for index, item in enumerate(items):
        if index and (now := time.monotonic()) - told > SECONDS_BETWEEN_LINES:
            told, left = now, (now - started) * (len(items) - index) / index
            log.info("%s: %d%%, about %.0f s left", title, 100 * index // len(items), left)
        yield item
