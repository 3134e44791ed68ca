"""Choosing how a Pi camera's sensor is read out."""

from math import atan, degrees, radians, tan
from typing import Any, NamedTuple

from pupiledge.sources.base import Size

FULL_VIEW = 0.95  # of the widest view; the OV5647's fast mode leaves out only a thin border
# Degrees across the whole sensor, from Raspberry Pi's specifications. Other modules take a lens of one's own.
LENSES = {"ov5647": 53.5, "imx219": 62.2, "imx708": 66.0, "imx708_wide": 102.0}


class SensorMode(NamedTuple):
    size: Size
    bit_depth: int
    fps: float  # the highest
    area: Size  # how much of the sensor it reads, in the sensor's own pixels


def sensor_setting(size: Size, bit_depth: int) -> dict[str, Any]:
    """A mode as picamera2 takes it."""
    return {"output_size": size, "bit_depth": bit_depth}


def list_modes(camera: Any, size: Size) -> list[SensorMode]:
    """Configure a Picamera2 in each mode, to learn its limits. A camera that is no raw sensor has none.

    Its own `sensor_modes` allocates four raw buffers for each mode, which a Zero 2 W may have no memory for.
    """
    from libcamera import StreamRole
    from picamera2 import SensorFormat

    if "ColorFilterArrangement" not in camera.camera_properties:
        return []
    raw = camera.camera.generate_configuration([StreamRole.Raw])
    formats = raw.at(0).formats
    offered = dict.fromkeys(
        ((each.width, each.height), SensorFormat(str(pixels)).bit_depth)
        for pixels in formats.pixel_formats
        for each in formats.sizes(pixels)
    )
    modes = []
    for mode_size, bit_depth in offered:
        main, sensor = {"format": "YUV420", "size": size}, sensor_setting(mode_size, bit_depth)
        camera.configure(camera.create_video_configuration(main, raw=None, sensor=sensor, buffer_count=1))
        limits = camera.camera_controls
        shortest_us, _, _ = limits["FrameDurationLimits"]
        _, (_, _, width, height), _ = limits["ScalerCrop"]
        modes.append(SensorMode(mode_size, bit_depth, round(1e6 / shortest_us, 2), (width, height)))
    return modes


def view(mode: SensorMode, modes: list[SensorMode], size: Size) -> float:
    """How wide a frame of this shape sees in `mode`, as a share of the most that any mode allows."""
    return _width_kept(mode, size) / max(_width_kept(other, size) for other in modes)


def field_of_view(sensor: str, mode: SensorMode, modes: list[SensorMode], size: Size) -> float | None:
    """In degrees along the frame's longer side, if the module's lens is known."""
    if (whole := LENSES.get(sensor.removesuffix("_noir"))) is None:
        return None
    share = _width_kept(mode, size) * max(size) / size[0] / max(other.area[0] for other in modes)
    return degrees(2 * atan(share * tan(radians(whole) / 2)))


def _width_kept(mode: SensorMode, size: Size) -> float:
    width, height = mode.area
    return min(width, height * size[0] / size[1])


def choose_mode(modes: list[SensorMode], size: Size, fps: float) -> SensorMode:
    """The widest view at this rate, with the fewest pixels that cover `size`.

    Left to itself libcamera goes by size alone, and for 640x480 reads only the middle of most sensors.
    """
    reachable = min(fps, max(mode.fps for mode in modes))

    def cost(mode: SensorMode) -> tuple[float, ...]:
        width, height = mode.size
        enlargement = max(size[0] / width, size[1] / height, 1)
        return -min(view(mode, modes, size), FULL_VIEW), enlargement, width * height, abs(mode.bit_depth - 10)

    return min((mode for mode in modes if mode.fps >= 0.99 * reachable), key=cost)
