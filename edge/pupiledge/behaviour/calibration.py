"""One person's calibration: where on their screen they look."""

import json
import os
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pupiledge.behaviour.calibration_file import FORMAT, MAX_BYTES, VERSION, carried_over, stored_map, text_of
from pupiledge.behaviour.fitting import fit_map
from pupiledge.behaviour.screen_map import ScreenMap
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records.mirroring import with_true_angles
from pupiledge.records.sample import Sample, Screen
from pupiledge.system.files import replacing

FINEST_GRID = (8, 6)
TILE_SPREADS = 3.0  # a tile this many root mean square errors wide holds seven in eight of the looks at its middle
ASPECTS = (9 / 16, 16 / 9)  # the gaze shows a screen's shape only roughly, and few screens are beyond these
USUAL_ASPECT = 16 / 10  # a screen that seems wider mostly has a pitch that reads short, whose misses must count in full

NEEDS_GAZE = "a calibration needs a bundle that gives gaze, as the shipped one does"


class Grid(NamedTuple):
    """How many tiles across and down the gaze can tell apart."""

    columns: int
    rows: int


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """Make one with `fit` or `load`. It holds no picture."""

    screen_map: ScreenMap
    model: str | None  # the fingerprint, unless the samples were not a tracker's
    rotate: int = 0
    mirrored_source: bool = False
    grid: Grid | None = None  # None only from a file of version 1, as is `error`
    error: float | None = None  # the mean on dots that were left out of the fit, as a share of the screen's width
    _by_model: dict[str | None, ScreenMap] = field(default_factory=dict, init=False)

    @classmethod
    def fit(
        cls,
        samples: Iterable[Sample],
        targets: Iterable[tuple[float, float]],
        *,
        rotate: int = 0,
        mirrored_source: bool = False,
    ) -> Self:
        """Each sample's target is where the person looked, in fractions of the screen from its top left.

        Samples with no valid gaze are left out. Raises PupiledgeError if the rest cannot give a calibration.
        `rotate` and `mirrored_source` say what was done to the camera's frames, so that `track` can insist on the same.
        """
        samples = list(map(with_true_angles, samples))
        if len(models := {sample.model for sample in samples} - {None}) > 1:
            raise UsageError("the samples come from different models; take them all with one")
        screen_map, misses, weights, aspect, _ = fit_map(samples, _checked_targets(targets, len(samples)))
        calibration = cls(screen_map, next(iter(models), None), int(rotate), bool(mirrored_source))
        return calibration.measured(misses, np.clip(aspect, ASPECTS[0], USUAL_ASPECT), weights)

    @cached_property
    def id(self) -> str:
        """Eight letters that name it in records. Digits would not do: a spreadsheet reads 12e34567 as a number."""
        checksum = zlib.crc32(text_of(self.screen_map).encode())
        return "".join("bcdfghjkmnpqrstv"[int(digit, 16)] for digit in f"{checksum:08x}")

    @property
    def eyes(self) -> str:
        """Which of the subject's eyes followed the dots and are used: "left", "right" or "both"."""
        return "left" if not self.screen_map.right else "both" if self.screen_map.left else "right"

    def point(self, sample: Sample) -> Screen | None:
        """In the units of the targets, and perhaps beside the screen. None if no eye that is used has a valid gaze."""
        if (model := sample.model) not in self._by_model:
            self._by_model[model] = carried_over(self.screen_map, self.model, model)
        return self._by_model[model].point(with_true_angles(sample))

    def measured(self, misses: np.ndarray, aspect: float, weights: np.ndarray | None = None) -> Self:
        """With the error and the grid of these misses, which are rows of x and y on a screen of that width by 1."""
        tiles = 1 / (TILE_SPREADS * np.sqrt(np.average(misses**2, 0, weights)) + 1e-6)
        columns, rows = np.clip(tiles, 1, FINEST_GRID).astype(int).tolist()
        error = float(np.average(np.hypot(*(misses / (1, aspect)).T), 0, weights))
        return replace(self, grid=Grid(columns, rows if self.screen_map.row is None else 1), error=error)

    def is_carried_over(self, fingerprint: str | None) -> bool:
        """Whether it was made with another model than that one, with which it is then less exact."""
        return bool(fingerprint and self.model and fingerprint != self.model)

    def check_eye(self, use_eye: str) -> None:
        if {use_eye, self.eyes} == {"left", "right"}:
            raise _made_otherwise(f"the {self.eyes} eye alone", f'use_eye = "{use_eye}"')

    def check_orientation(self, rotate: int, mirrored_source: bool) -> None:
        if rotate != self.rotate:
            raise _made_otherwise(f"another rotation (rotate = {self.rotate})", f"rotate = {rotate}")
        if mirrored_source != self.mirrored_source:
            then, now = (f"mirrored_source = {json.dumps(value)}" for value in (self.mirrored_source, mirrored_source))
            raise _made_otherwise(f"other mirroring ({then})", now)

    def save(self, path: str | os.PathLike[str]) -> None:
        if Path(path).is_dir():
            raise UsageError(f"{Path(path)} is a folder; name a file for the calibration")
        about = {name: getattr(self, name) for name in ("model", "rotate", "mirrored_source", "grid", "error")}
        try:
            with replacing(Path(path)) as scratch:
                scratch.write_text(text_of(self.screen_map, **about))
        except OSError as error:
            raise PupiledgeError(f"{path}: cannot save the calibration: {error.strerror}") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with open(path, "rb") as file:
                stored = json.loads(file.read(MAX_BYTES))
            if stored["format"] != FORMAT:
                raise ValueError
            if stored["version"] > VERSION:
                raise PupiledgeError(f"{path}: this calibration is from a newer pupiledge; update, or calibrate again")
            model, grid, miss = stored["model"], stored["grid"], stored.get("error")
            return cls(
                stored_map(stored),
                model and str(model),
                int(stored["rotate"]),
                bool(stored["mirrored_source"]),
                Grid(*(max(1, min(int(count), most)) for count, most in zip(grid, FINEST_GRID, strict=True)))
                if grid
                else None,
                None if miss is None else float(miss),
            )
        except OSError as error:
            raise PupiledgeError(f"{path}: cannot read the calibration: {error.strerror}") from error
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise PupiledgeError(f"{path}: not a calibration, or a damaged one; calibrate again") from error


def _made_otherwise(then: str, now: str) -> UsageError:
    return UsageError(f"the calibration was made with {then}, and cannot be used with {now}; calibrate again")


def _checked_targets(targets: Iterable[tuple[float, float]], count: int) -> np.ndarray:
    try:
        places = np.array([(x, y) for x, y in targets], float).reshape(-1, 2)
    except (TypeError, ValueError) as error:
        raise UsageError("each target must be two numbers, x and y") from error
    if len(places) != count:
        raise UsageError(f"there are {count} samples and {len(places)} targets; give each sample its target")
    if not (abs(places - 0.5) <= 1.5).all():
        raise UsageError("targets must be fractions of the screen, from 0 to 1, not pixels")
    return places
