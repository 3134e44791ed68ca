"""A stand-in for OpenCV's V4L2 capture that films the demo scene. Run as a script, it is `pupiledge` with that camera.

As in the original: four buffers are served oldest first, a stalled read blocks, and after an unplug reads fail at
once while `isOpened` stays true. The file named by `state` says what the camera does: ok, stalled or unplugged.
It films by the `clock` that it is given, so a test can move time by hand. `film` puts a picture in the demo's place.

Frames are BGR until CAP_PROP_CONVERT_RGB is cleared. They are then the driver's bytes in one row, or with `shaped`, as
in OpenCV 4.6, an uncompressed frame has the picture's shape. Brightness runs from 16 to 235, except in JPEG and GREY.
"""

import sys
import time
from collections import deque
from pathlib import Path

import cv2
import numpy as np

from pupiledge.sources.demo import DemoScene

BUFFERS = 4
GRAIN = np.random.default_rng(0).integers(0, 6, 1 << 20, np.uint8)


def _as_the_driver_gives(grey, code):
    if code == "MJPG":
        return cv2.imencode(".jpg", cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR))[1].reshape(1, -1)
    if code == "GREY":
        return grey.copy()
    luma, chroma = cv2.convertScaleAbs(grey, alpha=219 / 255, beta=16), np.full(grey.shape, 128, np.uint8)
    if code in ("YUYV", "UYVY"):
        return cv2.merge([luma, chroma] if code == "YUYV" else [chroma, luma])
    assert code in ("YU12", "YV12", "NV12", "NV21")
    return np.vstack([luma, chroma[::2]])


class HandClock:
    def __init__(self):
        self.now = 1000.0

    def __call__(self):
        return self.now


class Webcam:
    def __init__(self, state):
        self.state = Path(state)
        self.opened = []
        self.clock = time.monotonic
        self.api, self.format, self.shaped = cv2.CAP_V4L2, "YUYV", False

    def condition(self):
        return self.state.read_text() if self.state.exists() else "ok"

    def become(self, condition):
        scratch = self.state.with_suffix(".new")
        scratch.write_text(condition)
        scratch.replace(self.state)

    def film(self, picture):
        scratch = self.state.with_suffix(".new.npy")
        np.save(scratch, picture)
        scratch.replace(self.state.with_suffix(".npy"))

    def __call__(self, device, api):
        assert api == self.api
        self.opened.append(_Capture(self, device))
        return self.opened[-1]


class _Capture:
    def __init__(self, webcam, device):
        self.device, self._webcam = device, webcam
        self._open = webcam.condition() != "unplugged"
        self._gone = False
        self.properties = {cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480, cv2.CAP_PROP_FPS: 30}
        self.properties |= {cv2.CAP_PROP_FOURCC: cv2.VideoWriter_fourcc(*webcam.format), cv2.CAP_PROP_CONVERT_RGB: 1}
        self._queue, self._exposed, self._scene = deque(), webcam.clock(), None
        self.reads = 0  # begun

    def isOpened(self):
        return self._open

    def set(self, name, value):
        if name in (cv2.CAP_PROP_FOURCC, cv2.CAP_PROP_CONVERT_RGB):  # its one size and rate do not change
            self.properties[name] = value
        return True

    def get(self, name):
        return float(self.properties.get(name, 0))

    def read(self):
        self.reads += 1
        clock = self._webcam.clock
        while (condition := self._webcam.condition()) != "unplugged" and not self._gone:
            if condition != "stalled" and (self._queue or self._exposed + 1 / 30 <= clock()):
                break
            time.sleep(0.005 if condition == "ok" else 0.05)
        else:
            self._gone = True
            return False, None
        self._scene = self._scene or DemoScene()
        while self._exposed + 1 / 30 <= clock():
            self._exposed += 1 / 30
            if len(self._queue) < BUFFERS:
                self._queue.append(self._exposed)
        stamp = self._queue.popleft()
        self.properties[cv2.CAP_PROP_POS_MSEC] = 1000 * stamp
        grey = self._picture(stamp)
        if self.properties[cv2.CAP_PROP_CONVERT_RGB]:
            return True, cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
        code = self.properties[cv2.CAP_PROP_FOURCC].to_bytes(4, "little").decode()
        raw = _as_the_driver_gives(grey, code)
        return True, raw if self._webcam.shaped else raw.reshape(1, -1)

    def _picture(self, stamp):
        if not (path := self._webcam.state.with_suffix(".npy")).exists():
            return self._scene.frame(stamp)
        picture, first = np.load(path), self.reads * 7919 % 100_000
        assert picture.shape == (480, 640), "a driver gives only the size that it has agreed to"
        return cv2.add(picture, GRAIN[first : first + picture.size].reshape(picture.shape))

    def release(self):
        self._open = False


if __name__ == "__main__":
    from pupiledge.app.cli import main

    cv2.VideoCapture = Webcam(sys.argv[1])
    sys.exit(main(sys.argv[2:]))
