"""The one way into a running tracker: a queue of commands that any thread posts to, and the frame loop drains.

A command is plain data, as JSON gives it, and its answer is the client's state.

{"mark": TEXT}                                 a mark for the next record
{"do": "calibrate", "aspect": A, "circle": B}  a sitting whose dots the tracker chooses; the state has the `dot` to show
                                               with "area": [LEFT, TOP, RIGHT, BOTTOM], they keep within that
{"do": "shown", "dot": NUMBER}                 that dot has come to rest
{"do": "begin", "aspect": A}                   a sitting whose dots the client chooses and times
{"do": "show", "at": [X, Y] or null}           its dot rests there from now on
{"do": "finish"}                               answered when the sitting has its `result`
{"do": "cancel"}
{"do": "restore"}                              the calibration in use and the one before change places
"""

import logging
import os
import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from time import monotonic
from typing import Any, Protocol

from pupiledge.behaviour.calibration import NEEDS_GAZE, Calibration
from pupiledge.behaviour.grading import Outcome, judged
from pupiledge.behaviour.sitting import WHOLE_SCREEN, GuidedSitting, Sitting, TimedSitting
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.records.marks import WaitingMarks
from pupiledge.records.record import Record
from pupiledge.records.sample import Point
from pupiledge.tracker import Tracker
from pupiledge.vision.orientation import Orientation

log = logging.getLogger(__name__)

MOST_WAITING = 64  # commands of one client
SILENT_CLIENT_S, NO_FRAMES_S = 60.0, 20.0  # after either, a sitting is given up
LEAST_AREA = 0.3  # of the screen, each way
USUAL_ASPECT = 16 / 9
TROUBLED_SHARE = 0.3  # a trouble that lasted for so much of a sitting is named as the cause of a failure

CANCELLED = "It was cancelled."
RELOADED = "It stopped, because the settings were reloaded."

State = dict[str, Any]
Ending = tuple[State, Calibration | None]  # a result, and the calibration to use from now on


class Keeper(Protocol):
    """The run's calibration and its file. Only `use` and `check_place` are quick enough for the frame loop."""

    tracker: Tracker
    orientation: Orientation
    calibration: Calibration | None

    def check_place(self) -> None: ...
    def rival(self) -> Calibration | None: ...
    def save(self, calibration: Calibration) -> None: ...
    def swap(self) -> Calibration: ...
    def use(self, calibration: Calibration) -> None: ...


def facts_of(calibration: Calibration | None) -> State | None:
    if calibration is None:
        return None
    return {"id": calibration.id, "error": calibration.error, "grid": calibration.grid}


def _result(outcome: Outcome, dots: list[Point]) -> State:
    saved, words, scored, rival_error = outcome
    points: list[list[Point]] = [
        scored.points[(scored.dots == dot).all(axis=1)].round(4).tolist() if scored else [] for dot in dots
    ]
    return {
        "saved": saved,
        "words": words,
        "error": scored and scored.error,
        "error_before": rival_error,
        "grid": scored and scored.calibration.grid,
        "dots": [{"at": dot, "points": found} for dot, found in zip(dots, points, strict=True)],
    }


def _is_within(value: object, least: float, most: float) -> bool:
    return type(value) in (int, float) and least <= value <= most  # type: ignore[operator]


def _checked_area(area: Any) -> list[float]:
    match area:
        case [left, top, right, bottom] if all(_is_within(share, 0, 1) for share in (left, top, right, bottom)):
            if min(right - left, bottom - top) < LEAST_AREA:
                raise UsageError("the window covers too little of the screen; make it larger")
            return [left, top, right, bottom]
    raise UsageError("area must be left, top, right and bottom, in fractions of the screen")


