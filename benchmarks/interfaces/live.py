"""`track` at 30 fps, where every frame meets cold caches. It runs beside its floor, so that they take turns."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from comparing import require_faces

from interfaces import surroundings
from interfaces.inputs import FPS, USUAL, Inputs, frames
from interfaces.rows import Row, Times
from interfaces.surroundings import BENCHMARKS, Receiver, running

SECONDS, SETTLING_S, PATIENCE_S = 4.0, 1.0, 30.0
PAGE_PORT = 8080  # free, since the network namespace is our own
LOOP = "a loop of `update` and one write"
CAMERA_LOOP = "a loop of reading, `update` and one write"


def _cpu_s(process: subprocess.Popen[bytes]) -> float:
    return time.clock_gettime(~process.pid << 3 | 2)  # what clock_getcpuclockid(3) gives


class Live(NamedTuple):
    out: str = "udp://127.0.0.1:{}"  # with the receiver's place
    receiver: Callable[[ExitStack, Path], Receiver] = surroundings.datagrams
    source: Callable[[ExitStack, Inputs], str] = lambda *_: "demo"
    flags: Callable[[Inputs], Sequence[object]] = lambda _: ()
    program: str = "pupiledge"
    floor_tracks: bool = True
    keeps_sending: bool = True
    supervised: bool = False
    page: str = (
        ""  # what a browser keeps asking for, with a place for `after`, and how long it leaves between its requests
    )
    pause_s: float = 0.1

    def measure(self, inputs: Inputs) -> Times:
        with ExitStack() as opened:
            source = self.source(opened, inputs)
            suffix = Path(self.out).suffix if self.receiver is surroundings.file else ""
            ours, floor = (self.receiver(opened, inputs.folder / f"{name}{suffix}") for name in ("ours", "floor"))
            track = opened.enter_context(running(*self._command(source, ours, inputs), **self._options(opened, ours)))
            _await(track, ours)
            size = len(b"".join(self._listen(SETTLING_S, ours))) / (SETTLING_S * FPS)
            work = "track" if self.floor_tracks else "skip"
            command = sys.executable, "-m", "interfaces.bare_loop", source, work, floor.place, max(round(size), 1)
            bare = opened.enter_context(running(*command, cwd=BENCHMARKS))
            _await(bare, floor, ours)
            list(self._listen(SETTLING_S, ours, floor))
            started, before = time.monotonic(), (_cpu_s(track), _cpu_s(bare))
            received = list(self._listen(SECONDS, ours, floor))
            count = (time.monotonic() - started) * FPS
            times = (_cpu_s(track) - before[0]) / count, (_cpu_s(bare) - before[1]) / count
            if track.poll() is not None or bare.poll() is not None or (self.keeps_sending and not received):
                sys.exit(f"a program stopped sending to {self.out}")
        if self.out == Live().out:
            require_faces("pupiledge", [datagram.decode() for datagram in received])
            if len(received) < 0.9 * count:
                sys.exit(f"only {len(received)} of {count:.0f} records came; the machine is too busy")
        return times

    def _command(self, source: str, receiver: Receiver, inputs: Inputs) -> list[object]:
        out = receiver.place if self.receiver is surroundings.file else self.out.format(receiver.place)
        flags = ["--preview-address", PAGE_PORT] if self.page else []
        return [sys.executable, "-m", self.program, "track", source, "--out", out, *flags, *self.flags(inputs)]

    def _options(self, opened: ExitStack, receiver: Receiver) -> dict[str, object]:
        options: dict[str, object] = {"cwd": BENCHMARKS, "stderr": subprocess.PIPE}
        if self.out == "-":
            options["stdout"] = descriptor = os.open(receiver.place, os.O_WRONLY)
            opened.callback(os.close, descriptor)
        if self.supervised:
            opened.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)).bind("\0manager")
            options["env"] = os.environ | {"NOTIFY_SOCKET": "@manager", "WATCHDOG_USEC": "10000000"}
        return options

    def _listen(self, seconds: float, ours: Receiver, *others: Receiver) -> Iterator[bytes]:
        end = time.monotonic() + seconds
        with closing(HTTPConnection("127.0.0.1", PAGE_PORT, timeout=PATIENCE_S)) as browser:
            after = ""
            while (now := time.monotonic()) < end:
                if self.page:
                    browser.request("GET", f"/{self.page.format(after)}")
                    facts = json.loads(browser.getresponse().read().partition(b"\n")[0])
                    after = f"&after={facts['seq']}"
                time.sleep(max(now + self.pause_s - time.monotonic(), 0))
                yield from ours.take()
                for other in others:
                    other.take()


def _await(process: subprocess.Popen[bytes], receiver: Receiver, *others: Receiver) -> None:
    deadline = time.monotonic() + PATIENCE_S
    while not receiver.take():
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            sys.exit(f"nothing came from {process.args!r}\n{(process.communicate()[1] or b'').decode()}")
        for other in others:
            other.take()
        time.sleep(0.05)


def _replay(_: ExitStack, inputs: Inputs) -> str:
    return f"replay:{inputs.video(frames(USUAL), '.mp4', 5)}"


def _service(inputs: Inputs) -> list[object]:
    return ["--calibration", inputs.calibration(), "--out", inputs.folder / "eyes.csv", "--preview"]


def _row(name: str, live: Live, floor: str = LOOP) -> Row:
    return Row(f"30 fps, {name}", "frame", floor, live.measure)


def _to_file(name: str) -> Live:
    return Live(name, surroundings.file, flags=lambda _: ["--overwrite"])


_MOUSE = Live("mouse:gadget?follow=head&click=dwell&device={}", surroundings.pipe, keeps_sending=False)
_KEYS = Live("keys:gadget?long_blink=space&wink_left=a&device={}", surroundings.pipe, keeps_sending=False)
_WEBCAM = Live(source=lambda *_: "/dev/null", program="interfaces.webcam")

ROWS = [
    _row("all of `track demo` to `udp://`", Live(floor_tracks=False), "a loop that only sleeps and sends"),
    _row("`udp://` in JSON", Live()),
    _row("`udp://` in binary", Live("udp://127.0.0.1:{}?format=binary")),
    _row("`osc://`", Live("osc://127.0.0.1:{}")),
    _row("`vrchat://`", Live("vrchat://127.0.0.1:{}")),
    _row("`opentrack://`", Live("opentrack://127.0.0.1:{}")),
    _row("`serial:` to a pseudo-terminal", Live("serial:{}", surroundings.terminal)),
    _row("standard output to a pipe", Live("-", surroundings.pipe)),
    _row("a `.jsonl` file", _to_file("eyes.jsonl")),
    _row("a `.csv` file", _to_file("eyes.csv")),
    _row("`lsl:` with a receiver", Live("{}", surroundings.lsl)),
    _row("`mouse:gadget` to a pipe, with the head", _MOUSE),
    _row("`keys:gadget` to a pipe", _KEYS),
    _row("`--mirror`", Live(flags=lambda _: ["--mirror"])),
    _row("`--calibration`", Live(flags=lambda inputs: ["--calibration", inputs.calibration()])),
    _row("the aiming page open", Live(page="frame?picture=yes{}", pause_s=0.1)),
    _row("the calibration page open", Live(page="frame?picture=no{}&page=1&lead=yes", pause_s=0.066)),
    _row("from `replay:`, H.264", Live(source=_replay), CAMERA_LOOP),
    _row("from `http://`, Motion JPEG", Live(source=surroundings.http_camera), CAMERA_LOOP),
    _row("from `rtsp://`, H.264, 320x240", Live(source=surroundings.rtsp_camera), CAMERA_LOOP),
    _row("from a stand-in webcam, YUYV", _WEBCAM, CAMERA_LOOP),
    _row("the whole service", _WEBCAM._replace(flags=_service, supervised=True), CAMERA_LOOP),
]
