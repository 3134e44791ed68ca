"""A calibration as Open Gaze has it: the client lists the dots and draws them, and both sides go by the clock."""

from concurrent.futures import Future
from math import inf
from statistics import median
from typing import Any, NamedTuple

from pupiledge.records.record import Record
from pupiledge.records.sample import Point
from pupiledge.sinks.base import Client
from pupiledge.sinks.servers.opengaze.messages import element

_PLACES = (0.1, 0.5, 0.9)
USUAL_DOTS = tuple((_PLACES[k % 3], _PLACES[k // 3]) for k in (4, 0, 5, 6, 1, 8, 3, 2, 7))


class Plan(NamedTuple):
    dots: tuple[Point, ...] = USUAL_DOTS
    delay: float = 0.5  # seconds in which a dot may still be on its way
    timeout: float = 1.25  # and in which it then rests
    aspect: float | None = None
    lists_dots: bool = False  # the client has asked for the list, as PyGaze does and PsychoPy does not


class Result(NamedTuple):
    saved: bool = False
    words: str = ""
    error: float | None = None  # in screen widths
    valid_dots: int = 0


class Calibrating:
    """It goes by the records' own time, so that a frame is matched with the dot that showed when it was taken."""

    def __init__(self, plan: Plan, client: Client, *, is_repeat: bool) -> None:
        self._plan, self._client, self._is_repeat = plan, client, is_repeat
        self._begun: Future[dict[str, Any]] | None = None
        self._finished: Future[dict[str, Any]] | None = None
        self._number, self._is_resting, self._due = 0, True, -inf
        self._earlier_point: dict[int, Point] = {}
        self.result: Result | None = None

    def step(self, record: Record) -> bytes:
        """What to tell the client. After the last of it, `result` is set."""
        if self._begun is None:  # only now, so that a flood of starts costs the frame loop one for each record
            aspect = self._plan.aspect
            self._begun = self._client.post({"do": "begin"} | ({"aspect": aspect} if aspect else {}))
        if not self._begun.done():
            return b""
        if self._begun.exception():
            return self._end(self._begun)
        if self._finished:
            return self._end(self._finished) if self._finished.done() else b""
        if self._number and self._is_resting and (point := record.unmirrored.screen):
            self._earlier_point = {self._number: point}
        if record.t < self._due:
            return b""
        since = self._due if self._number else record.t
        return self._next_dot(since) if self._is_resting else self._rest(since)

    def _about_dot(self, id: str, number: int) -> bytes:
        x, y = self._plan.dots[self._number - 1]
        return element("CAL", id, PT=number, CALX=f"{x:.4f}", CALY=f"{y:.4f}")

    def _rest(self, since: float) -> bytes:
        self._is_resting, self._due = True, since + self._plan.timeout
        self._client.post({"do": "show", "at": list(self._plan.dots[self._number - 1])})
        return b""

    def _next_dot(self, since: float) -> bytes:
        news = self._about_dot("CALIB_RESULT_PT", self._number) if self._number else b""
        if self._number < len(self._plan.dots):
            self._number, self._is_resting, self._due = self._number + 1, False, since + self._plan.delay
            self._client.post({"do": "show", "at": None})
            return news + self._about_dot("CALIB_START_PT", self._number)
        self._finished = self._client.post({"do": "finish"})
        if self._number and self._is_repeat and self._plan.lists_dots:  # PyGaze then awaits one dot more than it listed
            news += self._about_dot("CALIB_START_PT", self._number + 1)
        return news

    def _end(self, answer: Future[dict[str, Any]]) -> bytes:
        error = answer.exception()
        outcome: dict[str, Any] = {"saved": False, "words": str(error)} if error else answer.result()["result"]
        points: dict[int, Point] = {}
        if outcome["saved"]:
            found = {tuple(dot["at"]): dot["points"] for dot in outcome["dots"]}
            for number, dot in enumerate(self._plan.dots, 1):
                if found.get(dot):
                    xs, ys = zip(*found[dot], strict=True)
                    points[number] = median(xs), median(ys)
        self.result = Result(outcome["saved"], outcome["words"], outcome.get("error"), len(points))
        # Dots that are not valid are all that PyGaze can show of a refusal. But it crashes if the user goes on with no
        # valid point, so while an earlier calibration stays in use, one eye at one dot is given as that one saw it.
        spare = self._earlier_point if self._plan.lists_dots and not points else {}
        values: dict[str, str] = {}
        for number, dot in enumerate(self._plan.dots, 1):
            values |= {f"CALX{number}": f"{dot[0]:.5f}", f"CALY{number}": f"{dot[1]:.5f}"}
            for eye, point in (("L", (points or spare).get(number)), ("R", points.get(number))):
                x, y = point or (0, 0)
                values |= {f"{eye}X{number}": f"{x:.5f}", f"{eye}Y{number}": f"{y:.5f}"}
                values[f"{eye}V{number}"] = "1" if point else "0"
        return element("CAL", "CALIB_RESULT", **values)
