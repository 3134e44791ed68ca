"""A sitting's trials, from a table or from its marks."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import count
from math import inf, isclose, nextafter
from pathlib import Path
from statistics import median
from typing import NamedTuple

from pupiledge.records.block import Block
from pupiledge.system.pictures import has_picture_suffix
from pupiledge.system.tables import BY_PERSON, Row, Table, TableError

MOST_TRIALS = 20_000  # of one sitting
_PICTURE_COLUMNS = ("stimulus", "picture", "image")
_BETWEEN = r"[\s_:-]"
_WORD = "(?P<word>start|begin|end|stop)"
_WORD_FIRST = re.compile(rf"(trial{_BETWEEN}*)?{_WORD}({_BETWEEN}+trial$|{_BETWEEN}+(?P<name>.*))?", re.I | re.S)
_WORD_LAST = re.compile(rf"(?P<name>.*[^\s_:-]){_BETWEEN}+{_WORD}", re.I | re.S)


class Trial(NamedTuple):
    """It holds the records from `start` up to, but not at, `end`."""

    name: str
    start: float
    end: float
    picture: Path | None = None


def read_trials(path: Path) -> list[Trial]:
    trials: dict[Trial, int] = {}  # with their lines
    for row in Table(path, ["trial", "start", "end"], optional=_PICTURE_COLUMNS).rows_not_parted_by(BY_PERSON):
        trial = Trial(row.text("trial"), row.number("start"), row.number("end"), _picture(row))
        if not trial.name:
            raise row.fault("trial is empty; give each trial a name or a number")
        if trial.end <= trial.start:
            raise row.fault(
                f"the end, {trial.end:g}, is not after the start, {trial.start:g}; it is a time, not a length"
            )
        if _is_total(trial, trials):
            continue
        if trial in trials:
            raise row.fault(f"this repeats line {trials[trial]}")
        if len(trials) == MOST_TRIALS:
            raise row.fault(f"there are more trials than the limit of {MOST_TRIALS:,}")
        trials[trial] = row.line
    if not trials:
        raise TableError(f"{path} holds no trial")
    return list(trials)


def _is_total(last: Trial, earlier: Iterable[Trial]) -> bool:
    """A spreadsheet's row of sums."""
    return bool(re.fullmatch(r"(grand )?(total|sum)\w*:?", last.name, re.I)) and (
        isclose(last.start, sum(trial.start for trial in earlier))
        and isclose(last.end, sum(trial.end for trial in earlier))
    )


def _picture(row: Row) -> Path | None:
    """The column may also hold a word that was shown, or a film."""
    for name in filter(has_picture_suffix, map(row.text, _PICTURE_COLUMNS)):
        return row.table.path.parent / name.replace("\\", "/")
    return None


def check_times(path: Path, trials: Sequence[Trial], first_t: float, last_t: float, latest_t: float) -> None:
    """Against the recordings that they are for. `latest_t` is of the whole study, as one sitting may be cut short."""
    start, end = min(trial.start for trial in trials), max(trial.end for trial in trials)
    length = median(trial.end - trial.start for trial in trials)
    spans = f"{path}: the trials run from {start:,.10g} to {end:,.10g}, but t runs from {first_t:,.1f} to {last_t:,.1f}"
    if (length >= 20 and end > 5 * latest_t) or (length >= 200 and end > 2 * last_t):
        raise TableError(f"{spans}. They look like milliseconds or frame numbers; write them in the seconds of t")
    if last_t >= latest_t / 2 and not any(trial.start <= last_t and trial.end > first_t for trial in trials):
        raise TableError(f"{spans}, so no trial was recorded. Write them in the seconds of t, not by another clock")


def _meaning(mark: str) -> tuple[str, str]:
    """Whether it says "start", "end" or neither, and the rest of it."""
    found = _WORD_FIRST.fullmatch(mark.strip()) or _WORD_LAST.fullmatch(mark.strip())
    if not found:
        return "", mark.strip()
    return "start" if found["word"].lower() in ("start", "begin") else "end", found["name"] or ""


def trials_from_marks(blocks: Iterable[Block], pattern: str = "") -> list[Trial]:
    """A trial lasts until its own end, if that is marked, and otherwise until the next trial or any end.

    The marks that match `pattern` begin trials. With no pattern, those that say "start" do, or all if none says so.
    """
    heard: dict[tuple[float, float, str], None] = {}
    last_t = -inf
    for block in blocks:  # by `seq`, since a record may arrive twice
        heard |= {(float(block["t"][row]), float(block["seq"][row]), mark): None for row, mark in block.marks}
        last_t = max(last_t, float(block["t"].max()))
    marks = [(t, mark, *_meaning(mark)) for t, _, mark in sorted(heard, key=lambda each: each[0])]
    begun = {name for *_, word, name in marks if word != "end"}
    only_starts = any(word == "start" for *_, word, _ in marks)
    trials: list[Trial] = []
    own_ends: dict[str, float] = {}
    next_end = nextafter(last_t, inf)
    for t, mark, word, name in reversed(marks):
        if word == "end" and (only_starts or not name or name in begun):  # "bus stop" may be a trial
            own_ends[name] = next_end = t
        elif fnmatchcase(mark.casefold(), pattern.casefold()) if pattern else word == "start" or not only_starts:
            name = mark if word == "end" else name
            trials.append(Trial(name, t, own_ends.pop(name, next_end)))
            next_end = t
    numbers = count(1)
    return [trial._replace(name=trial.name or str(next(numbers))) for trial in reversed(trials)]
