"""A Raspberry Pi camera module, through picamera2."""

import atexit
import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

from pupiledge.errors import UsageError
from pupiledge.sources.base import CameraError, Frame, NoCameraError, Size, longest_gap
from pupiledge.sources.libraries import import_picamera2

FIRST_FRAME_S = 4.0
FULL_VIEW = 0.95  # of the widest mode; the OV5647's fast mode leaves out only a thin border
_AF_MANUAL, _AF_CONTINUOUS = 0, 2

SensorMode = dict[str, Any]


def _view(mode: SensorMode, modes: list[SensorMode]) -> float:
    """The share of the sensor's width that a mode reads."""
    return mode["crop_limits"][2] / max(other["crop_limits"][2] for other in modes)


def choose_mode(modes: list[SensorMode], size: Size, fps: float) -> SensorMode:
    """The widest view at this rate, with the fewest pixels that cover `size`.

    Left to itself libcamera goes by size alone, and for 640x480 reads only the middle of most sensors.
    """
    reachable = min(fps, max(mode["fps"] for mode in modes))

    def cost(mode: SensorMode) -> tuple[float, ...]:
        width, height = mode["size"]
        enlargement = max(size[0] / width, size[1] / height, 1)
        return -min(_view(mode, modes), FULL_VIEW), enlargement, width * height, abs(mode["bit_depth"] - 10)

    return min((mode for mode in modes if mode["fps"] >= 0.99 * reachable), key=cost)


@functools.cache
def _tidy(picamera2_class: type) -> Any:
    class TidyPicamera2(picamera2_class):
        """A failed Picamera2 leaves a pipe open, so retrying a busy camera would run out of descriptors."""

        def __init__(self, number: int) -> None:
            try:
                super().__init__(number)
            except Exception:
                with contextlib.suppress(Exception):  # it is only half made
                    self.close()
                if hasattr(self, "notifymeread") and not self.notifymeread.closed:
                    self.notifymeread.close()
                    os.close(self.notifyme_w)
                raise
            atexit.unregister(self.close)  # it would hold up the exit for ever behind a stalled capture

    return TidyPicamera2


def _explain(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    if "acquire" in str(error) or "busy" in str(error):
        return "another program is using the camera"
    if isinstance(error, PermissionError):
        return f"{error}: add this user to the group video"
    return str(error) or type(error).__name__


class PiCamera:
    """`focus` is in metres, or None for continuous autofocus. `warn` is told what differs from the request."""

    def __init__(self, number: int, size: Size, fps: float, focus: float | None, warn: Callable[[str], None]) -> None:
        self.name = f"picam:{number}"
        self._picamera2 = import_picamera2()
        try:
            listed = self._picamera2.Picamera2.global_camera_info()
            modules = [camera for camera in listed if "/usb" not in camera["Id"]]  # USB cameras come last
            if number >= len(modules):
                raise NoCameraError(
                    f"{self.name}: no such Pi camera ({len(modules)} found); check the cable with "
                    "rpicam-hello --list-cameras, and that this user is in the group video"
                )
            self._camera = _tidy(self._picamera2.Picamera2)(number)
            try:
                self._start(size, fps, focus, warn)
            except BaseException:
                self.close()
                raise
        except (RuntimeError, OSError, IndexError) as error:
            raise CameraError(f"{self.name}: {_explain(error)}") from error
        self._timeout = FIRST_FRAME_S

    def _start(self, size: Size, fps: float, focus: float | None, warn: Callable[[str], None]) -> None:
        from libcamera import ColorSpace

        camera = self._camera
        modes = [mode for mode in camera.sensor_modes if "size" in mode]  # reading this reconfigures the camera
        if not modes:
            raise UsageError(f"{self.name} is not a raw sensor; try it as usb:N or by its /dev path")
        mode = choose_mode(modes, size, fps)
        self.fps = min(fps, mode["fps"])
        if self.fps < 0.99 * fps:
            warn(f"{self.name}: the sensor reaches only {self.fps:g} fps")
        if (view := _view(mode, modes)) < FULL_VIEW:
            warn(f"{self.name}: at {self.fps:g} fps the picture is cropped to {view:.0%} of the sensor's width")

        controls: dict[str, Any] = {"FrameDurationLimits": (round(1e6 / self.fps),) * 2}
        if "AfMode" in camera.camera_controls:  # setting a control that the camera lacks is an error
            controls["AfMode"] = _AF_CONTINUOUS if focus is None else _AF_MANUAL
        if focus is not None and "LensPosition" in camera.camera_controls:
            farthest, nearest, _ = camera.camera_controls["LensPosition"]
            controls["LensPosition"] = min(max(1 / focus, farthest), nearest)  # dioptres
        camera.configure(
            camera.create_video_configuration(
                main={"format": "YUV420", "size": size},
                sensor={"output_size": mode["size"], "bit_depth": mode["bit_depth"]},
                colour_space=ColorSpace.Sycc(),  # Y from 0 to 255, as in the training pictures
                controls=controls,
            )
        )
        stream = camera.camera_configuration()["main"]
        if stream["format"] != "YUV420":
            raise UsageError(f"{self.name} gives {stream['format']}, not YUV420")
        self._width, self._height = stream["size"]
        if (self._width, self._height) != size:
            warn(f"{self.name}: frames are {self._width}x{self._height}, not {size[0]}x{size[1]}")
        camera.start()

    def grab(self) -> Frame:
        try:
            with contextlib.ExitStack() as borrowed:
                request = self._camera.capture_request(wait=self._timeout)
                borrowed.callback(request.release)
                t = request.get_metadata()["SensorTimestamp"] / 1e9
                planes = borrowed.enter_context(self._picamera2.MappedArray(request, "main", write=False)).array
                self._timeout = 1.0 + longest_gap(self.fps)
                # Rows keep their padding, and the colour planes follow the last one.
                return Frame(planes[: self._height, : self._width], t, _forgiving(borrowed.pop_all().close))
        except TimeoutError as error:
            raise CameraError(f"{self.name}: the capture timed out; check the ribbon cable") from error
        except (RuntimeError, OSError) as error:
            raise CameraError(f"{self.name}: {_explain(error)}") from error

    def close(self) -> None:
        try:
            self._camera.cancel_all_and_flush()  # a capture that timed out is still queued, and close waits behind it
            self._camera.close()
        except (RuntimeError, OSError) as error:
            raise CameraError(f"{self.name}: {_explain(error)}") from error


def _forgiving(release: Callable[[], None]) -> Callable[[], None]:
    """A camera that libcamera has stopped refuses its buffers. The next capture times out and reports that."""

    def attempt() -> None:
        with contextlib.suppress(RuntimeError, OSError):
            release()

    return attempt
