"""`track --save-frames`: a fixed number of frames, as unlike each other as the run allows."""

import logging
import math
import os
import time
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.loop import View
from pupiledge.records.sample import Eye
from pupiledge.system.extras import require_pillow
from pupiledge.system.pictures import write_picture

log = logging.getLogger(__name__)

SHARP_SPEED = 2.0  # eye distances a second; a faster head is blurred
OPEN_ENOUGH = 0.5
SAME = 0.02  # frames closer than this are one picture
WORTH_REPLACING = 1.25  # asking for a clear gain keeps writes rare once the set is good


def _features(grey: np.ndarray, left: Eye, right: Eye) -> np.ndarray:
    """Gaze, lids, place, distance, roll and light, each divided by a change that makes a new training example."""
    distance = max(math.dist(left[:2], right[:2]), 1.0)
    gaze_and_lids = [(a + b) / 2 / step for a, b, step in zip(left[2:5], right[2:5], (0.04, 0.03, 0.2), strict=True)]
    return np.array(
        [
            *gaze_and_lids,
            (left.x + right.x) / 2 / distance / 0.5,
            (left.y + right.y) / 2 / distance / 0.5,
            math.log(distance) / 0.15,
            math.atan2(left.y - right.y, left.x - right.x) / 0.1,
            float(grey[::16, ::16].mean()) / 20,
        ]
    )


class FrameSaver:
    """The first `count` clean frames are saved. After that, a new kind of frame replaces one of the closest pair.

    Only files of this run are ever removed.
    """

    def __init__(self, folder: Path, count: int) -> None:
        require_pillow("--save-frames")
        self.failed = False
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PupiledgeError(f"no permission to write in {folder}")
        self._folder, self._count = folder, count
        self._prefix = time.strftime("%Y-%m-%d_%H%M%S")
        self._paths: list[Path] = []
        self._kept = np.zeros((count, 8))
        self._gaps = np.full((count, count), np.inf, np.float32)  # between each two kept frames
        self._closest = 0, 0
        self._previous: tuple[float, Eye, Eye] | None = None

    def _is_clean(self, view: View, left: Eye, right: Eye) -> bool:
        """A doubtful fit of an open eye counts as clean: those are the frames that are most worth labelling."""
        previous, self._previous = self._previous, (view.record.t, left, right)
        height, width = view.shown.shape
        for eye in (left, right):
            if not (0 <= eye.x < width and 0 <= eye.y < height and (eye.valid or eye.openness >= OPEN_ENOUGH)):
                return False
        if previous is None:
            return True
        moved = max(math.dist(left[:2], previous[1][:2]), math.dist(right[:2], previous[2][:2]))
        return moved <= 2 + SHARP_SPEED * math.dist(left[:2], right[:2]) * (view.record.t - previous[0])

    def show(self, view: View) -> None:
        left, right = view.record.sample.left, view.record.sample.right
        if self.failed or left is None or right is None or not self._is_clean(view, left, right):
            return
        features = _features(view.shown, *((left, right) if left.x > right.x else (right, left)))
        slot = len(self._paths)
        gaps = np.linalg.norm(self._kept[:slot] - features, axis=1)
        nearest = gaps.min(initial=np.inf)
        if nearest < SAME:
            return
        if slot == self._count:
            if nearest < WORTH_REPLACING * self._gaps[self._closest]:
                return
            slot = self._closest[1]
        try:
            self._store(view, slot)
        except (PupiledgeError, OSError) as error:
            log.error("%s; no more frames are saved", error)
            self.failed = True
            return
        self._kept[slot] = features
        self._gaps[slot, : len(gaps)] = self._gaps[: len(gaps), slot] = gaps
        self._gaps[slot, slot] = np.inf
        if len(self._paths) == self._count:
            self._closest = divmod(int(self._gaps.argmin()), self._count)

    def _store(self, view: View, slot: int) -> None:
        name = f"{self._prefix}_{view.record.seq:06d}"
        while (path := self._folder / f"{name}.png").exists():  # a Pi can start twice at the same time of day
            name += "b"
        write_picture(path, view.upright)
        if slot < len(self._paths):
            self._paths[slot].unlink(missing_ok=True)
            self._paths[slot] = path
            return
        self._paths.append(path)
        if len(self._paths) == self._count:
            log.info("%s has its %d frames; keep moving to vary them, then stop with Ctrl-C", self._folder, self._count)

    def close(self) -> None:
        log.info("kept %d of %d frames in %s", len(self._paths), self._count, self._folder)
