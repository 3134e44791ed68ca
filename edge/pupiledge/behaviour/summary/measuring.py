"""What each record adds to the sums."""

from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple

import numpy as np

from pupiledge.behaviour.summary.ordering import Ordered
from pupiledge.records.block import Block
from pupiledge.records.fields import FIELDS
from pupiledge.records.formats import REMEMBERED_PEOPLE
from pupiledge.records.sample import COUNTED_KINDS, DWELL, EVENT_KINDS, FIXATION, HIDDEN, OPEN, SHUT, STATES

GAP_S = 1.0  # a longer step between two records is a gap, unless the camera is that slow
GAP_STEPS = 3  # for such a camera, in its usual steps
EYES = ("left", "right")
COUNTS = [f"counts_{kind}" for kind in COUNTED_KINDS]
_READ = {
    *("seq", "t", "face", "id", "user", "time", "gaze_yaw", "gaze_pitch", "gaze_valid", "screen_x", "screen_y"),
    *(f"{eye}_{name}" for eye in EYES for name in ("u", "v", "valid", "state")),
    *COUNTS,
    "calibration_error",
}
READ_FIELDS = [each for each in FIELDS if each.column in _READ]


class Space(NamedTuple):
    """A way to say where the eyes point, with the grid of its heat map."""

    name: str
    axes: tuple[str, str]
    limits: tuple[float, float]
    cells: tuple[int, int]


SCREEN, GAZE, PUPIL = SPACES = (
    Space("screen", ("screen_x", "screen_y"), (0, 1), (32, 18)),
    Space("gaze", ("gaze_yaw", "gaze_pitch"), (-90, 90), (180, 180)),
    Space("pupil", ("pupil_u", "pupil_v"), (-0.5, 0.5), (100, 100)),
)
EVENT_SUMS = [
    f"{kind}{part}" for kind in EVENT_KINDS for part in ("", "_watched", "_watched_s", "_rated", "_told", "_s")
]
SUMS = (
    *("records", "numbered", "lost", "runs", "gaps", "gap_s", "seconds", "told_of_face", "faces", "tracked_s"),
    *("counted", "point_s", "lids_s", "shut_s"),
    *(space.name for space in SPACES),
    *(f"{axis}{power}" for space in SPACES for axis in space.axes for power in ("", "_squared")),
    *EVENT_SUMS,
)
PLACE = {name: place for place, name in enumerate(SUMS)}


@dataclass
class Sums:
    """Of some records. `recording`, `t` and `time` are those of the first."""

    recording: str = ""
    t: float = nan
    time: float = nan
    values: np.ndarray = field(default_factory=lambda: np.zeros(len(SUMS)))

    def __getitem__(self, name: str) -> float:
        return float(self.values[PLACE[name]])

    def add(self, other: "Sums") -> None:
        if not self["records"]:
            self.recording, self.t, self.time = other.recording, other.t, other.time
        self.values += other.values


def points(block: Block) -> dict[Space, np.ndarray]:
    """(2, records) in each space; NaN where it is not valid."""
    eyes = np.array(
        [np.where(block[f"{eye}_valid"] == 0, np.nan, [block[f"{eye}_u"], block[f"{eye}_v"]]) for eye in EYES]
    )
    return {
        SCREEN: np.array([block["screen_x"], block["screen_y"]]),
        GAZE: np.where(block["gaze_valid"] == 0, np.nan, [block["gaze_yaw"], block["gaze_pitch"]]),
        PUPIL: (np.fmin(*eyes) + np.fmax(*eyes)) / 2,  # the mean of those that are valid
    }


