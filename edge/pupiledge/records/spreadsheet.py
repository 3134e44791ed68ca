"""Keeping a path or a name from being run by a spreadsheet."""

import re


def path_as_text(path: str) -> str:
    """A spreadsheet would run "=1+1.png" as a formula. "./=1+1.png" is text, and still the same path."""
    return f"./{path}" if path.startswith(("=", "+", "-", "@")) or path[:1].isspace() else path


def name_as_text(name: str) -> str:
    """The same for a name that is no path, with the apostrophe by which spreadsheets mark a text. A number is safe."""
    return f"'{name}" if path_as_text(name) != name and not re.fullmatch(r"[-+]\d+(\.\d+)?", name) else name
