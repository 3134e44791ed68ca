"""A run's folder: one small NPZ file for each finished step, so that an interrupted run resumes."""

import hashlib
import json
import logging
import zipfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.files import replacing

Arrays = dict[str, Any]

log = logging.getLogger("pupiledge.training")


def digest(*settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, default=asdict).encode()).hexdigest()[:16]


class Steps:
    """A step's key covers all that it depends on, so a changed recipe repeats only what it must."""

    def __init__(self, folder: Path, may_train: bool = True) -> None:
        self._folder, self._may_train = folder, may_train

    def done(self, name: str, key: str, work: Callable[[np.random.Generator], Arrays]) -> Arrays:
        """The step's result, worked out only if it is not there. The key also seeds the work."""
        path = self._folder / f"{name}-{key}.npz"
        if path.exists():
            if self._may_train:
                log.info("%s: already trained", name)
        elif self._may_train:
            arrays = work(np.random.default_rng(int(key, 16)))
            with replacing(path) as scratch:
                np.savez(scratch, **arrays)
        else:
            raise PupiledgeError(f"{self._folder}: training has not finished ({name} is missing); run train again")
        try:
            with np.load(path) as stored:
                return dict(stored)
        except (ValueError, EOFError, zipfile.BadZipFile) as error:
            raise PupiledgeError(f"{path}: damaged ({error}); delete it and run train again") from error
