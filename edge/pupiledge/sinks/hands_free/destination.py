"""`mouse:` and `mouse:gadget`, and their options."""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records.record import Record
from pupiledge.sinks.base import Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.hands_free import gadget, uinput
from pupiledge.sinks.hands_free.aiming import GazeAim, HeadAim
from pupiledge.sinks.hands_free.control import Control
from pupiledge.sinks.hands_free.delivery import Delivery, Device
from pupiledge.sinks.query import read_choice, read_integer, read_options
from pupiledge.system.finding import Finding

USUAL_SPAN = 40


@dataclass(frozen=True)
class MouseDestination(Destination):
    node: str
    follow: str
    click: str
    span: int  # degrees that the head turns between the screen's sides

    kind = "mouse"

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        if (target := address.lower()) not in ("", "gadget"):
            raise UsageError("write mouse: or mouse:gadget, with any options after a ?, as in mouse:?click=dwell")
        options = read_options(query, "follow", "click", "span", *(("device",) if target else ()))
        follow = read_choice(options, "follow", "gaze", "head")
        if "span" in options and follow != "head":
            raise UsageError("span is how far the head turns, so it needs follow=head")
        return cls(
            "pointer",
            target,
            node=options.get("device", gadget.NODE if target else uinput.NODE),
            follow=follow,
            click=read_choice(options, "click", "none", "dwell", "blink"),
            span=read_integer("span", options.get("span", str(USUAL_SPAN)), 5, 90),
        )

    def __str__(self) -> str:
        return f"mouse:{self.target}"

    @property
    def place(self) -> Hashable:
        return self.kind, self.node

    def encoder(self) -> Callable[[Record], Sequence[Record]]:
        return lambda record: (record,) if record.user else ()

    def _problem(self) -> tuple[str, str] | None:
        """What keeps it from opening, and the cure."""
        if sys.platform != "linux":
            return "this output works only on Linux", "plug in a Raspberry Pi that runs with --out mouse:gadget"
        return gadget.problem(self.node) if self.target else uinput.problem(self.node)

    def _connect(self) -> Device:
        if problem := self._problem():
            raise PupiledgeError("; ".join(problem))
        try:
            return gadget.Gadget(self.node) if self.target else uinput.Uinput(self.node)
        except OSError as error:
            raise PupiledgeError(f"cannot open {self.node} ({error.strerror})") from error

    def open(self, run: Run) -> Sink:
        if run.stills:
            raise UsageError(f"{self} needs a stream, not still pictures; use pupiledge track")
        try:
            device = None if run.patient else self._connect()
        except PupiledgeError as error:
            raise PupiledgeError(f"{self}: {error}") from error
        aim = HeadAim(self.span) if self.follow == "head" else GazeAim()
        return Control(str(self), aim, self.click, Delivery(str(self), self._connect, device))

    def check(self, fps: float) -> Iterator[Finding]:
        if problem := self._problem():
            yield Finding("problem", str(self), *problem)
            return
        yield Finding("ok", str(self), f"this user may write to {self.node}")
        if self.node == gadget.NODE and not gadget.has_host():
            yield Finding("problem", str(self), "no computer is using the USB mouse, or it sleeps", gadget.CABLE_CURE)