class Meter:
    """It remembers the last record of the user and of each further face, so blocks may end anywhere."""

    def __init__(self) -> None:
        self._t, self._step, self._gap_s = np.nan, 0.0, GAP_S
        self._counts: dict[float, np.ndarray] = {}  # by id, and the user's under 0

    def amounts(self, ordered: Ordered, where: dict[Space, np.ndarray]) -> np.ndarray:
        """(SUMS, records), for a block in which only the first record may begin a run."""
        block, begins, lost = ordered
        if begins[0]:
            self._t, self._step, self._gap_s, self._counts = np.nan, 0.0, GAP_S, {}
        amounts = np.zeros((len(SUMS), len(block)))
        sums = dict(zip(SUMS, amounts, strict=True))
        user, face = block["user"] != 0, block["face"] == 1
        seconds = self._seconds(block, user, sums)
        sums["records"][:], sums["runs"][:], sums["lost"][:] = 1, begins & (not block.stills), lost
        sums["numbered"][:], sums["told_of_face"][:] = ~np.isnan(block["seq"]), ~np.isnan(block["face"])
        sums["seconds"][:], sums["faces"][:], sums["tracked_s"][:] = seconds, face, seconds * face
        for space, point in where.items():
            sums[space.name][:] = valid = ~np.isnan(point[0] + point[1])
            for axis, values in zip(space.axes, point, strict=True):
                np.copyto(sums[axis], values, where=valid)
                np.square(sums[axis], out=sums[f"{axis}_squared"])
        sums["point_s"][:] = seconds * sums[SCREEN.name]
        states = np.array([block["left_state"], block["right_state"]])
        any_open, any_shut = ((states == STATES.index(state)).any(axis=0) for state in (OPEN, SHUT))
        sums["lids_s"][:], sums["shut_s"][:] = seconds * (any_open | any_shut), seconds * (any_shut & ~any_open)
        hidden = STATES.index(HIDDEN)
        seen = (block["face"] != 0) & (states != hidden).any(axis=0)
        for index, kind in enumerate(EVENT_KINDS):
            events = block.events[block.events["kind"] == index]
            np.add.at(sums[f"{kind}_told"], events["row"], 1)
            np.add.at(sums[f"{kind}_s"], events["row"], events["duration"])
        for kind, column, rise in zip(COUNTED_KINDS, COUNTS, self._rises(block, user), strict=True):
            np.fmax(sums[f"{kind}_told"], rise, out=sums[kind])
            counted = ~np.isnan(block[column])
            np.maximum(sums["counted"], counted, out=sums["counted"])
            watched = counted & seen
            if kind in (FIXATION, DWELL):  # a bundle with no gaze counts none
                watched &= ~np.isnan(block["gaze_yaw"])
            sums[f"{kind}_watched"][:], sums[f"{kind}_watched_s"][:] = watched, sums["tracked_s"] * watched
            sums[f"{kind}_rated"][:] = sums[kind] * (counted & (seconds > 0))  # a gap's events have no time to go with
        return amounts

    def _seconds(self, block: Block, user: np.ndarray, sums: dict[str, np.ndarray]) -> np.ndarray:
        """The time since the frame before. A further face has that of the user's record that it follows."""
        t = np.append(self._t, np.full(user.sum(), np.nan) if block.stills else block["t"][user])
        steps = np.nan_to_num(np.diff(t))
        if len(steps) >= 10:
            self._gap_s = max(GAP_S, GAP_STEPS * float(np.median(steps)))
        gaps = steps > self._gap_s
        sums["gaps"][user], sums["gap_s"][user] = gaps, steps * gaps
        steps = np.append(self._step, steps * ~gaps)
        self._t, self._step = t[-1], steps[-1]
        return steps[np.cumsum(user)]

    def _rises(self, block: Block, user: np.ndarray) -> np.ndarray:
        """(kinds, records): how far each count has risen since that face's last record; NaN if that is unknown."""
        counts = np.array([block[column] for column in COUNTS])
        owners = np.where(user, 0, np.nan_to_num(block["id"], nan=-1))
        rises = np.empty_like(counts)
        for owner in np.unique(owners).tolist():
            own = slice(None) if user.all() else owners == owner
            before = self._counts.pop(owner, np.full((len(COUNTS), 1), np.nan))
            rises[:, own] = np.diff(counts[:, own], prepend=before)
            self._counts[owner] = counts[:, own][:, -1:].copy()
        for owner in [owner for owner in self._counts if owner][:-REMEMBERED_PEOPLE]:
            del self._counts[owner]
        return rises
