"""What all outputs share."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from pupiledge.system import clock as system_clock

if TYPE_CHECKING:
    from concurrent.futures import Future

log = logging.getLogger(__name__)

RETRY_LONGEST_S = 2.0
FIRST_TRY_S = 0.5  # how long opening waits for a port or a name, so that the first records are not lost
QUIET_S = 5.0


class Clock(Protocol):
    """The module `system.clock`, or a test's stand-in for it."""

    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


class Client(Protocol):
    """One connection's way into the queue of commands, which `desk.py` describes."""

    def post(self, command: object) -> "Future[dict[str, Any]]": ...

    def state(self) -> dict[str, Any]: ...

    def close(self) -> None: ...


class Commands(Protocol):
    def client(self, on_change: Callable[[dict[str, Any]], None] | None = None) -> Client: ...


class Run(NamedTuple):
    """What a sink is told of the run that opens it."""

    live: bool  # then `send` must never wait
    overwrite: bool = False
    stills: bool = False  # then records have a `file`
    patient: bool = False  # a service is starting: what cannot be opened yet is tried again
    clock: Clock = system_clock
    fps: float | None = None  # the source's, unless it is stills
    commands: Commands | None = None  # of a running tracker
    fixation_start: Callable[[], float | None] = lambda: None  # of the one that the present record is part of


class Sink(ABC):
    failed = False  # a recording has lost data
    is_idle = False  # nobody would get a record, so none is encoded for it
    audience: int | None = None  # how many clients get records, if it is a server

    @property
    def awaits_disk(self) -> bool:
        """Whether closing now could lose records that are still to be written."""
        return False

    @abstractmethod
    def send(self, message: Any, /) -> None:
        """Pass on one whole message from the destination's encoder, or none of it."""

    @abstractmethod
    def close(self, deadline: float) -> None:
        """A live output gives up what it has not delivered by `deadline`, a time on the run's clock."""


class Trouble:
    """Logs each cause once, and the recovery once it has lasted, however often an output flaps."""

    def __init__(self, name: object, clock: Clock = system_clock) -> None:
        self._name, self._clock = name, clock
        self._causes: set[str] = set()
        self._last_seen = 0.0
        self._lost = 0

    def count_loss(self, lost: int = 1) -> None:
        """For records left out for a cause that is reported elsewhere."""
        self._lost += lost

    def report(self, cause: str, lost: int = 1, level: int = logging.WARNING) -> None:
        self._last_seen = self._clock.monotonic()
        self._lost += lost
        if cause not in self._causes:
            self._causes.add(cause)
            log.log(level, "%s: %s", self._name, cause)

    def delivered(self) -> None:
        if self._causes and self._clock.monotonic() - self._last_seen > QUIET_S:
            log.info("%s: working again; %d records were left out", self._name, self._lost)
            self._causes, self._lost = set(), 0
