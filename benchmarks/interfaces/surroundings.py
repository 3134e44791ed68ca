"""The cameras and receivers of the live rows. All are on loopback, and their time is not counted."""

import os
import socket
import subprocess
import sys
import threading
import time
import tty
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from interfaces.inputs import FPS, SMALL, USUAL, Inputs, frames, jpeg
from pupiledge.system.extras import require_pylsl

BENCHMARKS = Path(__file__).parents[1]


class Receiver(NamedTuple):
    place: str  # a port, a path or an LSL name
    take: Callable[[], list[bytes]]  # what has come since the last call


@contextmanager
def running(*command: object, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def _taker(descriptor: int) -> Callable[[], list[bytes]]:
    os.set_blocking(descriptor, False)

    def take() -> list[bytes]:
        pieces = []
        with suppress(BlockingIOError):
            while piece := os.read(descriptor, 1 << 16):
                pieces.append(piece)
        return pieces

    return take


def datagrams(opened: ExitStack, path: Path) -> Receiver:
    listener = opened.enter_context(socket.socket(type=socket.SOCK_DGRAM))
    listener.bind(("127.0.0.1", 0))
    return Receiver(str(listener.getsockname()[1]), _taker(listener.fileno()))


def terminal(opened: ExitStack, path: Path) -> Receiver:
    far, near = os.openpty()
    opened.callback(os.close, far)
    opened.callback(os.close, near)
    tty.setraw(near)
    return Receiver(os.ttyname(near), _taker(far))


def pipe(opened: ExitStack, path: Path) -> Receiver:
    os.mkfifo(path)
    opened.callback(os.close, descriptor := os.open(path, os.O_RDWR))
    return Receiver(str(path), _taker(descriptor))


def file(opened: ExitStack, path: Path) -> Receiver:
    path.touch()
    opened.callback(os.close, descriptor := os.open(path, os.O_RDONLY))
    return Receiver(str(path), _taker(descriptor))


def lsl(opened: ExitStack, path: Path) -> Receiver:
    settings = path.with_name("lsl_api.cfg")
    settings.write_text("[log]\nlevel = -3\n[multicast]\nResolveScope = machine\n[lab]\nKnownPeers = {127.0.0.1}\n")
    os.environ["LSLAPICFG"] = str(settings)
    pylsl = require_pylsl("the LSL row")

    inlets: list[Any] = []
    opened.callback(inlets.clear)

    def take() -> list[bytes]:
        if not inlets:
            inlets.extend(map(pylsl.StreamInlet, pylsl.resolve_byprop("name", path.stem, timeout=1)))
        return [bytes(8 * len(sample)) for inlet in inlets for sample in inlet.pull_chunk()[0]]

    return Receiver(f"lsl:{path.stem}", take)


def http_camera(opened: ExitStack, inputs: Inputs) -> str:
    pictures = list(map(jpeg, frames(USUAL)))

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=next\r\n\r\n")
            started = time.monotonic()
            with suppress(OSError):
                for number, picture in enumerate(cycle(pictures)):
                    time.sleep(max(started + number / FPS - time.monotonic(), 0))
                    self.wfile.write(b"--next\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(picture), picture))

    server = opened.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Camera))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    opened.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}/"


def rtsp_camera(opened: ExitStack, inputs: Inputs) -> str:
    """The tests' GStreamer server."""
    (picture := inputs.folder / "picture").write_bytes(frames(SMALL)[0].tobytes())
    command = "/usr/bin/python3", "-I", BENCHMARKS.parent / "tests/support/rtsp_server.py", 0, "basic", "open", picture
    server = opened.enter_context(running(*command, stdout=subprocess.PIPE))
    if not (server.stdout and (port := server.stdout.readline())):
        sys.exit("the RTSP row needs GStreamer's RTSP server, as the tests do")
    return f"rtsp://admin:open@127.0.0.1:{int(port)}/h264"
