"""A row of the table, and timing a feature and its floor in turns."""

import os
import resource
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from statistics import median
from typing import NamedTuple

from interfaces.inputs import Inputs
from pupiledge.app.cli import main

Times = tuple[float, float]  # CPU seconds of the feature and of its floor, for each unit
Timer = Callable[[], float]


class Row(NamedTuple):
    name: str
    unit: str
    floor: str
    measure: Callable[[Inputs], Times]

    def is_called(self, text: str) -> bool:
        return text.lower() in self.name.lower().replace("`", "")


def cpu_s(work: Callable[[], object]) -> float:
    """Of all this process's threads, and of the processes that it waits for."""

    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    started = used()
    work()
    return used() - started


def in_turns(ours: Timer, floor: Timer, units: int = 1, turns: int = 3) -> Times:
    """The medians."""
    pairs = [(ours(), floor()) for _ in range(turns)]
    return median(pair[0] for pair in pairs) / units, median(pair[1] for pair in pairs) / units


def work_in_turns(ours: Callable[[], object], floor: Callable[[], object], units: int = 1, turns: int = 3) -> Times:
    return in_turns(lambda: cpu_s(ours), lambda: cpu_s(floor), units, turns)


def pupiledge(*arguments: object) -> None:
    """In this process, since start-up has a row of its own."""
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        if main(list(map(str, arguments))):
            sys.exit(f"pupiledge {arguments[0]} failed")
