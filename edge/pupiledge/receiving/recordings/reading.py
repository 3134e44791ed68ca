"""A recording on disk, in either format."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TextIO

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.receiving.recordings.csv_parser import CsvParser, parser_for
from pupiledge.receiving.recordings.json_parser import JsonParser
from pupiledge.records.block import Block
from pupiledge.records.fields import Field
from pupiledge.system.names import natural_order
from pupiledge.system.tables import HEADER_WITHIN

BLOCK_LINES = 4096
LONGEST_LINE = 1 << 16

_Line = tuple[int, str]  # its number, and its text


def in_order(paths: Iterable[Path]) -> list[Path]:
    """Each file once, with parts as they were made: eyes.csv, eyes-2.csv, eyes-10.csv. A shell gives the reverse."""
    unique = {path.resolve(): path for path in paths}
    return sorted(unique.values(), key=lambda path: natural_order(str(path.parent / path.stem)))


def _lines(file: TextIO) -> Iterator[str]:
    """The end of an overlong line, such as the zeros that a power cut can leave, is passed over."""
    while line := file.readline(LONGEST_LINE):
        rest = line
        while len(rest) == LONGEST_LINE and not rest.endswith("\n"):
            if (rest := file.readline(LONGEST_LINE)).endswith("\n"):
                line += "\n"
        yield line


class Recording:
    """Iterate over it for its blocks. What could not be read is known after that."""

    def __init__(self, path: Path, fields: Sequence[Field]) -> None:
        self.path, self._fields = path, fields
        self.damaged = 0  # lines that hold no record, not counting an unfinished last one
        self.first_damage = ""
        self.torn = False

    def __iter__(self) -> Iterator[Block]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            parser, lines = self._beginning(enumerate(_lines(file), 1))
            for _, batch in itertools.groupby(lines, lambda line: line[0] // BLOCK_LINES):
                if block := self._block(parser, batch):
                    yield block

    def _beginning(self, lines: Iterator[_Line]) -> tuple[JsonParser | CsvParser, Iterator[_Line]]:
        """The parser, and the lines that are for it."""
        blank = True
        for number, line in itertools.islice(lines, HEADER_WITHIN):
            if re.match(r'\s*\{\s*"', line):
                return JsonParser(self._fields), itertools.chain([(number, line)], lines)
            if parser := parser_for(line, self._fields):
                if parser.repeated:
                    raise PupiledgeError(f"{self.path}, line {number}: there are two {parser.repeated[0]} columns")
                return parser, lines
            blank &= not line.strip()
        if blank and not next(lines, None):
            return JsonParser(self._fields), lines
        raise PupiledgeError(
            f"{self.path} is not a recording: it is neither JSON Lines nor CSV with the columns t and face. "
            "From a spreadsheet, save it as CSV UTF-8"
        )

    def _block(self, parser: JsonParser | CsvParser, lines: Iterator[_Line]) -> Block:
        rows, causes = {}, {}  # by line number
        for number, line in lines:
            try:
                if row := parser.parse(line.removesuffix("\n")):
                    rows[number] = row
            except ValueError as error:
                causes[number] = str(error)
        block, numbers = Block.of(self._fields, list(rows.values())), np.array(list(rows), int)
        for fault, records in block.faults():
            causes = dict.fromkeys(numbers[records].tolist(), fault) | causes
        block = block.only(~np.isin(numbers, list(causes)))
        if not line.endswith("\n") and number in causes:
            del causes[number]
            self.torn = True
        self.damaged += len(causes)
        if causes and not self.first_damage:
            self.first_damage = "line {}: {}".format(*min(causes.items()))
        return block
