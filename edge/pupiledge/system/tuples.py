"""Making a named tuple on the frame loop's path."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

Named = TypeVar("Named", bound=tuple)

# make(Kind, values) takes every field in order, and half the time of Kind(*values), whose __new__ is written in Python.
make = tuple.__new__


def maker(kind: type[Named], count: int) -> Callable[[tuple[Any, ...]], Named]:
    """As `make`, for the first `count` fields of a public type. Any that are added after them take their defaults."""
    is_whole = count == len(kind._fields)  # type: ignore[attr-defined]
    return partial(make, kind) if is_whole else lambda values: kind(*values)
