"""Fills a folder with rendered pictures, going on from wherever it stopped."""

import json
import logging
import sys
from pathlib import Path
from typing import Any

import cv2
import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from pupiledge.errors import UsageError
from pupiledge.system.files import replacing
from pupiledge_export.rendering import folder as layout
from pupiledge_export.rendering.photos import Photos, digest_photos, read_photos
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.variety import random_scene

JPEG_QUALITY = 95
MOST = 1_000_000

log = logging.getLogger("pupiledge.rendering")


def render_folder(
    folder: Path, count: int, seed: int = 0, photos: Path | None = None, jobs: int = 1, python: str = sys.executable
) -> layout.Renders:
    """Make sure that `folder` holds pictures 0 to `count` - 1. `python` is an interpreter that has MediaPipe."""
    if not 1 <= count <= MOST or seed < 0 or jobs < 1:
        raise UsageError(f"the count must be from 1 to {MOST:,}, the seed 0 or more, and the jobs 1 or more")
    manifest = {"version": layout.VERSION, "seed": seed, "photos": digest_photos(photos) if photos else None}
    _check_folder(folder, manifest)
    folder.mkdir(parents=True, exist_ok=True)
    album = read_photos(photos, folder / layout.LANDMARKS, python) if photos else None
    with replacing(folder / layout.MANIFEST) as scratch:
        scratch.write_text(json.dumps(manifest) + "\n")
    missing = [wanted for start in range(0, count, layout.SHARD) if (wanted := _missing(folder, start, count))]
    shares = [missing[job::jobs] for job in range(min(jobs, len(missing)))]
    if shares:
        joblib.Parallel(len(shares))(joblib.delayed(_render)(folder, seed, album, share) for share in shares)
    return layout.read_renders(folder)


def _check_folder(folder: Path, manifest: dict[str, Any]) -> None:
    if (folder / layout.MANIFEST).exists():
        found = layout.read_manifest(folder)
        differences = [name for name in manifest if found.get(name) != manifest[name]]
        if differences and any(folder.glob("*/*")):  # a run that drew nothing binds the folder to nothing
            raise UsageError(f"{folder} holds renders that differ in {' and '.join(differences)}; name a new folder")
    elif folder.exists() and any(path.name != layout.LANDMARKS for path in folder.glob("[!.]*")):
        raise UsageError(f"{folder} holds other files and is left as it is; name a new folder")


def _missing(folder: Path, start: int, count: int) -> range:
    done = layout.read_shard(folder, start // layout.SHARD)
    return range(start + (len(done["gaze"]) if done else 0), min(start + layout.SHARD, count))


def _render(folder: Path, seed: int, photos: Photos | None, runs: list[range]) -> None:
    """Each run lies within one shard. Its labels are written last, so a picture that has labels is whole."""
    renderer = Renderer(photos)
    cv2.setNumThreads(0)
    with threadpool_limits(1):
        for run in runs:
            shard = run.start // layout.SHARD
            layout.shard_path(folder, shard).parent.mkdir(exist_ok=True)
            done = layout.read_shard(folder, shard)
            rows = [{name: values[: run.start % layout.SHARD] for name, values in done.items()}] if done else []
            for index in run:
                picture, labels = renderer.render(random_scene(seed, index))
                encoded = cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1]
                layout.picture_path(folder, index).write_bytes(encoded.tobytes())
                rows.append({name: values[None] for name, values in vars(labels).items()})
            with replacing(layout.shard_path(folder, shard)) as scratch:
                np.savez(scratch, **layout.concatenate(rows))  # type: ignore[arg-type]
            log.info("Rendered pictures %d to %d.", run[0], run[-1])
