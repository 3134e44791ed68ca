"""Numbered pictures as a video: a pattern such as frame%04d.png, frame####.png or *.png, or a folder."""

import logging
import os
import re
from pathlib import Path

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sources.base import Frame, Size
from pupiledge.sources.fitting import Fitter
from pupiledge.sources.pixels import HEADER_BYTES, aspect_of, scaled
from pupiledge.system.names import files_matching, natural_order
from pupiledge.system.opencv import require_opencv
from pupiledge.system.pictures import has_picture_suffix, read_grey

log = logging.getLogger(__name__)

_NUMBER = re.compile(r"%[0-9]{0,2}d|#+")
_DIGITS = re.compile(r"[0-9]+")


def _names_in(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder or ".") if has_picture_suffix(name) and not name.startswith(".")]
    except OSError as error:
        raise PupiledgeError(f"{folder}: {error.strerror}") from error


def names_pictures(path: str) -> bool:
    if os.path.isdir(path):
        return os.access(path, os.R_OK) and bool(_names_in(path))
    is_pattern = _NUMBER.search(os.path.basename(path)) or re.search(r"[*?]|\[.+\]", path)
    return bool(is_pattern) and (has_picture_suffix(path) or path.endswith("*")) and not os.path.exists(path)


def _by_number(pattern: str, number: re.Match[str]) -> list[tuple[int, str]]:
    folder, name = os.path.split(pattern)
    form = re.compile(f"{re.escape(name[: number.start()])}([0-9]+){re.escape(name[number.end() :])}", re.IGNORECASE)
    found: dict[int, str] = {}
    for match in filter(None, map(form.fullmatch, sorted(_names_in(folder)))):
        if (other := found.setdefault(int(match[1]), match[0])) != match[0]:
            raise PupiledgeError(f"{pattern}: {other} and {match[0]} have the same number")
    first = min(found, default=0)
    return [(count - first, os.path.join(folder, found[count])) for count in sorted(found)]


def list_pictures(pattern: str) -> list[tuple[int, str]]:
    """Each picture's place in the video, counted from 0, and its path."""
    if os.path.isdir(pattern):
        names = _names_in(pattern)
        series = sorted({_DIGITS.sub("#", name).casefold(): name for name in sorted(names, reverse=True)}.values())
        cure = "name a video or a pattern such as frame%04d.png, or for still pictures use pupiledge locate"
        if len(series) > 1:
            raise UsageError(f"{pattern}: {series[0]} and {series[1]} are not of one numbered series; {cure}")
        if len(names) == 1:  # such as the cover in a folder of videos
            raise UsageError(f"{pattern}: {names[0]} is its only picture; {cure}")
        return list(enumerate(os.path.join(pattern, name) for name in sorted(names, key=natural_order)))
    name = os.path.basename(pattern)
    if "*" not in name and (number := _NUMBER.search(name)):
        return _by_number(pattern, number)
    return list(enumerate(filter(has_picture_suffix, files_matching(pattern))))


class NumberedPictures:
    """A picture that cannot be read is left out, and named unless `quiet`."""

    live = False
    fov: float | None = None
    dropped = 0

    def __init__(self, pattern: str, size: Size | None, fps: float | None, *, quiet: bool = False) -> None:
        self._pictures = list_pictures(pattern)
        if not self._pictures:
            raise PupiledgeError(f"{pattern}: no picture has such a name")
        if fps is None:
            raise UsageError(
                f"{pattern}: pictures hold no timing: give the rate that they were taken at, such as --fps 30. "
                "For still pictures use pupiledge locate"
            )
        require_opencv("reading pictures")
        self.fps, self.failed = fps, False
        self._fit, self._quiet, self._taken = Fitter(size, scaled), quiet, 0

    @property
    def progress(self) -> str:
        return f"picture {self._taken} of {len(self._pictures)}"

    def wait_until_open(self, timeout: float) -> bool:
        return True

    def read(self, timeout: float) -> Frame:
        while self._taken < len(self._pictures):
            place, path = self._pictures[self._taken]
            self._taken += 1
            try:
                grey = read_grey(Path(path))
                with open(path, "rb") as file:
                    return Frame(self._fit(grey, aspect_of(file.read(HEADER_BYTES))), place / self.fps)
            except (PupiledgeError, OSError) as error:
                self.failed = True
                if not self._quiet:
                    log.error("%s", error)
        raise EOFError

    def close(self) -> None:
        pass
