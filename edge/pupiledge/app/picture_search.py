"""Finding the pictures that `locate` was pointed at, and accounting for everything else."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from pathlib import Path

from pupiledge.system.names import natural_order
from pupiledge.system.pictures import SUFFIXES

NAMES_SHOWN = 5  # of each suffix, so that a thousand label files do not hide one raw photograph


def _order(path: Path) -> tuple:
    """A folder's own files come before those of its subfolders."""
    return [natural_order(part) for part in path.parent.parts], natural_order(path.name)


def name_some(paths: Sequence[Path]) -> str:
    """Such as "2 (a.txt, b.dng)"."""
    seen: Counter[str] = Counter()
    names = []
    for path in sorted(paths, key=_order):
        seen[path.suffix] += 1
        if seen[path.suffix] <= NAMES_SHOWN:
            names.append(str(path))
    names += [f"{count - NAMES_SHOWN} more {suffix}".strip() for suffix, count in seen.items() if count > NAMES_SHOWN]
    return f"{len(paths)} ({', '.join(names)})"


class PictureSearch:
    """Folders are searched in depth, except for `skip`. Any other path is taken for a picture."""

    def __init__(self, paths: Sequence[Path], skip: Path | None) -> None:
        self.pictures: list[Path] = []
        self.problems: list[str] = []
        self.left_out: dict[str, list[Path]] = defaultdict(list)  # by reason
        self._skip = skip and skip.resolve()
        for path in paths:
            found = self._search(path) if os.path.isdir(path) else [path]
            if not found:
                self.problems.append(f"{path}: no pictures in this folder ({', '.join(sorted(SUFFIXES))})")
            self.pictures += sorted(found, key=_order)

    def _search(self, root: Path) -> list[Path]:
        found: list[Path] = []
        visited = set(root.resolve().parents)  # a link to one of these is a loop too
        folders = deque([root])
        while folders:
            folder = folders.popleft()
            if (real := folder.resolve()) in visited:
                self.left_out["as a link that leads back to the same pictures"].append(folder)
                continue
            visited.add(real)
            for path in self._listing(folder):
                if path.name.startswith("."):
                    self.left_out["as hidden"].append(path)
                elif os.path.isdir(path):
                    if path.resolve() != self._skip:  # links wait, so that a folder goes by its own name
                        (folders.append if path.is_symlink() else folders.appendleft)(path)
                elif not os.path.exists(path):
                    self.problems.append(f"{path}: a broken link, or no permission to look at it")
                elif path.suffix.lower() in SUFFIXES and path.is_file():
                    found.append(path)
                else:
                    self.left_out["as not a known kind of picture"].append(path)
        return found

    def _listing(self, folder: Path) -> list[Path]:
        try:
            return sorted(folder.iterdir())
        except OSError as error:
            self.problems.append(f"{folder}: {error.strerror}")
            return []
