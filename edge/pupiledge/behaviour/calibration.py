"""One person's calibration: where on their screen they look."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from pupiledge.behaviour.screen_map import ScreenMap, fit_map
from pupiledge.engine.kernels.following import LOOK_PATCHES
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.model.parts import feature_count
from pupiledge.records.sample import Appearance, Sample, Screen
from pupiledge.system.files import replacing

FORMAT, VERSION = "pupiledge calibration", 1
MAX_BYTES = 1 << 20
FEATURES = 2 * feature_count(LOOK_PATCHES)
FINEST_GRID = (8, 6)
FEWEST_TARGETS = 3
FEWEST_TARGETS_FOR_APPEARANCE = 5
LEAST_TARGET_SPAN = 0.2  # of the screen, each way
LEAST_GAZE_SPAN = 2.0  # degrees between the looks at a screen's two edges

NEEDS_GAZE = "a calibration needs a bundle that gives gaze, as the shipped one does"


class Grid(NamedTuple):
    """How many tiles across and down the gaze can tell apart."""

    columns: int
    rows: int


@dataclass(frozen=True, eq=False, repr=False)
class Calibration:
    """Make one with `fit` or `load`. It holds no picture."""

    by_gaze: ScreenMap
    by_appearance: ScreenMap | None
    model: str | None  # the fingerprint, unless the samples were not a tracker's
    rotate: int = 0
    mirrored_source: bool = False
    grid: Grid | None = None  # if it has been checked on other dots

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
        samples = list(samples)
        if len(models := {sample.model for sample in samples} - {None}) > 1:
            raise UsageError("the samples come from different models; take them all with one")
        places = _checked_targets(targets, len(samples))
        gazes = [sample.gaze[:2] if sample.gaze and sample.gaze.valid else (np.nan, np.nan) for sample in samples]
        angles = np.array(gazes, float).reshape(-1, 2)
        usable = np.flatnonzero(np.isfinite(angles).all(axis=1)).tolist()
        if lack := _too_few(places[usable], FEWEST_TARGETS):
            raise PupiledgeError(f"{len(usable)} of {len(samples)} samples have a valid gaze, and {lack}")
        spans = [np.polyfit(places[usable, axis], angles[usable, axis], 1)[0] for axis in (0, 1)]
        if min(map(abs, spans)) < LEAST_GAZE_SPAN:
            raise PupiledgeError("the gaze hardly moves between the targets; did the person look at each of them?")
        by_gaze, by_appearance = fit_map(angles[usable], np.empty((len(usable), 0)), places[usable]), None
        seen = {index: _looks(appearance).mean(0) for index in usable if (appearance := samples[index].appearance)}
        if not _too_few(places[[*seen]], FEWEST_TARGETS_FOR_APPEARANCE):
            by_appearance = fit_map(angles[[*seen]], np.array([*seen.values()]), places[[*seen]])
        return cls(by_gaze, by_appearance, next(iter(models), None), int(rotate), bool(mirrored_source))

    def point(self, sample: Sample) -> Screen | None:
        """In the units of the targets, and perhaps beside the screen. None if the gaze is not valid."""
        gaze, appearance = sample.gaze, sample.appearance
        if not (gaze and gaze.valid):
            return None
        if sample.model != self.model:
            self.check_model(sample.model)
        if self.by_appearance and appearance and all(own.valid for own in sample.gazes):
            return self.by_appearance.point(gaze, _looks(appearance))
        return self.by_gaze.point(gaze)

    def shifted(self, shift: np.ndarray) -> Self:
        """With x and y added to every point."""
        by_gaze, by_appearance = (m and m._replace(offset=m.offset + shift) for m in (self.by_gaze, self.by_appearance))
        return replace(self, by_gaze=by_gaze or self.by_gaze, by_appearance=by_appearance)

    def check_model(self, fingerprint: str | None) -> None:
        if fingerprint and self.model and fingerprint != self.model:
            raise _made_otherwise(f"another model ({self.model})", f"this one ({fingerprint})")

    def check_orientation(self, rotate: int, mirrored_source: bool) -> None:
        if rotate != self.rotate:
            raise _made_otherwise(f"another rotation (rotate = {self.rotate})", f"rotate = {rotate}")
        if mirrored_source != self.mirrored_source:
            then, now = (f"mirrored_source = {json.dumps(value)}" for value in (self.mirrored_source, mirrored_source))
            raise _made_otherwise(f"other mirroring ({then})", now)

    def save(self, path: str | os.PathLike[str]) -> None:
        stored = {
            name: np.vstack(value).tolist() if isinstance(value, ScreenMap) else value
            for name, value in vars(self).items()
        }
        if Path(path).is_dir():
            raise UsageError(f"{Path(path)} is a folder; name a file for the calibration")
        try:
            with replacing(Path(path)) as scratch:
                scratch.write_text(json.dumps({"format": FORMAT, "version": VERSION, **stored}) + "\n")
        except OSError as error:
            raise PupiledgeError(f"{path}: cannot save the calibration: {error.strerror}") from error

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        try:
            with open(path, "rb") as file:
                stored = json.loads(file.read(MAX_BYTES))
            if stored["format"] != FORMAT:
                raise ValueError
            if stored["version"] != VERSION:
                raise PupiledgeError(f"{path}: this calibration is from a newer pupiledge; update, or calibrate again")
            by_appearance, model, grid = stored["by_appearance"], stored["model"], stored["grid"]
            return cls(
                _stored_map(stored["by_gaze"], 0),
                None if by_appearance is None else _stored_map(by_appearance, FEATURES),
                model and str(model),
                int(stored["rotate"]),
                bool(stored["mirrored_source"]),
                Grid(*(max(1, min(int(count), most)) for count, most in zip(grid, FINEST_GRID, strict=True)))
                if grid
                else None,
            )
        except OSError as error:
            raise PupiledgeError(f"{path}: cannot read the calibration: {error.strerror}") from error
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise PupiledgeError(f"{path}: not a calibration, or a damaged one; calibrate again") from error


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


def _made_otherwise(then: str, now: str) -> UsageError:
    return UsageError(f"the calibration was made with {then}, and cannot be used with {now}; calibrate again")


def _looks(appearance: Appearance) -> np.ndarray:
    """A row of features for each frame."""
    return np.ndarray((len(appearance), FEATURES), np.uint8, b"".join(appearance))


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


def _too_few(targets: np.ndarray, fewest: int) -> str | None:
    if (count := len(np.unique(targets, axis=0))) < fewest:
        return f"they show {count} targets; at least {fewest} are needed"
    if (np.ptp(targets, axis=0) < LEAST_TARGET_SPAN).any():
        return "their targets lie in one row or column; spread them over the screen"
    return None


def _stored_map(rows: object, features: int) -> ScreenMap:
    values = np.array(rows, float)
    if values.shape != (2 + features, 2) or not (abs(values) < 1e6).all():
        raise ValueError
    return ScreenMap(values[0], values[1], values[2:])
