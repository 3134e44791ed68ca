"""A USB camera, or on Linux any other V4L2 device, through OpenCV."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pupiledge.sources.base import CameraError, Frame, NoCameraError, Size, Undecoded, longest_gap
from pupiledge.sources.libraries import load_camera_opencv
from pupiledge.sources.pixels import grey_of_jpeg
from pupiledge.system.clock import monotonic
from pupiledge.system.tuples import make

V4L2_DEVICES = Path("/sys/class/video4linux")
USB2_BYTES_PER_S = 24e6  # the most that one isochronous stream carries
MOST_DAMAGED = 5  # frames in a row that are skipped before the camera is reopened
_BYTE = np.dtype(np.uint8)
JPEG_FORMATS = (b"MJPG", b"JPEG")
# Where the first byte of brightness is in each of V4L2's raw formats, and how many bytes on the next one is.
LUMA_LAYOUTS = {b"YUYV": (0, 2), b"UYVY": (1, 2)} | dict.fromkeys((b"YU12", b"YV12", b"NV12", b"NV21", b"GREY"), (0, 1))


class Desktop(NamedTuple):
    backend: str  # OpenCV's
    permission: str  # where the user allows a camera


DESKTOPS = {
    "win32": Desktop("CAP_MSMF", "let desktop apps use the camera in Settings, under Privacy"),
    "darwin": Desktop("CAP_AVFOUNDATION", "let your terminal use the camera in System Settings, under Privacy"),
}


def ask_permission(number: int) -> None:
    """macOS shows its question only if the main thread opens the camera."""
    if sys.platform == "darwin":
        cv2 = load_camera_opencv()
        cv2.VideoCapture(number, cv2.CAP_AVFOUNDATION).release()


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
        if sys.platform in DESKTOPS or not V4L2_DEVICES.is_dir():  # some containers list no devices either
            return self._number
        cameras = usb_cameras()
        if self._other_ports is None and self._number < len(cameras):
            self._other_ports = set(cameras) - {list(cameras)[self._number]}
        for port, node in cameras.items():
            if self._other_ports is not None and port not in self._other_ports:
                return node
        raise NoCameraError(f"usb:{self._number}: no such USB camera ({len(cameras)} found)")


def _why_not(name: str, device: str | int) -> CameraError:
    if desktop := DESKTOPS.get(sys.platform):
        return CameraError(f"{name}: no such camera, or it is in use or not allowed: {desktop.permission}")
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
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self.name, self._clock = name, clock
        self._cv2 = cv2 = load_camera_opencv()
        desktop = DESKTOPS.get(sys.platform)
        self._capture = capture = cv2.VideoCapture(device, getattr(cv2, desktop.backend if desktop else "CAP_V4L2"))
        if not capture.isOpened():
            capture.release()
            raise _why_not(name, device)
        if not desktop and 2 * size[0] * size[1] * fps > USB2_BYTES_PER_S:  # it prefers raw frames, however slow
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter_fourcc(*"MJPG"))
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
        capture.set(cv2.CAP_PROP_FPS, fps)
        width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        granted = capture.get(cv2.CAP_PROP_FPS)
        self.fps = granted if granted > 0 else fps
        if (width, height) != size or abs(self.fps - fps) > 0.5:
            warn(f"{name}: frames are {width:g}x{height:g} at {self.fps:g} fps, not {size[0]}x{size[1]} at {fps:g}")
        self._shape = int(height), int(width)
        # Only V4L2 says reliably what its unconverted frames are.
        code = b"" if desktop else (int(capture.get(cv2.CAP_PROP_FOURCC)) & 0xFFFFFFFF).to_bytes(4, "little")
        is_raw = (code in JPEG_FORMATS or code in LUMA_LAYOUTS) and capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        self._format = code if is_raw else None

    def grab(self) -> Frame | Undecoded:
        """A frame damaged on the cable can fail to come, which looks the same as an unplug."""
        asked, damaged = self._clock(), 0
        while not damaged or (damaged <= MOST_DAMAGED and self._clock() - asked <= longest_gap(self.fps)):
            try:
                got, picture = self._capture.read()
                if got and (frame := self._frame_of(picture)):
                    return frame
            except self._cv2.error:
                pass
            damaged += 1
        raise CameraError(f"{self.name}: no frame came; the camera is unplugged, stalled or in use")

    def _frame_of(self, picture: np.ndarray) -> Frame | Undecoded | None:
        now = self._clock()
        stamp = self._capture.get(self._cv2.CAP_PROP_POS_MSEC) / 1e3  # most V4L2 drivers stamp on the same clock
        t = stamp if 0 <= now - stamp < 1 else now
        if self._format is None:
            to_grey = partial(self._cv2.cvtColor, picture, self._cv2.COLOR_BGR2GRAY)
            return Frame(picture, t) if picture.ndim == 2 else Undecoded(to_grey, t, picture)
        # OpenCV 4.6 gives the bytes the picture's shape, and later versions one row.
        if self._format in JPEG_FORMATS:
            data = picture.reshape(-1)
            return Undecoded(partial(grey_of_jpeg, data), t, data)
        (first, step), (height, width) = LUMA_LAYOUTS[self._format], self._shape
        if picture.nbytes < step * height * width:
            return None
        grey = np.ndarray(self._shape, _BYTE, picture, first, (step * width, step))
        return make(Frame, (grey, t, None, None, False))

    def close(self) -> None:
        self._capture.release()
