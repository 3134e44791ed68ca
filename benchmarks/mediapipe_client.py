"""MediaPipe behind the tracker's interface, in a process of its own since it needs other versions of libraries."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import numpy as np

from pupiledge import PupiledgeError

SHUT_GAP = 0.15  # in eye widths


def _eye(points: list[list[float]]) -> SimpleNamespace:
    iris, first, second, upper, lower = (complex(*point) for point in points)
    offset, gap = (iris - (first + second) / 2) / (second - first), abs((lower - upper) / (second - first))
    return SimpleNamespace(x=iris.real, y=iris.imag, u=offset.real, v=offset.imag, gap=gap, valid=gap > SHUT_GAP)


class MediaPipe:
    def __init__(self, process: subprocess.Popen[bytes], chatter: IO[str]) -> None:
        self._process, self._chatter, self._mode = process, chatter, b"first"
        self.seconds = 0.0  # of CPU, so far

    def reset(self) -> None:
        self._mode = b"first"

    def locate(self, grey: np.ndarray) -> Any:
        return self._ask(b"still", grey)

    def update(self, grey: np.ndarray, t: float) -> Any:
        mode, self._mode = self._mode, b"next"
        return self._ask(mode, grey)

    def _ask(self, mode: bytes, grey: np.ndarray) -> SimpleNamespace:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(mode + b" %d %d\n" % grey.shape + grey.tobytes())
            self._process.stdin.flush()
        if not (answer := self._process.stdout.readline()):
            self._chatter.seek(0)
            raise PupiledgeError(f"MediaPipe failed:\n{self._chatter.read()[-2000:]}")
        seconds, eyes = json.loads(answer)
        self.seconds += seconds
        right, left = map(_eye, eyes) if eyes else (None, None)
        return SimpleNamespace(face=bool(eyes), right=right, left=left)


@contextmanager
def mediapipe(python: str) -> Iterator[MediaPipe]:
    command = [python, str(Path(__file__).with_name("mediapipe_server.py"))]
    with (
        tempfile.TemporaryFile("w+") as chatter,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=chatter) as process,
    ):
        yield MediaPipe(process, chatter)
