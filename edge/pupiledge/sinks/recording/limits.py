"""The options `split` and `keep` of a recording."""

import math
import re
from typing import NamedTuple

from pupiledge.errors import UsageError
from pupiledge.sinks.query import read_options

_BYTES = {"kb": 10**3, "mb": 10**6, "gb": 10**9, "tb": 10**12, "kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40}
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400}
_AMOUNT = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,12})?) ?([a-z]+)")
SMALLEST_FILE, LEAST_KEPT = 10_000, 100_000


class Limits(NamedTuple):
    file_seconds: float = math.inf
    file_bytes: float = math.inf
    kept_bytes: float = math.inf

    @property
    def splits(self) -> bool:
        return min(self.file_seconds, self.file_bytes) < math.inf


def _amount(text: str, units: dict[str, int]) -> float | None:
    match = _AMOUNT.fullmatch(text.lower())
    return float(match[1]) * units[match[2]] if match and match[2] in units else None


def parse_limits(query: str) -> Limits:
    """Only whole files are deleted, so `keep` sets a largest file too."""
    options = read_options(query, "split", "keep")
    kept = _amount(options["keep"], _BYTES) if "keep" in options else math.inf
    if kept is None or kept < LEAST_KEPT:
        raise UsageError(f"keep must be a size of 100kB or more, such as 500MB or 2GB, not {options['keep']!r}")
    if "split" not in options:
        return Limits(file_bytes=kept / 10, kept_bytes=kept)
    split = options["split"]
    if (seconds := _amount(split, _SECONDS) or 0) >= 1:
        return Limits(seconds, kept / 2, kept)
    if (size := _amount(split, _BYTES) or 0) < SMALLEST_FILE:
        raise UsageError(
            "split must be a time of 1s or more, such as 10min, 1h or 1d, "
            f"or a size of 10kB or more, such as 100MB, not {split!r}"
        )
    if size > kept / 2:
        raise UsageError("keep must be at least twice split, because only whole files are deleted")
    return Limits(file_bytes=size, kept_bytes=kept)
