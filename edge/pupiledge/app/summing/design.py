"""Each sitting's trials and areas, as --trials and --areas name them."""

import argparse
import itertools
from collections.abc import Sequence
from math import inf, isnan, nextafter
from pathlib import Path

from pupiledge.app.name_fields import filled_in
from pupiledge.behaviour.summary.areas import Areas
from pupiledge.behaviour.summary.trials import MOST_TRIALS, Trial, check_times, read_trials, trials_from_marks
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.receiving.recordings.sittings import Sitting
from pupiledge.records.fields import FIELDS

MARKS = "marks"
_TIMES = [field for field in FIELDS if field.column in ("seq", "t")]


def add_trials_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trials",
        metavar="CSV",
        help="a table of trial,start,end in the seconds of t, and optionally stimulus, a picture; {name} stands for "
        "each recording's name. Or the word marks, or marks:PATTERN, to take the trials from the recordings' marks",
    )


class Design:
    """A table is read again when it is needed, so that those of a whole study are never in memory together."""

    def __init__(self, trials: str | None, areas: str | None = None) -> None:
        if "" in (trials, areas):
            raise UsageError("--trials and --areas need the name of a file")
        word, _, self._pattern = (trials or "").partition(":")
        self.from_marks = word == MARKS
        self._trials, self._areas = None if self.from_marks else trials, areas
        self._last_trials: tuple[Path, list[Trial]] | None = None
        self._last_areas: Areas | None = None

    def __bool__(self) -> bool:
        return bool(self.from_marks or self._trials or self._areas)

    def tables(self, recording: Path) -> list[Path]:
        return [filled_in(pattern, str(recording)) for pattern in (self._trials, self._areas) if pattern]

    def check(self, sittings: Sequence[Sitting]) -> None:
        """Before the long work of reading the recordings."""
        timed = [sitting for sitting in sittings if not isnan(sitting.last_t)]
        by_table: dict[Path, list[Sitting]] = {}
        for sitting in timed:
            if (areas := self.areas(sitting)) and areas.trials and not (self._trials or self.from_marks):
                raise UsageError(f"{areas.path} gives areas to certain trials, so name those with --trials")
            if self._trials:
                by_table.setdefault(_path(self._trials, sitting), []).append(sitting)
        latest_t = max((sitting.last_t for sitting in timed), default=inf)
        for path, own in by_table.items():
            first_t, last_t = min(each.first_t for each in own), max(each.last_t for each in own)
            trials = self._table_of_trials(path)
            if last_t > first_t:  # what is wrong with any other recording is told as it is read
                check_times(path, trials, first_t, last_t, latest_t)

    def trials(self, sitting: Sitting) -> list[Trial]:
        """With areas alone, the whole sitting is one trial with no name."""
        if not self or not sitting.has_records:
            return []
        if self._trials:
            return self._table_of_trials(_path(self._trials, sitting))
        if not self.from_marks:
            return [Trial("", sitting.first_t, nextafter(sitting.last_t, inf))]
        blocks = itertools.chain.from_iterable(part.with_fields(_TIMES) for part in sitting.parts)
        if len(trials := trials_from_marks(blocks, self._pattern)) > MOST_TRIALS:
            raise PupiledgeError(
                f"{sitting.parts[0].path}: its marks give more trials than the limit of {MOST_TRIALS:,}; "
                "choose some with --trials marks:PATTERN"
            )
        return trials

    def areas(self, sitting: Sitting) -> Areas | None:
        if not self._areas or not sitting.has_records:
            return None
        if not self._last_areas or self._last_areas.path != _path(self._areas, sitting):
            self._last_areas = Areas(_path(self._areas, sitting))
        return self._last_areas

    def _table_of_trials(self, path: Path) -> list[Trial]:
        if not self._last_trials or self._last_trials[0] != path:
            self._last_trials = path, read_trials(path)
        return self._last_trials[1]


def _path(pattern: str, sitting: Sitting) -> Path:
    return filled_in(pattern, str(sitting.parts[0].path))
