"""A steady verdict for each person in view, from a few frames a second."""

from collections import deque
from collections.abc import Callable
from math import inf
from statistics import mode

from pupiledge.loop import View
from pupiledge.tracker import Tracker
from pupiledge.viewers.preview.trials import CHECKING, HARD_TO_FIND, Trials
from pupiledge.viewers.preview.verdict import Verdict, of_face, of_no_face
from pupiledge.vision.orientation import Orientation

PERIOD_S, FRAMES_HEARD = 0.24, 5  # a blink spoils two of the five at most
LAPSE_S = 2.0  # after so long with no frame, or with nobody looking, nothing is known
USER = 0  # stands for whoever is the user, or for their absence; the others go by their ids


def _steadied(verdicts: list[Verdict]) -> Verdict:
    """Good only if most are. Of equally common ones, the first."""
    faults = [verdict for verdict in verdicts if not verdict.good]
    return mode(faults if 2 * len(faults) >= len(verdicts) else verdicts)


class Judge:
    def __init__(self, tracker: Callable[[], Tracker]) -> None:
        self._tracker, self._trials = tracker, Trials()
        self._t, self._orientation = -inf, Orientation()
        self._recent: deque[dict[int, Verdict]] = deque(maxlen=FRAMES_HEARD)  # the newest first
        self._steady: dict[int, Verdict] = {}

    def verdicts(self, view: View) -> dict[int, Verdict]:
        since = view.record.t - self._t
        if not 0 <= since < LAPSE_S or view.orientation != self._orientation:
            self._recent.clear()
            self._trials.forget()
        elif since < PERIOD_S:
            return self._steady
        self._t, self._orientation = view.record.t, view.orientation
        if self._steady.get(USER) is CHECKING:
            self._recent.clear()
        self._recent.appendleft(present := self._of_frame(view))
        self._steady = {who: _steadied([each[who] for each in self._recent if who in each]) for who in present}
        return self._steady

    def _of_frame(self, view: View) -> dict[int, Verdict]:
        user, upright, orientation, tracker = view.record.unmirrored, view.upright, view.orientation, self._tracker()
        trouble = self._trials.trouble(tracker.bundle, upright, user, orientation, view.record.t)
        plain = of_face(upright, user, orientation, tracker.use_eye) if user.face else of_no_face(upright)
        # A trial that knows no cause gives way to a rule that does.
        verdict = trouble if trouble and (plain.good or trouble not in (CHECKING, HARD_TO_FIND)) else plain
        others = {other.id: of_face(upright, other, orientation, tracker.use_eye) for other in user.others if other.id}
        return {USER: verdict, **others}
