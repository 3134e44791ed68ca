"""A recording on disk, in either format."""

import itertools
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

import numpy as np

from pupiledge.errors import PupiledgeError
from pupiledge.receiving.recordings.csv_parser import CsvParser, MisreadError, parser_for
from pupiledge.receiving.recordings.json_parser import JsonParser
from pupiledge.records.block import Block
from pupiledge.records.fields import Field
from pupiledge.system.names import natural_order
from pupiledge.system.tables import HEADER_WITHIN

BLOCK_LINES = 4096
LONGEST_LINE = 1 << 16
_AT_AN_END, _LAST_BYTES = 32, 1 << 15  # lines, and where the last of them are looked for

_Parser = JsonParser | CsvParser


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

    def __init__(self, path: Path, fields: Sequence[Field], stored: Path | None = None) -> None:
        """`stored` is where a copy is, if `path` is a pipe and can be read only once."""
        self.path, self._fields, self._stored = path, fields, stored or path
        self.damaged = 0  # lines that hold no record, not counting an unfinished last one
        self.first_damage = ""
        self.torn = False

    def with_fields(self, fields: Sequence[Field]) -> "Recording":
        return Recording(self.path, fields, self._stored)

    @property
    def size(self) -> int:
        return self._stored.stat().st_size

    def __iter__(self) -> Iterator[Block]:
        return self._blocks(BLOCK_LINES)

    def ends(self) -> tuple[Block, Block] | None:
        """A few records from the beginning and from the end, without reading those between. None if there is none."""
        unread = self.with_fields(self._fields)
        if not (first := next(unread._blocks(_AT_AN_END), None)):
            return None
        with self._open() as file:
            parser, *_ = self._beginning(_lines(file))
            file.seek(start := max(self.size - _LAST_BYTES, 0))
            lines = list(_lines(file))[bool(start) :][-_AT_AN_END:]
        with suppress(PupiledgeError):  # reading it all will name the line
            if last := unread._block(parser, lines, 1):
                return first, last
        return first, deque(unread, maxlen=1)[0]

    def _open(self) -> TextIO:
        return self._stored.open(encoding="utf-8-sig", errors="replace")

    def _blocks(self, size: int) -> Iterator[Block]:
        with self._open() as file:
            parser, number, lines = self._beginning(_lines(file))
            while batch := list(itertools.islice(lines, size)):
                if block := self._block(parser, batch, number):
                    yield block
                number += len(batch)

    def _beginning(self, lines: Iterator[str]) -> tuple[_Parser, int, Iterator[str]]:
        """The parser, the number of its first line, and its lines."""
        blank = True
        for number, line in enumerate(itertools.islice(lines, HEADER_WITHIN), 1):
            if re.match(r'\s*\{\s*"', line):
                return JsonParser(self._fields), number, itertools.chain([line], lines)
            if parser := parser_for(line, self._fields):
                if parser.repeated:
                    raise PupiledgeError(f"{self.path}, line {number}: there are two {parser.repeated[0]} columns")
                return parser, number + 1, lines
            blank &= not line.strip()
        if blank and not next(lines, None):
            return JsonParser(self._fields), 1, lines
        raise PupiledgeError(
            f"{self.path} is not a recording: it is neither JSON Lines nor CSV with the columns t and face. "
            "From a spreadsheet, save it as CSV UTF-8"
        )

    def _block(self, parser: _Parser, batch: list[str], first_number: int) -> Block:
        filled = list(map(bool, map(str.lstrip, batch, itertools.repeat(parser.blank))))
        lines = list(map(str.removesuffix, itertools.compress(batch, filled), itertools.repeat("\n")))
        numbers, blocks = first_number + np.flatnonzero(filled), []
        causes: dict[int, str] = {}
        for start in range(0, len(lines), parser.at_once):
            some = slice(start, start + parser.at_once)
            blocks += self._parsed(parser, lines[some], numbers[some], causes)
        block, numbers = Block.joined(blocks or [parser.parse([])]), numbers[~np.isin(numbers, list(causes))]
        for fault, records in block.faults():
            causes = dict.fromkeys(numbers[records].tolist(), fault) | causes
        if causes:
            block = block.only(~np.isin(numbers, list(causes)))
            self._note(causes, torn=None if batch[-1].endswith("\n") else first_number + len(batch) - 1)
        block.stills &= not (block["t"] > 0).any()  # anyone may add a column "File", but only pictures have no time
        return block

    def _parsed(self, parser: _Parser, lines: list[str], numbers: np.ndarray, causes: dict[int, str]) -> list[Block]:
        """The lines that cannot be parsed are found by halving, and go into `causes`. A repeated header has none."""
        try:
            return [parser.parse(lines)]
        except (ValueError, MisreadError) as error:
            if half := len(lines) // 2:
                first = self._parsed(parser, lines[:half], numbers[:half], causes)
                return first + self._parsed(parser, lines[half:], numbers[half:], causes)
            if isinstance(error, MisreadError):
                raise PupiledgeError(f"{self.path}, line {numbers[0]}: {error}") from None
            causes[int(numbers[0])] = "" if parser.is_header(lines[0]) else str(error)
            return []

    def _note(self, causes: dict[int, str], torn: int | None) -> None:
        self.torn |= torn in causes
        damage = [(number, cause) for number, cause in causes.items() if cause and number != torn]
        self.damaged += len(damage)
        if damage and not self.first_damage:
            self.first_damage = "line {}: {}".format(*min(damage))
