"""The real command, with frames piped in, and with named pipes in place of the USB devices that it writes to."""

import os
import struct
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np

from pointing.people import FPS, MIDDLE
from pupiledge import Calibration

WAYS = {
    "gaze, dwell": "mouse:gadget?click=dwell",
    "gaze, long blink": "mouse:gadget?click=blink",
    "head, dwell": "mouse:gadget?follow=head&click=dwell",
    "head, long blink": "mouse:gadget?follow=head&click=blink",
    "keys": "keys:gadget?long_blink=space&wink_left=a&wink_right=b",
}
PRIMING = 10  # frames that the video reader may want before it gives the first
AHEAD = 2  # frames that may be on their way after that


class Host:
    """The computer at the other end. `presses` has each one's frame and place."""

    def __init__(self, path: Path, is_keyboard: bool) -> None:
        os.mkfifo(path)
        self.end, self._report = os.open(path, os.O_RDONLY | os.O_NONBLOCK), "<xxB5x" if is_keyboard else "<BHH"
        self.place = MIDDLE
        self.presses: list[tuple[int, complex]] = []

    def collect(self, frame: int) -> None:
        with suppress(BlockingIOError):
            for pressed, *place in struct.iter_unpack(self._report, os.read(self.end, 40_000)):
                self.place = complex(*place) / 32767
                if pressed:
                    self.presses.append((frame, self.place))


class Rig:
    """A frame waits for the records of those before it, so the simulated time does not depend on the machine."""

    def __init__(self, ways: list[str], calibration: Calibration, fov: float) -> None:
        self._folder = tempfile.TemporaryDirectory()
        folder = Path(self._folder.name)
        calibration.save(folder / "calibration.json")
        self.hosts = {way: Host(folder / way, way == "keys") for way in ways}
        outputs = [f"--out={WAYS[way]}&device={folder / way}" for way in ways]
        options = ["--out=-", f"--fov={fov}", f"--calibration={folder / 'calibration.json'}"]
        command = [sys.executable, "-m", "pupiledge", "track", "-", *options, *outputs]
        self._log = folder / "log"
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log)
        self.frames = self._records = self.pauses = 0

    def show(self, frame: np.ndarray) -> None:
        video, records = self._process.stdin, self._process.stdout
        assert video and records
        if not self.frames:
            video.write(f"YUV4MPEG2 W{frame.shape[1]} H{frame.shape[0]} F{FPS}:1 Ip A1:1 Cmono\n".encode())
        video.write(b"FRAME\n" + frame.tobytes())
        video.flush()
        self.frames += 1
        while self.frames > PRIMING and self.frames - self._records > AHEAD:
            if not records.readline():
                raise RuntimeError(self._log.read_text())
            self._records += 1
        for host in self.hosts.values():
            host.collect(self.frames)

    def is_paused(self) -> bool:
        log = self._log.read_text()
        return log.rfind("paused, as") > log.rfind("resumed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
        for host in self.hosts.values():
            host.collect(self.frames)
            os.close(host.end)
        log = self._log.read_text()
        self.pauses = log.count("paused, as") // len(self.hosts)
        self._folder.cleanup()
        if self._process.returncode:
            raise RuntimeError(log)
