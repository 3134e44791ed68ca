"""`{name}` and `{folder}`, which give each video's results a name of their own."""

import os
import re
from pathlib import Path

_FIELD = r"\{(name|folder)\}"


def has_name_field(pattern: str) -> bool:
    return "{" in pattern and re.search(_FIELD, pattern) is not None


def filled_in(pattern: str, video: str) -> Path:
    path = Path(os.path.abspath(video))
    values = {"name": path.stem, "folder": path.parent.name}
    return Path(re.sub(_FIELD, lambda field: values[field[1]], pattern))
