"""Between the calibration page and the frame loop: it starts a sitting, feeds it, and keeps what comes of it."""

import logging
import secrets
import threading
from collections import Counter
from collections.abc import Callable
from typing import Any, Protocol

from pupiledge.behaviour.calibration import NEEDS_GAZE, Calibration
from pupiledge.behaviour.sitting import Outcome, Sitting
from pupiledge.errors import PupiledgeError
from pupiledge.loop import View
from pupiledge.tracker import Tracker
from pupiledge.viewers.preview.verdict import Verdict
from pupiledge.vision.orientation import Orientation

log = logging.getLogger(__name__)

TROUBLED_SHARE = 0.3  # a bad verdict that held for so much of a sitting is named as the cause of a refusal


class Keeper(Protocol):
    tracker: Tracker
    orientation: Orientation
    calibration: Calibration | None
    problem: str  # why a saved calibration is not in use

    def check_place(self) -> None: ...

    def keep(self, calibration: Calibration) -> None: ...


class Desk:
    """`act` and `state` are called by the server's threads, and `show` by the loop's."""

    def __init__(self, keeper: Callable[[], Keeper]) -> None:
        self._keeper, self._turn = keeper, threading.Lock()
        self._sitting: Sitting | None = None
        self._name = ""  # of the latest sitting, so that a page heeds only the one that it began
        self._result: dict[str, Any] | None = None

    @property
    def is_busy(self) -> bool:
        return self._sitting is not None

    def act(self, action: object) -> dict[str, Any]:
        """Raises ValueError if it is no action, and PupiledgeError if it cannot be done."""
        with self._turn:
            match action:
                case {"do": "calibrate" | "correct" as kind, "aspect": float(aspect) | int(aspect)} if (
                    0.1 < aspect < 10
                ):
                    self._begin(kind == "correct", aspect)
                case {"do": "shown", "sitting": name, "dot": int(number)}:
                    if self._sitting and name == self._name:
                        self._sitting.shown(number)
                case {"do": "cancel", "sitting": name}:
                    if name == self._name:
                        self._sitting = None
                case _:
                    raise ValueError("no such action")
        return self.state()

    def state(self) -> dict[str, Any]:
        with self._turn:
            keeper, sitting = self._keeper(), self._sitting
            return {
                "calibrated": keeper.calibration is not None,
                "grid": keeper.calibration and keeper.calibration.grid,
                "problem": keeper.problem,
                "times": vars(keeper.tracker.times),
                "sitting": self._name,
                "dot": sitting and sitting.dot._asdict() | {"progress": sitting.progress},
                "result": self._result,
            }

    def show(self, view: View, verdict: Verdict) -> None:
        with self._turn:
            if self._sitting is None:
                return
            self._verdicts[verdict] += 1
            if self._keeper() is not self._keeper_at_start:
                self._end(Outcome(None, "The settings were reloaded meanwhile."))
            elif outcome := self._sitting.add(view.record.unmirrored, view.record.t):
                self._end(self._with_clearest_cause(outcome))

    def _begin(self, corrects: bool, aspect: float) -> None:
        keeper = self._keeper()
        if not keeper.tracker.tells_gaze:
            raise PupiledgeError(NEEDS_GAZE)
        if corrects and keeper.calibration is None:
            raise PupiledgeError("there is no calibration to correct; calibrate first")
        keeper.check_place()
        self._keeper_at_start, self._verdicts = keeper, Counter[Verdict]()
        self._sitting = Sitting(keeper.orientation, aspect, keeper.calibration if corrects else None)
        self._name, self._result = secrets.token_hex(4), None

    def _with_clearest_cause(self, outcome: Outcome) -> Outcome:
        count, trouble = max(((n, v) for v, n in self._verdicts.items() if not v.good), default=(0, None))
        if outcome.calibration or not trouble or count < TROUBLED_SHARE * self._verdicts.total():
            return outcome
        return outcome._replace(cause=f"{trouble.title.capitalize()}. {trouble.advice}")

    def _end(self, outcome: Outcome) -> None:
        calibration, cause, points, miss = outcome
        if calibration:
            try:
                self._keeper().keep(calibration)
            except PupiledgeError as error:
                calibration, cause = None, str(error)
        words = cause if calibration is None else "The drift is corrected."
        if calibration and calibration.grid and points:
            columns, rows = calibration.grid
            words = f"Good for {'an' if columns == 8 else 'a'} {columns} by {rows} grid."
            if calibration.eyes != "both":
                words += f" It uses the {calibration.eyes} eye alone."
        log.info("%s%s", "" if calibration else "the calibration is refused: ", words)
        self._sitting, self._result = None, {"saved": calibration is not None, "words": words}
        if points:
            self._result |= {"error": miss, "dots": [{"at": dot, "points": found} for dot, found in points.items()]}
