"""One line of what `pupiledge doctor` reports."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]  # only a problem stops these settings from working as they should
    topic: str
    text: str
    cure: str = ""

    def __str__(self) -> str:
        line = f"{self.level.upper() if self.level == 'problem' else self.level:8}{self.topic}: {self.text}"
        return f"{line}\n{'':8}cure: {self.cure}" if self.cure else line
