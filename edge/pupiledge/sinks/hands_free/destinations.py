"""`mouse:` and `keys:`, for this computer or as a USB gadget, and their options."""

import sys
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records.record import Record
from pupiledge.sinks.base import Run, Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.hands_free import desktop, gadget, uinput
from pupiledge.sinks.hands_free.aiming import GazeAim
from pupiledge.sinks.hands_free.control import Control
from pupiledge.sinks.hands_free.delivery import Delivery, Device
from pupiledge.sinks.hands_free.head import HEIGHT, HeadAim
from pupiledge.sinks.hands_free.key_names import Chord, read_chord
from pupiledge.sinks.hands_free.switches import SWITCHES, Switches
from pupiledge.sinks.query import read_choice, read_integer, read_options
from pupiledge.system.finding import Finding

USUAL_SPAN = 40
USUAL_SPEED = 30  # across the usual span, that is about the width of a tablet


@dataclass(frozen=True)
class _HandsFree(Destination):
    function: gadget.Function | None  # None for this computer
    node: str

    @classmethod
    def _target(cls, address: str, example: str) -> str:
        if (target := address.lower()) not in ("", "gadget"):
            kind = cls.kind
            raise UsageError(f"write {kind}: or {kind}:gadget, with any options after a ?, as in {kind}:?{example}")
        return target

    @abstractmethod
    def _device(self) -> Device: ...

    def __str__(self) -> str:
        return f"{self.kind}:{self.target}"

    @property
    def place(self) -> Hashable:
        return self.kind, self.node

    def encoder(self) -> Callable[[Record], Sequence[Record]]:
        return lambda record: (record,) if record.user else ()

    def _problem(self) -> tuple[str, str] | None:
        """What keeps it from opening, and the cure."""
        if not self.function:
            return uinput.problem() if sys.platform == "linux" else desktop.problem()
        if sys.platform != "linux":
            return "a USB gadget works only on Linux", f"for this computer, write {self.kind}: without gadget"
        return gadget.problem(self.function, self.node)

    def _connect(self) -> Device:
        if problem := self._problem():
            raise PupiledgeError("; ".join(problem))
        try:
            return self._device()
        except OSError as error:
            raise PupiledgeError(f"cannot open {self.node or 'the device'} ({error.strerror})") from error

    def _delivery(self, run: Run, first: Any) -> Delivery:
        if run.stills:
            raise UsageError(f"{self} needs a stream, not still pictures; use pupiledge track")
        try:
            return Delivery(str(self), self._connect, None if run.patient else self._connect(), first)
        except PupiledgeError as error:
            raise PupiledgeError(f"{self}: {error}") from error

    def check(self, fps: float) -> Iterator[Finding]:
        if problem := self._problem():
            yield Finding("problem", str(self), *problem)
            return
        yield Finding("ok", str(self), f"this user may write to {self.node}" if self.node else "it may be used")
        if self.function and self.node == self.function.node and not gadget.has_host():
            yield Finding("problem", str(self), "no computer is using the USB device, or it sleeps", gadget.CABLE_CURE)


@dataclass(frozen=True)
class MouseDestination(_HandsFree):
    follow: str
    click: str
    span: int  # degrees that the head turns between the screen's sides
    speed: int  # counts for each of those degrees, in the relative mode

    kind = "mouse"

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        target = cls._target(address, "click=dwell")
        options = read_options(query, "follow", "click", "span", *(("mode", "speed", "device") if target else ()))
        is_relative = read_choice(options, "mode", "absolute", "relative") == "relative"
        follow = read_choice({"follow": "head" if is_relative else "gaze"} | options, "follow", "gaze", "head")
        if is_relative and follow != "head":
            raise UsageError("mode=relative needs follow=head, since a gaze is a place and not a movement")
        if "span" in options and follow != "head":
            raise UsageError("span is how far the head turns, so it needs follow=head")
        if "speed" in options and not is_relative:
            raise UsageError("speed needs mode=relative; otherwise span sets how fast the pointer moves")
        function = (gadget.RELATIVE if is_relative else gadget.MOUSE) if target else None
        return cls(
            "pointer",
            target,
            function,
            node=options.get("device", function.node if function else ""),
            follow=follow,
            click=read_choice(options, "click", "none", "dwell", "blink"),
            span=read_integer("span", options.get("span", str(USUAL_SPAN)), 5, 90),
            speed=read_integer("speed", options.get("speed", str(USUAL_SPEED)), 1, 200),
        )

    def _device(self) -> Device[complex]:
        if self.function == gadget.RELATIVE:
            return gadget.RelativeMouse(self.node, (self.speed * self.span, self.speed * self.span * HEIGHT))
        if self.function:
            return gadget.Mouse(self.node)
        return uinput.Mouse() if sys.platform == "linux" else desktop.Mouse()

    def open(self, run: Run) -> Sink:
        aim = HeadAim(self.span) if self.follow == "head" else GazeAim()
        return Control(str(self), aim, self.click, self._delivery(run, 0.5 + 0.5j))


@dataclass(frozen=True)
class KeysDestination(_HandsFree):
    chords: tuple[tuple[str, Chord], ...]  # each with its switch

    kind = "keys"

    @classmethod
    def parse(cls, address: str, query: str) -> Self:
        target = cls._target(address, "long_blink=space")
        options = read_options(query, *SWITCHES, *(("device",) if target else ()))
        if not (chords := tuple((switch, read_chord(options[switch])) for switch in SWITCHES if switch in options)):
            raise UsageError(f"name a key for one of {', '.join(SWITCHES)}, as in keys:{target}?long_blink=space")
        function = gadget.KEYBOARD if target else None
        return cls("pointer", target, function, options.get("device", function.node if function else ""), chords)

    def _device(self) -> Device[Chord]:
        if self.function:
            return gadget.Keyboard(self.node)
        return uinput.Keyboard() if sys.platform == "linux" else desktop.Keyboard()

    def open(self, run: Run) -> Sink:
        return Switches(str(self), dict(self.chords), self._delivery(run, ()))
