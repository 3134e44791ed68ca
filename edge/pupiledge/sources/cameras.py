"""Opening the camera that a SOURCE names, or the best one attached, again and again."""

import functools
import logging
import sys
from collections.abc import Callable
from importlib import import_module

from pupiledge.errors import PupiledgeError
from pupiledge.sources.base import CAMERA_FPS, CAMERA_SIZE, Camera, CameraError, NoCameraError, SourceSpec
from pupiledge.sources.live import LiveSource
from pupiledge.sources.picam import PiCamera
from pupiledge.sources.usb import UsbCamera, UsbFinder, ask_permission
from pupiledge.system.systemd import service_holds_camera

log = logging.getLogger(__name__)

_LABELS = {"picam": "Pi camera", "usb": "USB camera"}


class CameraOpener:
    """Each call opens the camera anew. Once `auto` has found one, it keeps to that one."""

    def __init__(self, spec: SourceSpec) -> None:
        self._spec = spec
        self._size, self._fps = spec.size or CAMERA_SIZE, spec.fps or CAMERA_FPS
        self._kind = spec.kind
        self._usb = UsbFinder(spec.number)
        self._warn_once = functools.cache(lambda message: log.warning("%s", message))
        self._opened_before = False

    def __call__(self) -> Camera:
        try:
            camera = self._choose() if self._kind == "auto" else self._open(self._kind)
        except CameraError as error:
            may_be_held = sys.platform == "linux" and not (self._opened_before or self._spec.address)
            if isinstance(error, NoCameraError) or not (may_be_held and service_holds_camera()):
                raise
            cure = "stop it first with sudo systemctl stop pupiledge"
            raise CameraError(f"pupiledge.service holds the camera: {cure} ({error})") from error
        self._opened_before = True
        return camera

    @functools.cached_property
    def _connect(self) -> Callable[[], Camera]:
        protocol = import_module(f"pupiledge.sources.network.{'rtsp' if self._kind == 'rtsp' else 'mjpeg'}")
        return protocol.connector(self._spec.address, self._spec.size, self._fps, self._warn_once)

    def _open(self, kind: str) -> Camera:
        spec = self._spec
        if spec.address:
            return self._connect()
        if kind == "picam":
            return PiCamera(spec.number, self._size, self._fps, spec.focus, self._warn_once)
        name, device = (f"usb:{spec.number}", self._usb.device()) if kind == "usb" else (spec.path, spec.path)
        return UsbCamera(name, device, self._size, self._fps, self._warn_once)

    def _choose(self) -> Camera:
        problems: list[PupiledgeError] = []
        kinds = ("picam", "usb") if sys.platform == "linux" else ("usb",)
        for kind in kinds:
            try:
                camera = self._open(kind)
            except PupiledgeError as error:
                problems.append(error)
                continue
            for problem in problems:
                if not isinstance(problem.__cause__, ImportError | None):  # more than that there is no Pi camera
                    log.warning("%s", problem)
            log.info("using %s", camera.name)
            self._kind = kind
            return camera
        attached = any(type(problem) is CameraError for problem in problems)
        raise (CameraError if attached else NoCameraError)(
            f"no camera {'could be opened' if attached else 'was found'}; "
            "to try the tracker without one, run pupiledge track demo. "
            + ". ".join(f"{_LABELS[kind]}: {problem}" for kind, problem in zip(kinds, problems, strict=True))
        )


def open_camera(spec: SourceSpec, patient: bool) -> LiveSource:
    if spec.kind in ("auto", "usb"):
        ask_permission(spec.number)
    return LiveSource(spec.path or spec.kind, CameraOpener(spec), spec.fps or CAMERA_FPS, patient=patient)