class Client:
    """One connection's handle, which any thread may use. `on_change` runs in the frame loop, so it must be quick."""

    def __init__(self, desk: "Desk", on_change: Callable[[State], None] | None) -> None:
        self._desk, self._on_change, self._places = desk, on_change, threading.Semaphore(MOST_WAITING)
        self._own: State = {"sitting": None, "dot": None, "result": None}

    def post(self, command: object) -> Future[State]:
        """Never waits or raises. A refusal is a PupiledgeError in the answer."""
        answer: Future[State] = Future()
        answer.set_running_or_notify_cancel()
        if isinstance(command, dict) and "mark" in command:  # not queued, or it would miss the next record
            try:
                self._desk.marks.add(command["mark"], self)
                answer.set_result(self.state())
            except PupiledgeError as error:
                answer.set_exception(error)
        elif self._places.acquire(blocking=False):
            answer.add_done_callback(lambda _: self._places.release())
            self._desk._queue.append(partial(self._desk._obey, self, command, answer))
        else:
            answer.set_exception(PupiledgeError(f"{MOST_WAITING} commands are waiting already; send fewer"))
        return answer

    def state(self) -> State:
        """`sitting` names this client's latest one, and `dot` and `result` belong to that."""
        own, turn = self._own, self._desk._turn  # first, so that no result comes with the calibration before it
        is_busy = bool(turn and turn.client is not self)
        return {"calibration": facts_of(self._desk._keeper().calibration), "busy": is_busy, **own}

    def close(self) -> None:
        """It has gone, so its sitting is cancelled."""
        self._on_change = None
        self._desk._queue.append(partial(self._desk._cancel, self))

    def _tell(self, **news: Any) -> None:
        self._own = self._own | news
        if on_change := self._on_change:
            on_change(self.state())


class _Turn:
    """One client's hold on the calibration, from its first command to its result."""

    def __init__(self, client: Client, keeper: Keeper, sitting: Sitting | None, aspect: float = USUAL_ASPECT) -> None:
        self.client, self.keeper, self.aspect = client, keeper, aspect
        self.sitting = sitting  # None once a thread is at work on the result
        self.heard = self.fed = monotonic()
        self.troubles = Counter[str]()
        self.answers: list[Future[State]] = []  # those that wait for the result


