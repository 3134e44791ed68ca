"""A recording on disk, in either format."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.receiving.recordings.csv_blocks import CsvParser, parser_for
from pupiledge.receiving.recordings.json_blocks import JsonParser
from pupiledge.records.block import Block
from pupiledge.records.fields import Field
from pupiledge.system.names import natural_order

BLOCK_CHARACTERS = 1 << 21
LONGEST_LINE = 1 << 16
HEADER_WITHIN = 50  # lines; a title and notes may stand above the header


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Each file once, with parts as they were made: eyes.csv, eyes-2.csv, eyes-10.csv. A shell gives the reverse."""
    unique = {path.resolve(): path for path in paths}
    return sorted(unique.values(), key=lambda path: natural_order(str(path.parent / path.stem)))


class Recording:
    """Iterate over it for its blocks. What could not be read is known after that."""

    def __init__(self, path: Path, fields: Sequence[Field]) -> None:
        self.path, self._fields = path, fields
        self.damaged = 0  # lines that hold no record, not counting an unfinished last one
        self.first_damage = ""
        self.torn = False

    def __iter__(self) -> Iterator[Block]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            parser, number, start = self._beginning(file)
            while text := start + file.read(BLOCK_CHARACTERS) + self._rest_of_line(file):
                start = ""
                whole, newline, unfinished = text.rpartition("\n")
                for lines, last in [(whole, False)] * bool(newline) + [(unfinished, True)] * bool(unfinished):
                    block, causes = parser.parse(lines)
                    sound = block.sound()
                    if spoilt := [row for row in np.flatnonzero(~sound).tolist() if causes.get(row) != ""]:
                        if last:
                            self.torn = True
                        else:
                            self._note_damage(block, spoilt, causes, number)
                    number += len(block)
                    if sound.any():
                        yield block.only(sound)

    def _rest_of_line(self, file: TextIO) -> str:
        """The end of an overlong line, such as the zeros that a power cut can leave, is passed over."""
        rest = piece = file.readline(LONGEST_LINE)
        while len(piece) == LONGEST_LINE and not piece.endswith("\n"):
            if (piece := file.readline(LONGEST_LINE)).endswith("\n"):
                rest += "\n"
        return rest

    def _beginning(self, file: TextIO) -> tuple[JsonParser | CsvParser, int, str]:
        """The parser, the number of its first line, and that line if it has been read."""
        lines = iter(lambda: file.readline(LONGEST_LINE), "")
        blank = True
        for number, line in enumerate(itertools.islice(lines, HEADER_WITHIN), 1):
            if re.match(r'\s*\{\s*"', line):
                return JsonParser(self._fields), number, line
            if parser := parser_for(line, self._fields):
                if parser.repeated:
                    raise PupiledgeError(f"{self.path}, line {number}: there are two {parser.repeated[0]} columns")
                return parser, number + 1, ""
            blank &= not line.strip()
        if blank and not file.read(1):
            return JsonParser(self._fields), 1, ""
        raise PupiledgeError(
            f"{self.path} is not a recording: it is neither JSON Lines nor CSV with the columns t and face. "
            "From a spreadsheet, save it as CSV UTF-8"
        )

    def _note_damage(self, block: Block, rows: list[int], causes: dict[int, str], number: int) -> None:
        self.damaged += len(rows)
        if not self.first_damage:
            cause = causes.get(rows[0]) or next(fault for fault, records in block.faults() if records[rows[0]])
            self.first_damage = f"line {number + rows[0]}: {cause}"
