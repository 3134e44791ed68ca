"""Tables as people type them and as spreadsheets save them: any separator, a title, empty rows, decimal commas."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from pupiledge.errors import PupiledgeError

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50  # lines; a title and notes may stand above the header
MOST_BYTES = 64 << 20
GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*((?!\1)[.,]\d+)?")  # its mark may part thousands

_IN_SECONDS = re.compile(r"[(\[](s|secs?|seconds)[)\]]\s*$")
_END = "\x04"  # a line after the last, which only a quote that is never closed can swallow


class TableError(PupiledgeError, ValueError):
    """A table cannot be used. The message names the file, and the line where there is one."""


class Header(NamedTuple):
    separator: str
    columns: list[str]  # "" for one that is not ours


class Parting(NamedTuple):
    """A kind of column that says whom or what each row is for."""

    names: str  # a pattern, in small letters
    advice: str


BY_PERSON = Parting("participant|subject|sitting", "give each participant a table, and put {name} in its path")


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise TableError(f"{path}: the file is larger than the limit of {MOST_BYTES >> 20} MB")
        return re.sub("\r\n?", "\n", data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise TableError(f"{path}: this is not UTF-8 text; from a spreadsheet, save it as CSV UTF-8") from None
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}") from None


def cells_of(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(separator)
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", _IN_SECONDS.sub("", name.lower()))


def spellings(names: Iterable[str]) -> dict[str, str]:
    """What `columns_of` and `header_in` look names up in."""
    return {_key(name): name for name in names}


def columns_of(cells: Iterable[str], names: Mapping[str, str]) -> list[str]:
    """`Gaze Yaw` and `GAZE_YAW` both name gaze_yaw, and `Start (s)` names start."""
    return [names.get(_key(cell), "") for cell in cells]


def header_in(line: str, names: Mapping[str, str], is_enough: Callable[[set[str]], bool]) -> Header | None:
    """None unless, with some separator, the line names enough columns."""
    if "\0" in line:  # UTF-16, whose header would pass
        return None
    for separator in SEPARATORS:
        columns = columns_of(cells_of(line, separator), names)
        if is_enough(set(columns) - {""}):
            return Header(separator, columns)
    return None


def plain_number(cell: str) -> str:
    """Without the spaces and apostrophes that part thousands, and with a keyboard's minus."""
    return re.sub(r"[\s'\N{RIGHT SINGLE QUOTATION MARK}]", "", cell).replace("\N{MINUS SIGN}", "-").lower()


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))


def find_header(
    text: str, names: Mapping[str, str], is_enough: Callable[[set[str]], bool]
) -> tuple[int, Header] | None:
    """The number of the first line that is a header, and that header."""
    for number, line in enumerate(islice(_lines(text[:100_000]), HEADER_WITHIN), 1):
        if header := header_in(line.rstrip("\n"), names, is_enough):
            return number, header
    return None