class Desk:
    """`keeper` gives the run's present one. All but `client` is for the frame loop's thread."""

    def __init__(self, keeper: Callable[[], Keeper]) -> None:
        self.marks, self._keeper = WaitingMarks(), keeper
        self._queue: deque[Callable[[], None]] = deque()
        self._turn: _Turn | None = None

    @property
    def is_busy(self) -> bool:
        return self._turn is not None

    def client(self, on_change: Callable[[State], None] | None = None) -> Client:
        return Client(self, on_change)

    def serve(self) -> None:
        """Call it between frames, and also while none come."""
        if self._queue:
            for _ in range(len(self._queue)):  # what is posted meanwhile waits, so that no flood holds up a frame
                self._queue.popleft()()
        if (turn := self._turn) and turn.sitting:
            if monotonic() - turn.fed > NO_FRAMES_S:
                self._break_off(turn, "It stopped, because no frames came from the camera.")
            elif monotonic() - turn.heard > SILENT_CLIENT_S:
                self._break_off(turn, "It stopped, because the program that showed the dots fell silent.")

    def add(self, record: Record) -> None:
        """The user's record of each frame."""
        if not ((turn := self._turn) and (sitting := turn.sitting)):
            return
        if self._keeper() is not turn.keeper:
            return self._break_off(turn, RELOADED)
        turn.fed = monotonic()
        sitting.add(record.unmirrored, record.t)
        if sitting.cause:
            self._break_off(turn, sitting.cause)
        elif sitting.is_over:
            self._work(turn, partial(self._conclude, turn, sitting))
        elif isinstance(sitting, GuidedSitting) and sitting.dot.number != turn.client._own["dot"]["number"]:
            turn.client._tell(dot=sitting.dot._asdict())

    def note_trouble(self, words: str) -> None:
        """What is wrong with this frame's picture, if anyone judges it. Empty if nothing is."""
        if (turn := self._turn) and turn.sitting:
            turn.troubles[words] += 1

    def _obey(self, client: Client, command: object, answer: Future[State]) -> None:
        try:
            is_answered_later = self._do(client, command)
        except PupiledgeError as error:
            return answer.set_exception(error)
        if is_answered_later and self._turn:
            self._turn.answers.append(answer)
        else:
            answer.set_result(client.state())

    def _do(self, client: Client, command: object) -> bool:
        """Whether the answer must wait for the result."""
        turn = self._turn if self._turn and self._turn.client is client else None
        sitting = turn and turn.sitting
        if turn:
            turn.heard = monotonic()
        match command:
            case {"do": "calibrate", **more}:
                guided = GuidedSitting(more.get("circle") is True, _checked_area(more.get("area", WHOLE_SCREEN)))
                self._begin(client, guided, more.get("aspect", USUAL_ASPECT))
            case {"do": "begin", **more}:
                self._begin(client, TimedSitting(), more.get("aspect", USUAL_ASPECT))
            case {"do": "shown" | "show" | "finish"} if client._own["sitting"] is None:
                raise UsageError("no sitting has begun")
            case {"do": "shown", "dot": int(number)}:
                if isinstance(sitting, GuidedSitting):
                    sitting.shown(number)
            case {"do": "show", "at": None | [_, _] as at}:
                if at and not all(_is_within(share, -1, 2) for share in at):
                    raise UsageError("a dot's x and y must be fractions of the screen, from 0 to 1, not pixels")
                if isinstance(sitting, TimedSitting):
                    sitting.show((float(at[0]), float(at[1])) if at else None)
            case {"do": "finish"}:
                if turn and isinstance(sitting, TimedSitting):
                    sitting.finish()
                    self._work(turn, partial(self._conclude, turn, sitting))
                return turn is not None
            case {"do": "cancel"}:
                self._cancel(client)
            case {"do": "restore"}:
                turn = self._take_turn(client, None)
                self._work(turn, partial(self._restore, turn.keeper))
                return True
            case _:
                raise UsageError("that is no command, or it lacks a part")
        return False

    def _begin(self, client: Client, sitting: Sitting, aspect: Any) -> None:
        if not _is_within(aspect, 0.1, 10):
            raise UsageError("aspect must be the screen's width over its height")
        if not self._keeper().tracker.tells_gaze:
            raise PupiledgeError(NEEDS_GAZE)
        self._keeper().check_place()
        self._take_turn(client, sitting, aspect)

    def _take_turn(self, client: Client, sitting: Sitting | None, aspect: float = USUAL_ASPECT) -> _Turn:
        self._cancel(client)
        if self._turn:
            is_own = self._turn.client is client
            whose = "the last sitting is being judged" if is_own else "another page or program is calibrating"
            raise PupiledgeError(f"{whose}; try again when that is over")
        self._turn = turn = _Turn(client, self._keeper(), sitting, aspect)
        dot = sitting.dot._asdict() if isinstance(sitting, GuidedSitting) else None
        client._tell(sitting=os.urandom(4).hex(), dot=dot, result=None)
        return turn

    def _cancel(self, client: Client) -> None:
        """It is too late once the last dot is over."""
        if (turn := self._turn) and turn.client is client and turn.sitting:
            self._break_off(turn, CANCELLED)

    def _break_off(self, turn: _Turn, words: str) -> None:
        assert turn.sitting
        if words != CANCELLED:
            log.info("the calibration is not changed: %s", words)
        self._end(turn, _result(Outcome(False, words), [*turn.sitting.looks]), None)

    def _work(self, turn: _Turn, job: Callable[[], Ending]) -> None:
        """Fitting and saving take many frames' time. The thread is no daemon, so that a save is never cut short."""
        dots, turn.sitting = [*turn.sitting.looks] if turn.sitting else [], None

        def work() -> None:
            ending: Ending = _result(Outcome(False, "It failed; the tracker's log says why."), dots), None
            try:
                ending = job()
                facts_of(ending[1])  # its id is slow to work out the first time
            except PupiledgeError as error:
                log.warning("%s", error)
                ending = _result(Outcome(False, str(error)), dots), None
            finally:
                self._queue.append(partial(self._end, turn, *ending))

        threading.Thread(target=work, name="pupiledge fit", daemon=False).start()

    def _conclude(self, turn: _Turn, sitting: Sitting) -> Ending:
        rival = turn.keeper.rival()
        outcome = judged(sitting, rival, turn.keeper.orientation, turn.aspect)
        count, trouble = max(((count, words) for words, count in turn.troubles.items() if words), default=(0, ""))
        if self._keeper() is not turn.keeper:
            outcome = Outcome(False, RELOADED)
        elif outcome.scored is None and count > TROUBLED_SHARE * turn.troubles.total():
            outcome = outcome._replace(words=trouble)
        best = None if outcome.rival_error is None else rival
        if outcome.wins and outcome.scored:
            turn.keeper.save(best := outcome.scored.calibration)
        log.info("%s%s", "" if outcome.wins else "the calibration is not changed: ", outcome.words)
        return _result(outcome, [*sitting.looks]), best

    def _restore(self, keeper: Keeper) -> Ending:
        calibration = keeper.swap()
        result = _result(Outcome(True, "The calibration before is back."), [])
        return result | {"error": calibration.error, "grid": calibration.grid}, calibration

    def _end(self, turn: _Turn, result: State, best: Calibration | None) -> None:
        if best:
            turn.keeper.use(best)
        self._turn = None
        turn.client._tell(dot=None, result=result)
        for answer in turn.answers:
            answer.set_result(turn.client.state())
