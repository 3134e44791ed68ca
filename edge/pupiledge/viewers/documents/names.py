"""Naming files on a page that may be passed on, without telling where they are."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path


def printable(text: str) -> str:
    """A file name may hold control characters or undecodable bytes, which XML and fonts refuse."""
    return text if text.isprintable() else "".join(map(_printable, text))


def _printable(character: str) -> str:
    """Names in Persian, and emoji, need the joiners."""
    if character.isprintable() or character in "\u200c\u200d" or unicodedata.category(character) == "Zs":
        return character
    return " " if character in "\t\n" else "?"


def short_names(paths: Iterable[str | Path]) -> dict[Path, str]:
    """A path below the current folder stays as it was typed. Any other keeps only as much as tells it from the rest."""
    parts = {path: path.relative_to(path.anchor).parts for path in map(Path, paths)}
    kept = {path: 1 if path.anchor or ".." in own else len(own) for path, own in parts.items()}
    while True:
        names = {path: "/".join(own[-kept[path] :]) or "." for path, own in parts.items()}
        uses = Counter(names.values())
        if not (alike := [path for path, name in names.items() if uses[name] > 1 and kept[path] < len(parts[path])]):
            return names
        for path in alike:
            kept[path] += 1
