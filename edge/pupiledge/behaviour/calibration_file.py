"""A calibration's JSON, and how one that was made with another model is carried over to today's."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from pupiledge.behaviour.screen_map import FEATURES, GAZES, LOOKS, OFFSET, LinearMap, ScreenMap
from pupiledge.behaviour.screen_place import ScreenPlace

FORMAT, VERSION = "pupiledge calibration", 2
MAX_BYTES = 1 << 20
# How the models of 0.2.0 read a gaze, by fingerprint: the gains of yaw and pitch, and their offsets in degrees. Any
# other model is taken to be true to scale. `benchmarks/upgrading.py --readings` measures them.
READINGS = {
    "1998d98c": ((0.93, 0.9), (0.5, 0.4)),
    "9b49ba4f": ((0.97, 0.96), (0.2, -0.6)),
}
TRUE_READING = ((1.0, 1.0), (0.0, 0.0))


def carried_over(screen_map: ScreenMap, made_with: str | None, used_with: str | None) -> ScreenMap:
    """Each model has its own small error for each person, which is lost. The appearance means the same with all."""
    if not (made_with and used_with):
        return screen_map
    (gain, offset), (gain_now, offset_now) = (
        np.array(READINGS.get(key, TRUE_READING)) for key in (made_with, used_with)
    )
    return screen_map.reading(gain / gain_now, offset - offset_now * gain / gain_now)


def text_of(screen_map: ScreenMap, **about: Any) -> str:
    parts = {
        name: part.rows.tolist() if isinstance(part, LinearMap) else part for name, part in screen_map._asdict().items()
    }
    return json.dumps({"format": FORMAT, "version": VERSION, **about, **parts}) + "\n"


def stored_map(stored: dict[str, Any]) -> ScreenMap:
    """Raises ValueError, KeyError or TypeError if it is damaged."""
    if stored["version"] == 1:
        return _migrated(stored["by_gaze"], stored["by_appearance"])

    def linear(name: str) -> LinearMap:
        return LinearMap(_numbers(stored[name], LOOKS.stop, 2))

    right, left = (None if stored[name] is None else linear(name) for name in ("right", "left"))
    place = None
    if stored["place"] is not None:
        camera, *axes = stored["place"]
        place = ScreenPlace.of(_numbers(camera, 2), _numbers(axes, 3, 3))
        np.linalg.inv(place[1:])  # a screen has a width and a height; LinAlgError is a ValueError
    pose = tuple(_numbers(stored["pose"], 6).tolist())
    row = None if stored["row"] is None else float(_numbers(stored["row"]))
    return ScreenMap(linear("plain"), linear("both"), right, left, place, pose, row)


def may_be_replaced(path: Path) -> bool:
    """Whether nothing is there but a calibration, a damaged one or an empty file."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES)
    except FileNotFoundError:
        return True
    except OSError:
        return False
    return not content.strip() or FORMAT.encode() in content.replace(b"\0", b"")[:100]  # an editor may use UTF-16


def _migrated(by_gaze: object, by_appearance: object) -> ScreenMap:
    """Version 1 has an offset, a gain for each axis, and weights for both eyes' features. It knows no seat."""

    def linear(old: np.ndarray, right_share: float) -> LinearMap:
        rows = np.zeros((LOOKS.stop, 2))
        rows[OFFSET], rows[GAZES] = old[0], np.kron([[right_share], [1 - right_share]], np.diag(old[1]))
        rows[LOOKS][: len(old) - 2] = old[2:]
        return LinearMap(rows)

    plain = _numbers(by_gaze, 2, 2)
    both = plain if by_appearance is None else _numbers(by_appearance, 2 + FEATURES, 2)
    return ScreenMap(linear(plain, 0.5), linear(both, 0.5), linear(plain, 1), linear(plain, 0), None)


def _numbers(values: object, *shape: int) -> np.ndarray:
    numbers = np.array(values, float)
    if numbers.shape != shape or not (abs(numbers) < 1e6).all():
        raise ValueError
    return numbers
