"""Most values in a recording have come before, and looking one up is three times as quick as working it out."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

MOST_KNOWN = 40_000  # every fraction to four decimals, and every usual angle to two
RISING = ("seq", "t", "time")  # the columns that never repeat


class Known(dict[Any, float]):
    def __init__(self, value_of: Callable[[Any], float]) -> None:
        self._value_of = value_of

    def __missing__(self, spelling: Any) -> float:
        self[spelling] = value = self._value_of(spelling)
        return value

    def values_of(self, spellings: Sequence[Any]) -> np.ndarray:
        values = np.fromiter(map(self.__getitem__, spellings), float, len(spellings))
        if len(self) > MOST_KNOWN:
            self.clear()
        return values
