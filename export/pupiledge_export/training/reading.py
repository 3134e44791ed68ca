"""Reading the pictures of a long job, which one bad file should not end."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.system.pictures import read_grey

log = logging.getLogger(__name__)


def grey_if_readable(path: Path, consequence: str = "it is left out") -> np.ndarray | None:
    try:
        return read_grey(path)
    except PupiledgeError as error:
        log.warning("%s; %s", error, consequence)
        return None


def readable_greys(paths: Sequence[Path]) -> Iterator[np.ndarray]:
    """Those that can be read. It is an error if there are paths and none can."""
    any_read = False
    for path in paths:
        if (grey := grey_if_readable(path)) is not None:
            any_read = True
            yield grey
    if paths and not any_read:
        raise PupiledgeError(f"{paths[0].parent}: none of its pictures can be read")
