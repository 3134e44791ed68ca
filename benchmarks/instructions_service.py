"""Runs under emulation: the whole service, with a mark for instructions_plugin.c before each frame.

It has a calibration, UDP, a recording, a page that nobody has open, and a service manager to report to.
"""

import os
import socket
import sys
import threading
from pathlib import Path
from unittest.mock import patch

import numpy as np
from instructions_guest import marker

from pupiledge.app.cli import main
from pupiledge.sources.base import Frame
from pupiledge.sources.live import LiveSource


class Camera:
    """It waits until the last frame is given back, so that none is dropped however slow the emulator is."""

    name = "stand-in"
    fov: float | None = None

    def __init__(self, pictures: np.ndarray, fps: float) -> None:
        self.fps, self._pictures, self._count = fps, list(pictures), 0
        self._lent, self._mark = threading.Lock(), marker()

    def grab(self) -> Frame:
        self._lent.acquire()
        self._mark()
        self._count += 1
        return Frame(self._pictures[self._count % len(self._pictures)], self._count / self.fps, self._lent.release)

    def close(self) -> None:
        pass


def serve(folder: Path, fps: str) -> None:
    pictures, recording = np.load(folder / f"frames-{fps}.npy"), folder / "eyes.csv"
    camera = Camera(pictures, float(fps))
    with socket.socket(type=socket.SOCK_DGRAM) as receiver, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        receiver.bind(("127.0.0.1", 0))
        manager.bind(address := f"\0pupiledge-instructions-{os.getpid()}")
        os.environ.update(NOTIFY_SOCKET=f"@{address[1:]}", WATCHDOG_USEC="10000000", STATE_DIRECTORY=str(folder))
        outputs = "--out", f"udp://127.0.0.1:{receiver.getsockname()[1]}", "--out", recording, "--overwrite"
        options = "--calibration", folder / "screen.json", "--preview-address", 0, "--frames", len(pictures)
        with patch("pupiledge.app.session.open_source", lambda *_, **__: LiveSource("", lambda: camera, camera.fps)):
            failed = main(list(map(str, ["track", "picam", *outputs, *options])))
    faces = [row.split(",")[2] for row in recording.read_text().splitlines()[1:]]
    if failed or faces.count("1") < 0.99 * len(pictures):
        sys.exit("the service did not track the face")


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2])
