"""A stand-in for OpenCV's capture of a YUYV webcam, which costs one copy. As a program, it is `pupiledge` with that."""

import sys
import time
from unittest.mock import patch

import cv2
import numpy as np

from interfaces.inputs import FPS, USUAL, frames
from pupiledge.app.cli import main


class Webcam:
    def __init__(self, *_: object) -> None:
        self._frames = [np.dstack([grey, np.full_like(grey, 128)]) for grey in frames(USUAL)]
        self._started, self._count = time.monotonic(), 0

    def isOpened(self) -> bool:
        return True

    def set(self, name: int, value: float) -> bool:
        return True

    def get(self, name: int) -> float:
        sides = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT
        stated = {cv2.CAP_PROP_FOURCC: int.from_bytes(b"YUYV", "little"), sides[0]: USUAL[0], sides[1]: USUAL[1]}
        return stated.get(name, 0)

    def read(self) -> tuple[bool, np.ndarray]:
        self._count += 1
        time.sleep(max(self._started + self._count / FPS - time.monotonic(), 0))
        return True, self._frames[self._count % len(self._frames)].copy()

    def release(self) -> None:
        pass


if __name__ == "__main__":
    with patch("cv2.VideoCapture", Webcam):
        sys.exit(main())
