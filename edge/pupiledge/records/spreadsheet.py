"""Keeping a path from being run by a spreadsheet."""


def path_as_text(path: str) -> str:
    """A spreadsheet would run "=1+1.png" as a formula. "./=1+1.png" is text, and still the same path."""
    return f"./{path}" if path.startswith(("=", "+", "-", "@")) or path[:1].isspace() else path
