"""The bundle format: a model as one NPZ file. docs/models/bundle.md describes it."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields
from importlib.resources import files
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import numpy as np

from pupiledge.errors import BundleError
from pupiledge.model.parts import (
    EYE_POINTS,
    EYE_SCORES,
    EYE_SIDES,
    FACE_SCORES,
    Cascade,
    Detector,
    GazeMix,
    Layer,
    Model,
    PatchExpert,
    Stage,
    Thresholds,
)
from pupiledge.model.terms import DataSource
from pupiledge.system.files import replacing

FORMAT = "pupiledge bundle"
VERSION = 3
NPZ_NAME = "model.npz"
SHIPPED = ("default", "shipped", "free")  # each names the one bundle that is shipped
MAX_BYTES = 32 << 20  # of the file, and of its arrays once unpacked
MAX_ARRAYS = 1024

Arrays = Mapping[str, np.ndarray]
Part = TypeVar("Part", Layer, Detector)

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError, TokenError, SyntaxError)


def bundle_path(model: str | os.PathLike[str] | None = None) -> Path:
    """The NPZ file that `model` means: itself, the one in that folder, or with None the shipped one.

    The names in SHIPPED mean that one too, unless the working directory has a bundle of that name.
    """
    path = Path(model or "")
    if model is None or (str(path) in SHIPPED and not (path / NPZ_NAME).exists() and not zipfile.is_zipfile(path)):
        path = Path(str(files("pupiledge_models") / "default"))
    return path / NPZ_NAME if path.is_dir() else path


def onnx_path(npz: Path) -> Path:
    return npz.with_suffix(".onnx")


def load(model: str | os.PathLike[str] | None = None) -> Model:
    path = bundle_path(model)
    if not path.is_file():
        raise BundleError(f"{path}: there is no such bundle")
    try:
        return _model(_read_arrays(path))
    except PermissionError as error:
        raise BundleError(f"{path}: {error.strerror}") from error
    except _DAMAGE as error:
        raise BundleError(f"{path}: truncated, damaged or not an NPZ file ({error})") from error
    except KeyError as error:
        raise BundleError(f"{path}: the bundle lacks {error.args[0]}") from error
    except (ValueError, TypeError) as error:
        raise BundleError(f"{path}: {error}") from error


def save(model: Model, path: Path) -> None:
    """Replace the NPZ file at `path`. The same model always gives the same bytes."""
    meta: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION,
        "thresholds": asdict(model.thresholds),
        "gaze_mix": asdict(model.gaze_mix),
        "recipe": model.recipe,
        "training_data": model.training_data,
        "sources": [asdict(source) for source in model.sources],
    }
    arrays = _named("detector", vars(model.detector)) | _named("vectors", model.vectors)
    for name, cascade in model.cascades.items():
        stages = [
            {"layers": len(s.layers), "moves": s.moves, "gate_q12": s.gate_q12, "first_score": s.first_score}
            for s in cascade.stages
        ]
        meta[name] = {
            "points": cascade.points,
            "scores": cascade.scores,
            "realigns": cascade.realigns,
            "stages": stages,
        }
        arrays[f"{name}.mean_shape_q12"] = cascade.mean_shape_q12
        for index, stage in enumerate(cascade.stages):
            arrays[f"{name}.{index}.patches"] = stage.patches
            for depth, layer in enumerate(stage.layers):
                arrays |= _named(f"{name}.{index}.{depth}", vars(layer))
    if model.svr:
        meta["svr"] = dict(vars(model.svr))
        arrays |= _named("svr", {name: meta["svr"].pop(name) for name in ("weights", "prior_q12")})
    contents: dict[str, Any] = {"meta": np.frombuffer(json.dumps(meta).encode(), np.uint8), **arrays}
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **contents)


def _named(prefix: str, arrays: Arrays) -> dict[str, np.ndarray]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _read_arrays(path: Path) -> Arrays:
    too_large = ValueError(f"a bundle holds at most {MAX_BYTES >> 20} MB, packed or unpacked, in {MAX_ARRAYS} arrays")
    if path.stat().st_size > MAX_BYTES:
        raise too_large
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MAX_ARRAYS or sum(member.file_size for member in members) > MAX_BYTES:
            raise too_large
        if "meta.npy" not in archive.namelist():
            raise ValueError("not a pupiledge bundle")
        return {member.filename.removesuffix(".npy"): _read_array(archive, member) for member in members}


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> np.ndarray:
    """Read whole first, so that its checksum is tested before NumPy parses its header."""
    with archive.open(member) as file:
        return np.lib.format.read_array(io.BytesIO(file.read(member.file_size)), allow_pickle=False)


@contextmanager
def _within(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error


def _part(kind: type[Part], prefix: str, arrays: Arrays) -> Part:
    with _within(prefix):
        return kind(*(arrays[f"{prefix}.{field.name}"] for field in fields(kind)))


def _cascade(name: str, meta: dict[str, Any], arrays: Arrays) -> Cascade:
    stages = []
    for index, stage in enumerate(meta["stages"]):
        layers = tuple(_part(Layer, f"{name}.{index}.{depth}", arrays) for depth in range(stage["layers"]))
        with _within(f"{name}.{index}"):
            patches, moves = arrays[f"{name}.{index}.patches"], bool(stage["moves"])
            stages.append(Stage(patches, layers, moves, stage["gate_q12"], stage["first_score"]))
    with _within(name):
        names = tuple(meta["points"]), tuple(meta["scores"])
        return Cascade(arrays[f"{name}.mean_shape_q12"], tuple(stages), *names, bool(meta["realigns"]))


def _expert(meta: dict[str, Any], arrays: Arrays) -> PatchExpert:
    with _within("svr"):
        return PatchExpert(arrays["svr.weights"], arrays["svr.prior_q12"], **meta)


def _name_outputs(meta: dict[str, Any]) -> None:
    """Version 1 only counted a cascade's outputs, as they were always the same ones."""
    sides = EYE_SIDES if meta["eye"]["scores"] == 2 * len(EYE_SCORES) else ("",)
    meta["face"] |= {"points": [str(point) for point in meta["face_points"]], "scores": FACE_SCORES}
    for stage in (*meta["face"]["stages"], *meta["eye"]["stages"]):
        stage["first_score"] = 0
    for kind, names in (("points", EYE_POINTS), ("scores", EYE_SCORES)):
        meta["eye"][kind] = [side + name for side in sides for name in names]


def _model(arrays: Arrays) -> Model:
    with _within("not a pupiledge bundle"):
        meta = json.loads(arrays["meta"].tobytes())
    if not isinstance(meta, dict) or meta.get("format") != FORMAT:
        raise ValueError("not a pupiledge bundle")
    if meta["version"] not in range(1, VERSION + 1):
        raise ValueError(f"its format is version {meta['version']} and this pupiledge reads 1 to {VERSION}; upgrade it")
    if meta["version"] == 1:
        _name_outputs(meta)
    return Model(
        detector=_part(Detector, "detector", arrays),
        face=_cascade("face", meta["face"], arrays),
        eye=_cascade("eye", meta["eye"], arrays),
        thresholds=Thresholds(**meta["thresholds"]),
        recipe=meta["recipe"],
        training_data=tuple(map(str, meta["training_data"])),
        vectors={name.removeprefix("vectors."): array for name, array in arrays.items() if name.startswith("vectors.")},
        svr=_expert(meta["svr"], arrays) if "svr" in meta else None,
        head=_cascade("head", meta["head"], arrays) if "head" in meta else None,
        gaze_mix=GazeMix(**meta.get("gaze_mix", {})),
        sources=tuple(DataSource(**source) for source in meta.get("sources", ())),
    )
