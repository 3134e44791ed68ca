"""The names that BIDS gives a sitting's files."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple


def label(words: str) -> str:
    """Letters and digits, which is all that a label may hold."""
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", words))


class Entities(NamedTuple):
    subject: str
    session: str
    task: str
    run: str

    @classmethod
    def of(cls, name: str, task: str) -> "Entities":
        """A name such as sub-01_ses-2_task-read keeps its parts. Any other is the subject's, as a whole."""
        parts = dict(re.findall(r"(?:^|[_/])(sub|ses|task|run)-([A-Za-z0-9]+)(?=$|[_/])", name))
        if "sub" not in parts:
            return cls(label(name), "", task, "")
        run = parts.get("run", "")
        return cls(parts["sub"], parts.get("ses", ""), parts.get("task", task), run if run.isdecimal() else "")

    @property
    def stem(self) -> Path:
        folders = [f"sub-{self.subject}", *[f"ses-{self.session}"] * bool(self.session)]
        return Path(*folders, "beh", "_".join([*folders, f"task-{self.task}", *[f"run-{self.run}"] * bool(self.run)]))
