"""Finding out why no eyes are seen, by trying the picture turned and enlarged. It runs beside the frame loop."""

import threading
import time
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pupiledge.model.parts import Model
from pupiledge.tracker import Tracker
from pupiledge.vision.orientation import Orientation

REST_S = 1.0  # between two trials
FRESH_S = 3.0  # how long what a trial found is believed
LARGEST_ENLARGED = 2048  # pixels along the longer side
SMALLEST_FOUND = 34  # pixels between the eyes; the tracker finds any larger face by itself


class Found(NamedTuple):
    turn: int  # degrees clockwise that show a face; 0 if enlarging does


def _eye_distance(tracker: Tracker, picture: np.ndarray) -> float:
    """0 unless both eyes are valid."""
    sample = tracker.locate(picture)
    right, left = sample.right, sample.left
    return abs(complex(left.x - right.x, left.y - right.y)) if right and left and right.valid and left.valid else 0


def _try(tracker: Tracker, picture: np.ndarray, enlarge: bool) -> Found | None:
    size, turn = max((_eye_distance(tracker, Orientation(turn).upright(picture)), turn) for turn in (90, 180, 270))
    if size:
        return None if _eye_distance(tracker, picture) else Found(turn)
    if enlarge and max(picture.shape) <= LARGEST_ENLARGED:
        return Found(0) if 0 < _eye_distance(tracker, picture.repeat(2, 0).repeat(2, 1)) < 2 * SMALLEST_FOUND else None
    return None


class Trials:
    def __init__(self, model: Callable[[], Model]) -> None:
        self._model, self._tracker_of = model, lru_cache(1)(Tracker)
        self._due = self._stale_at = 0.0
        self._last: tuple[Orientation, Found | None] | None = None

    def found(self, upright: np.ndarray, orientation: Orientation, *, enlarge: bool) -> Found | None:
        """What the latest trial found. Starts another on this picture if one is due."""
        now = time.monotonic()
        if now >= self._due:
            self._due, work = float("inf"), (upright.copy(), orientation, enlarge)
            threading.Thread(target=self._run, args=work, name="pupiledge trials", daemon=True).start()
        last = self._last
        return last[1] if last and last[0] == orientation and now < self._stale_at else None

    def _run(self, picture: np.ndarray, orientation: Orientation, enlarge: bool) -> None:
        started = time.monotonic()
        self._last = orientation, _try(self._tracker_of(self._model()), picture, enlarge)
        now = time.monotonic()
        self._due = now + max(REST_S, 3 * (now - started))  # a slow board keeps most of its time for tracking
        self._stale_at = self._due + FRESH_S
