"""The DEST of `--out`. Each scheme has a subclass, which parses, opens and checks itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from pupiledge.records.fields import Field
from pupiledge.records.formats import Encoder
from pupiledge.records.record import Record
from pupiledge.sinks.base import Run, Sink
from pupiledge.system.finding import Finding


@dataclass(frozen=True)
class Destination(ABC):
    """A subclass adds its options as fields. A reload leaves an output open if its destination is still equal."""

    format: str
    target: str  # a path, a host, a device or a name
    fields: tuple[Field, ...] = field(default=(), kw_only=True)  # in place of the format's own

    kind: ClassVar[str]
    turn: ClassVar[int] = 0  # the lowest is sent each record first
    takes_records: ClassVar[bool] = False  # its sink is sent each record as it is
    takes_commands: ClassVar[bool] = False  # so its clients can make a calibration
    opens_last: ClassVar[bool] = False  # once the rest have opened and the old have closed; then it must not raise

    @classmethod
    @abstractmethod
    def parse(cls, address: str, query: str) -> Self:
        """From what follows the scheme, split at "?". Touches no file, device or network. Raises UsageError."""

    @abstractmethod
    def open(self, run: Run) -> Sink:
        """Raises PupiledgeError if the run should not start."""

    @abstractmethod
    def check(self, fps: float) -> Iterator[Finding]:
        """What `doctor` says of it. Sends nothing."""

    @abstractmethod
    def __str__(self) -> str:
        """Its name in messages."""

    @property
    def place(self) -> Hashable:
        """What two destinations of one run must not share."""
        return self

    @property
    def exclusive(self) -> Hashable:
        """What an old output must give up before this one can open, if anything."""
        return None

    @property
    def encoding(self) -> Hashable:
        """Destinations for which this is equal share one encoder."""
        return None if self.takes_records else (self.format, self.fields)

    def encoder(self) -> Callable[[Record], Sequence[Any]]:
        """What turns a record into the messages that the sink is sent."""
        return (lambda record: (record,)) if self.takes_records else Encoder(self.format, self.fields)

    def shortfall(self, fps: float) -> str | None:
        """What to tell the user if it cannot carry `fps` records a second."""
        return None
