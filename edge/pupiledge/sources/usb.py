"""A USB camera, or any other V4L2 device, through OpenCV."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from pupiledge.sources.base import CameraError, Frame, NoCameraError, Size, longest_gap
from pupiledge.system.opencv import require_opencv, to_grey

V4L2_DEVICES = Path("/sys/class/video4linux")
USB2_BYTES_PER_S = 24e6  # the most that one isochronous stream carries
MOST_DAMAGED = 5  # frames in a row that are skipped before the camera is reopened


def usb_cameras() -> dict[str, str]:
    """The device node of each USB camera, by the port that it is plugged into.

    A Pi has a dozen other video nodes, and each camera has a second one, for metadata.
    """
    cameras = {}
    for node in sorted(V4L2_DEVICES.glob("video*"), key=lambda node: (len(node.name), node.name)):
        try:
            port = os.path.realpath(node / "device")
            if "/usb" in port and (node / "index").read_text().strip() == "0":
                cameras[port] = f"/dev/{node.name}"
        except OSError:  # unplugged just now
            continue
    return cameras


class UsbFinder:
    """Finds `usb:N`, and the same camera again when a replug has changed its node or its place in the list."""

    def __init__(self, number: int) -> None:
        self._number = number
        self._other_ports: set[str] | None = None

    def device(self) -> str | int:
        if not V4L2_DEVICES.is_dir():  # as in some containers: nothing to go by but OpenCV's own numbering
            return self._number
        cameras = usb_cameras()
        if self._other_ports is None and self._number < len(cameras):
            self._other_ports = set(cameras) - {list(cameras)[self._number]}
        for port, node in cameras.items():
            if self._other_ports is not None and port not in self._other_ports:
                return node
        raise NoCameraError(f"usb:{self._number}: no such USB camera ({len(cameras)} found)")


def _why_not(name: str, device: str | int) -> CameraError:
    node = device if isinstance(device, str) else f"/dev/video{device}"
    if not os.path.exists(node):
        return NoCameraError(f"{name}: no such camera")
    if not os.access(node, os.R_OK | os.W_OK):
        return CameraError(f"{name}: no permission to use {node}: add this user to the group video")
    return CameraError(f"{name}: another program is using the camera, or the device is not one")


class UsbCamera:
    """`warn` is told what differs from the request."""

    fov: float | None = None

    def __init__(
        self,
        name: str,
        device: str | int,
        size: Size,
        fps: float,
        warn: Callable[[str], None],
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        os.environ.setdefault("OPENCV_VIDEOIO_V4L_SELECT_TIMEOUT", "4")  # seconds that a stalled read blocks
        self.name, self._clock = name, clock
        self._cv2 = cv2 = require_opencv("a USB camera")
        self._capture = capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
        if not capture.isOpened():
            capture.release()
            raise _why_not(name, device)
        if 2 * size[0] * size[1] * fps > USB2_BYTES_PER_S:  # OpenCV prefers raw frames, even at a few a second
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter_fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        capture.set(cv2.CAP_PROP_FPS, fps)
        width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        granted = capture.get(cv2.CAP_PROP_FPS)
        self.fps = granted if granted > 0 else fps
        if (width, height) != size or abs(self.fps - fps) > 0.5:
            warn(f"{name}: frames are {width:g}x{height:g} at {self.fps:g} fps, not {size[0]}x{size[1]} at {fps:g}")

    def _read(self) -> np.ndarray:
        """A frame damaged on the cable fails to decode, which looks the same as an unplug."""
        deadline = self._clock() + longest_gap(self.fps)
        for _ in range(MOST_DAMAGED + 1):
            with suppress(self._cv2.error):
                got, picture = self._capture.read()
                if got:
                    return picture
            if self._clock() > deadline:
                break
        raise CameraError(f"{self.name}: no frame came; the camera is unplugged, stalled or in use")

    def grab(self) -> Frame:
        picture = self._read()
        now = self._clock()
        stamp = self._capture.get(self._cv2.CAP_PROP_POS_MSEC) / 1e3  # most drivers stamp on the same clock
        return Frame(to_grey(picture), stamp if 0 <= now - stamp < 1 else now)

    def close(self) -> None:
        self._capture.release()
