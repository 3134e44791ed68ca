"""A Raspberry Pi camera module, through picamera2."""

import atexit
import contextlib
import functools
import gc
import os
from collections.abc import Callable, Iterator
from typing import Any

from pupiledge.errors import UsageError
from pupiledge.sources.base import WEDGED_S, CameraError, Frame, NoCameraError, Size, longest_gap, settling_time
from pupiledge.sources.exposure import Compensation
from pupiledge.sources.hanging import exit_if_python_hangs
from pupiledge.sources.libraries import import_picamera2
from pupiledge.sources.sensor_modes import FULL_VIEW, choose_mode, field_of_view, list_modes, sensor_setting, view

FIRST_FRAME_S = 4.0
FLICKER_PERIOD_US = 10_000  # of lamps on 50 Hz mains
Y_FIRST_FORMATS = ("YUV420", "YVU420", "NV12", "NV21")
_AF_MANUAL, _AF_CONTINUOUS = 0, 2
_EXPOSURE_SHORT = 1
_FLICKER_MANUAL = 1
_DENOISE_OFF = 0


@functools.cache
def _tidy(picamera2_class: type) -> Any:
    class TidyPicamera2(picamera2_class):
        """A failed Picamera2 leaves a pipe open, so retrying a busy camera would run out of descriptors."""

        def __init__(self, number: int) -> None:
            try:
                # Unless it is given the user's tuning file it deletes this variable, which a reopening needs.
                super().__init__(number, tuning=os.environ.get("LIBCAMERA_RPI_TUNING_FILE"))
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
        self.fps = fps
        self.fov: float | None = None
        self._compensation = Compensation()
        with self._calling_libcamera():
            listed = self._picamera2.Picamera2.global_camera_info()
            modules = [camera for camera in listed if "/usb" not in camera["Id"]]  # USB cameras come last
            if number >= len(modules):
                raise NoCameraError(
                    f"{self.name}: no such Pi camera ({len(modules)} found); check the cable with "
                    "rpicam-hello --list-cameras, and that this user is in the group video"
                )
            self._camera = _tidy(self._picamera2.Picamera2)(number)
            try:
                self._start(size, focus, warn)
            except BaseException:
                self._camera.close()
                raise
        self._timeout = FIRST_FRAME_S + settling_time(self.fps)

    @contextlib.contextmanager
    def _calling_libcamera(self) -> Iterator[None]:
        try:
            with exit_if_python_hangs(WEDGED_S):
                yield
        except (RuntimeError, OSError, IndexError) as error:
            raise CameraError(f"{self.name}: {_explain(error)}") from error

    def _choose_sensor_mode(self, size: Size, warn: Callable[[str], None]) -> dict[str, Any]:
        modes = list_modes(self._camera, size)
        if not modes:
            return {}
        mode = choose_mode(modes, size, self.fps)
        if mode.fps < 0.99 * self.fps:
            warn(f"{self.name}: the sensor reaches only {mode.fps:g} fps")
        self.fps = min(self.fps, mode.fps)
        self.fov = field_of_view(self._camera.camera_properties["Model"], mode, modes, size)
        if (share := view(mode, modes, size)) < FULL_VIEW:
            warn(f"{self.name}: at {self.fps:g} fps the picture is cropped to {share:.0%} of its full width")
        return sensor_setting(mode.size, mode.bit_depth)

    def _controls(self, focus: float | None) -> dict[str, Any]:
        listed = self._camera.camera_controls
        controls: dict[str, Any] = {
            "FrameDurationLimits": (round(1e6 / self.fps),) * 2,
            "AfMode": _AF_CONTINUOUS if focus is None else _AF_MANUAL,
            # The short ladder raises the gain early, and the shutter is then rounded down to whole flicker periods.
            # A fixed shutter would be too long in the sun and too short in a dim room.
            "AeExposureMode": _EXPOSURE_SHORT,
            "AeFlickerMode": _FLICKER_MANUAL,
            "AeFlickerPeriod": FLICKER_PERIOD_US,
        }
        if focus is not None and "LensPosition" in listed:
            farthest, nearest, _ = listed["LensPosition"]
            controls["LensPosition"] = min(max(1 / focus, farthest), nearest)  # dioptres
        if self._picamera2.get_platform() == self._picamera2.Platform.PISP:
            controls["NoiseReductionMode"] = _DENOISE_OFF  # on a Pi 5 every other mode blends in earlier frames
        return {name: value for name, value in controls.items() if name in listed}  # any other is an error

    def _start(self, size: Size, focus: float | None, warn: Callable[[str], None]) -> None:
        from libcamera import ColorSpace

        camera = self._camera
        sensor = self._choose_sensor_mode(size, warn)
        camera.configure(
            camera.create_video_configuration(
                main={"format": "YUV420", "size": size},
                raw=None,
                sensor=sensor,
                colour_space=ColorSpace.Sycc(),  # Y from 0 to 255, as in the training pictures
                controls=self._controls(focus),
            )
        )
        stream = camera.camera_configuration()["main"]
        if stream["format"] not in Y_FIRST_FORMATS:
            raise UsageError(f"{self.name} gives {stream['format']}, not YUV420; try it by its /dev path")
        (self._width, self._height), self._stride = stream["size"], stream["stride"]
        if (self._width, self._height) != size:
            warn(f"{self.name}: frames are {self._width}x{self._height}, not {size[0]}x{size[1]}")
        self._can_compensate = "ExposureValue" in camera.camera_controls
        camera.start()

    def _meter(self, brightness: float | None) -> None:
        # Sent even if unchanged: picamera2 can lose a control that is set while another thread recycles a buffer.
        self._camera.set_controls({"ExposureValue": self._compensation.update(brightness)})

    def grab(self) -> Frame:
        try:
            with contextlib.ExitStack() as borrowed:
                request = self._camera.capture_request(wait=self._timeout)
                borrowed.callback(request.release)
                t = request.get_metadata()["SensorTimestamp"] / 1e9
                mapped = self._picamera2.MappedArray(request, "main", reshape=False, write=False)
                planes = borrowed.enter_context(mapped).array
                self._timeout = 1.0 + longest_gap(self.fps)
                # Rows keep their padding, and the colour planes follow the last one.
                grey = planes[: self._height * self._stride].reshape(self._height, self._stride)[:, : self._width]
                meter = self._meter if self._can_compensate else None
                return Frame(grey, t, _forgiving(borrowed.pop_all().close), meter)
        except TimeoutError as error:
            raise CameraError(f"{self.name}: the capture timed out; check the ribbon cable") from error
        except (RuntimeError, OSError) as error:
            raise CameraError(f"{self.name}: {_explain(error)}") from error

    def close(self) -> None:
        with self._calling_libcamera():
            self._camera.cancel_all_and_flush()  # a capture that timed out is still queued, and close waits behind it
            self._camera.close()
            # A closed Picamera2 keeps three descriptors in reference cycles, which add up over many reopenings.
            del self._camera
            gc.collect()


def _forgiving(release: Callable[[], None]) -> Callable[[], None]:
    """A camera that libcamera has stopped refuses its buffers. The next capture times out and reports that."""

    def attempt() -> None:
        with contextlib.suppress(RuntimeError, OSError):
            release()

    return attempt
