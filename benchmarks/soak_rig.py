"""The soak's surroundings: a camera and receivers that can be made to fail."""

import os
import socket
import threading
import time
import tty
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from pupiledge.records import binary
from pupiledge.sources.base import CAMERA_FPS, CameraError, Frame
from pupiledge.sources.demo import DemoScene

Decoder = Callable[[bytes], tuple[object, ...]]  # the first item is seq; raises ValueError

VISIT_FRAMES, ABSENCE_FRAMES = 950, 50


class FlakyCamera:
    """Gives a frame as soon as the last was used. The face leaves at regular times, for a blank or a noisy picture."""

    name, fps = "soak camera", CAMERA_FPS
    fov: float | None = None

    def __init__(self) -> None:
        self.stall_s = 0.0  # the next frame comes this late
        self.failures = 0  # this many calls fail
        self.frames = 0
        self._scene = DemoScene()
        shape = self._scene.frame(0).shape
        self._empty = (np.zeros(shape, np.uint8), np.random.default_rng(0).integers(0, 256, shape, np.uint8))
        self._free = threading.Semaphore()

    def _fail_if_unplugged(self) -> None:
        if self.failures:
            self.failures -= 1
            raise CameraError(f"{self.name}: unplugged")

    def open(self) -> "FlakyCamera":
        self._fail_if_unplugged()
        return self

    def grab(self) -> Frame:
        self._fail_if_unplugged()
        if self.stall_s:
            time.sleep(self.stall_s)
            self.stall_s = 0
        self._free.acquire()
        self.frames += 1
        visit, moment = divmod(self.frames, VISIT_FRAMES + ABSENCE_FRAMES)
        t = self.frames / self.fps
        return Frame(self._scene.frame(t) if moment < VISIT_FRAMES else self._empty[visit % 2], t, self._free.release)

    def close(self) -> None:
        pass


class Receiver:
    """Decodes all that arrives. A record that comes out of order puts `last_seq` a whole wrap ahead of the sender."""

    def __init__(self, destination: str, decode: Decoder) -> None:
        self.destination, self._decode = destination, decode
        self.reading = True
        self.received = self.malformed = 0
        self.last_seq = -1

    def check(self, data: bytes, wrap: int = 1 << 31) -> None:
        try:
            seq = self._decode(data)[0]
        except ValueError:
            self.malformed += 1
            return
        assert isinstance(seq, int)
        step = (seq - self.last_seq) % wrap
        self.malformed += step == 0
        self.received += 1
        self.last_seq += step

    def poll(self) -> None:
        raise NotImplementedError


class DatagramReceiver(Receiver):
    def __init__(self, destination: str, decode: Decoder, port: int) -> None:
        super().__init__(destination, decode)
        self._port = port
        self.plug()

    def plug(self) -> None:
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.bind(("", self._port))
        self._socket.setblocking(False)
        self.reading = True

    def unplug(self) -> None:
        self.reading = False
        self._socket.close()

    def poll(self) -> None:
        with suppress(BlockingIOError):
            while self.reading:
                self.check(self._socket.recv(2048))


class ByteReceiver(Receiver):
    def __init__(self, destination: str, decode: Decoder, wrap: int) -> None:
        super().__init__(destination, decode)
        self._end, self._wrap = b"\0" if decode is binary.decode else b"\n", wrap
        self._descriptor, self._pending = -1, b""

    def poll(self) -> None:
        with suppress(BlockingIOError):
            while self.reading and (data := os.read(self._descriptor, 4096)):
                *records, self._pending = (self._pending + data).split(self._end)
                for record in records:
                    self.check(record + self._end, self._wrap)


class PipeReceiver(ByteReceiver):
    def __init__(self, path: Path, decode: Decoder) -> None:
        super().__init__(str(path), decode, 1 << 31)
        os.mkfifo(path)
        self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)


class SerialReceiver(ByteReceiver):
    """A pseudo-terminal behind a link that comes and goes, like one in /dev/serial/by-id."""

    def __init__(self, link: Path, query: str, decode: Decoder, wrap: int) -> None:
        super().__init__(f"serial:{link}?{query}", decode, wrap)
        self._link = link
        self.plug()

    def plug(self) -> None:
        self._descriptor, self._near = os.openpty()
        tty.setraw(self._near)
        os.set_blocking(self._descriptor, False)
        self._link.symlink_to(os.ttyname(self._near))
        self.reading, self._pending = True, b""

    def unplug(self) -> None:
        self.reading = False
        self._link.unlink()
        os.close(self._descriptor)
        os.close(self._near)