class Table:
    """Iterate over it for its rows, of which the empty ones and any repeated header are left out.

    The first line that names all of `required` is the header. A caller with a looser rule passes `is_enough`.
    """

    def __init__(
        self,
        path: Path,
        required: Sequence[str],
        optional: Sequence[str] = (),
        is_enough: Callable[[set[str]], bool] | None = None,
    ) -> None:
        self.path, self._text, self._names = path, read_text(path), spellings([*required, *optional])
        found = find_header(self._text, self._names, is_enough or set(required).issubset)
        if not found:
            raise self._lack_of_header(required)
        self.header_line, (self.separator, self.columns) = found
        if repeated := [name for name in self.columns if name and self.columns.count(name) > 1]:
            raise TableError(f"{path}, line {self.header_line}: the header has more than one {repeated[0]} column")
        self._decimal_marks: set[str] = set()  # of the numbers that can be read in only one way
        self._doubts: dict[str, TableError] = {}  # by mark, about the first number such as 1.234

    def rows_not_parted_by(self, *partings: Parting) -> Iterator["Row"]:
        """Refuses a column that is not read, if it shows that the rows must not be taken together."""
        header = cells_of(self._line(self.header_line), self.separator)
        watched = [
            (place, cell.strip(), advice, set[str]())
            for place, cell in enumerate(header)
            for names, advice in partings
            if not self.columns[place] and re.fullmatch(rf"({names})(id|name|n[or]|num|number|index)?", _key(cell))
        ]
        for row in self:
            for place, name, advice, values in watched:
                values.update(filter(None, row.cells[place : place + 1]))
                if len(values) > 1:
                    raise row.fault(f"the column {name!r} changes here, and is not one that is read; {advice}")
            yield row

    def _line(self, number: int) -> str:
        return next(islice(_lines(self._text), number - 1, None)).rstrip("\n")

    def _lack_of_header(self, required: Sequence[str]) -> TableError:
        if "\0" in self._text:
            return TableError(f"{self.path}: this is not UTF-8 text; from a spreadsheet, save it as CSV UTF-8")
        wanted = f"it needs the columns {', '.join(required)}"
        names = spellings(required)
        if not (
            found := find_header(self._text, names, lambda found: len(found) > 1)
            or find_header(self._text, names, bool)
        ):
            return TableError(f"{self.path} {'has no header' if self._text.strip() else 'is empty'}; {wanted}")
        number, (separator, columns) = found
        cells = cells_of(self._line(number), separator)
        others = [repr(cell.strip()[:30]) for cell, name in zip(cells, columns, strict=True) if cell and not name]
        instead = f", and has {', '.join(others[:6])}" if others else ""
        missing = ", ".join(name for name in required if name not in columns)
        return TableError(f"{self.path}, line {number}: the header lacks {missing}{instead}; {wanted}")

    def __iter__(self) -> Iterator["Row"]:
        for row in self.unchecked_rows():
            row.check_width()
            yield row
        if "," in self._doubts and not self._decimal_marks and self.separator != ";":
            raise self._doubts[","]  # a comma is taken for a decimal mark only on some sign of that habit

    def unchecked_rows(self) -> Iterator["Row"]:
        """For a caller that goes on after a bad row."""
        lines = chain(islice(_lines(self._text), self.header_line, None), [_END])
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        places = {name: place for place, name in enumerate(self.columns) if name}
        first_name = next(iter(places))
        line = self.header_line + 1
        try:
            for cells in reader:
                if cells == [_END]:
                    return
                if cells and cells[-1].endswith(_END):
                    raise csv.Error("a quote is never closed")
                row = Row(self, line, places, [cell.strip() for cell in cells])
                is_header = row.text(first_name)[:1].lower() == first_name[0] and (
                    columns_of(cells, self._names) == self.columns
                )
                if any(row.cells) and not is_header:
                    yield row
                line = self.header_line + reader.line_num + 1
        except csv.Error as error:
            raise TableError(f"{self.path}, line {line}: {error}") from None

    def value_of(self, cell: str, row: "Row", column: str) -> float:
        """Raises ValueError unless it is a number. One that can be read in two ways is judged by the others."""
        number = cell if cell.replace(".", "").isdecimal() else plain_number(cell)
        if "_" in number:  # which Python alone takes for part of a number
            raise ValueError
        if not (grouped := GROUPED.fullmatch(number)):
            self._decimal_marks.update(mark for mark in ".," if mark in number)
        elif grouped[2] or number.count(grouped[1]) > 1:
            if not grouped[2] and grouped[1] == ".":  # what a spreadsheet that expects commas makes of 1.266667
                raise row.fault(f"{column} is {cell}, with two points; a spreadsheet may have misread its decimals")
            number = number.replace(grouped[1], "")
            self._decimal_marks.add("," if grouped[1] == "." else ".")
        elif grouped[1] not in self._doubts:
            self._doubts[grouped[1]] = row.fault(
                f"{column} is {cell}, which can be read in two ways; save numbers with no thousands separator"
            )
        for mark, doubt in self._doubts.items():
            if self._decimal_marks - {mark}:
                raise doubt
        return float(number.replace(",", "."))


class Row(NamedTuple):
    table: Table
    line: int
    places: Mapping[str, int]
    cells: list[str]

    @property
    def where(self) -> str:
        return f"{self.table.path}, line {self.line}"

    def fault(self, cause: str) -> TableError:
        return TableError(f"{self.where}: {cause}")

    def check_width(self) -> None:
        if any(self.cells[len(self.table.columns) :]):
            raise self.fault(f"more cells than the header has; put quotes around a cell with {self.table.separator!r}")

    def text(self, column: str) -> str:
        """Empty if the table has no such column."""
        place = self.places.get(column, len(self.cells))
        return self.cells[place] if place < len(self.cells) else ""

    def number(self, column: str, empty: float | None = None) -> float:
        """A finite number. An empty cell is refused, unless `empty` says what it stands for."""
        return self._number(column, self.text(column), empty)

    def fraction(self, column: str, beyond: float = 0.0, empty: float | None = None) -> float:
        """A place on the screen, as 0.25 or 25%, which may be `beyond` screens past an edge."""
        cell = self.text(column)
        value = self._number(column, cell[:-1], None) / 100 if cell.endswith("%") else self._number(column, cell, empty)
        if value < -beyond or value > 1 + beyond:
            raise self.fault(
                f"{column} is {cell[:40]}, which is off the screen. Places are fractions of the screen, "
                "from 0 at its left or top to 1 at its right or bottom, and not pixels"
            )
        return value

    def _number(self, column: str, cell: str, empty: float | None) -> float:
        if empty is not None and cell.lower() in ("", "na", "n/a", "nan", "none", "null"):  # as R and Python write it
            return empty
        try:
            if math.isfinite(value := self.table.value_of(cell, self, column)):
                return value
        except TableError:
            raise
        except ValueError:
            pass
        raise self.fault(f"{column} is {cell[:40]!r}, which is not a number" if cell else f"{column} is empty")
