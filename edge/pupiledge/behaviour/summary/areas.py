"""Named parts of the screen, for every trial or for one."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pupiledge.system.tables import BY_PERSON, Parting, Table, TableError

MOST_BOXES = 1000  # of one trial
_EDGES = ("left", "top", "right", "bottom")
_BY_TRIAL = Parting("trials?|stimulus|picture|image", "name each area's trial in a column called trial")

_Boxes = dict[str, list[list[float]]]  # by area


class Layout(NamedTuple):
    """The areas of one trial. An area is all the boxes that have its name."""

    names: list[str]
    boxes: np.ndarray  # (4, boxes, 1): left, top, right and bottom
    firsts: np.ndarray  # each area's first box

    @classmethod
    def of(cls, areas: _Boxes) -> "Layout":
        boxes = np.array([box for own in areas.values() for box in own]).reshape(-1, 4).T[..., None]
        boxes[2:][boxes[2:] == 1] += 1e-9  # the screen's own edge is on the screen
        return cls(list(areas), boxes, np.cumsum([0, *map(len, areas.values())])[:-1])

    def holds(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """(areas, points). A point on the line between two areas is in the right or the lower one."""
        left, top, right, bottom = self.boxes
        inside = (x >= left) & (x < right) & (y >= top) & (y < bottom)
        return inside if len(inside) == len(self.names) else np.logical_or.reduceat(inside, self.firsts)


NO_AREAS = Layout.of({})


def _key(trial: str) -> str:
    """Two tables may spell one trial as Cat and cat, or as 01 and 1.0."""
    words = " ".join(unicodedata.normalize("NFC", trial).casefold().split())
    return number[1] if (number := re.fullmatch(r"0*(\d+)([.,]0+)?", words)) else words


class Areas:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._by_trial: dict[str, _Boxes] = {}  # those of every trial are under ""
        table = Table(path, ["area", *_EDGES], optional=["trial"])
        for row in table.rows_not_parted_by(BY_PERSON, *[_BY_TRIAL] * ("trial" not in table.columns)):
            left, top, right, bottom = box = [row.fraction(edge, beyond=1) for edge in _EDGES]
            if not row.text("area"):
                raise row.fault("area is empty; give each area a name")
            if right <= left:
                raise row.fault(f"right, {right:g}, is not beyond left, {left:g}; it is an edge, not a width")
            if bottom <= top:
                raise row.fault(
                    f"bottom, {bottom:g}, is not beyond top, {top:g}; both count down from the screen's top"
                )
            own = self._by_trial.setdefault(row.text("trial"), {})
            own.setdefault(row.text("area"), []).append(box)
            if len(own) > MOST_BOXES or len(own[row.text("area")]) > MOST_BOXES:
                raise row.fault(f"a trial has more areas than the limit of {MOST_BOXES:,}")
        if not self._by_trial:
            raise TableError(f"{path} holds no area")
        self._spellings: dict[str, list[str]] = {}
        for trial in self.trials:
            self._spellings.setdefault(_key(trial), []).append(trial)
        self._layouts: dict[tuple[str, ...], Layout] = {}

    @property
    def trials(self) -> list[str]:
        """Those that have areas of their own."""
        return [trial for trial in self._by_trial if trial]

    def spellings(self, trial: str) -> list[str]:
        """Which of `trials` mean this one."""
        return [trial] if trial and trial in self._by_trial else self._spellings.get(_key(trial), [])

    def of(self, trial: str) -> Layout:
        """Its own area takes the place of one of the same name that is for every trial."""
        names = ("", *self.spellings(trial))
        if names not in self._layouts:
            areas = {area: boxes for name in names for area, boxes in self._by_trial.get(name, {}).items()}
            self._layouts[names] = Layout.of(areas)
        return self._layouts[names]
