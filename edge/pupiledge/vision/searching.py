"""Looking for the faces that are not being followed yet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.detector import ALL_LEVELS, SKIP_EVEN_ROWS, SKIP_ODD_ROWS
from pupiledge.engine.kernels.lines import EyeLine, EyePair
from pupiledge.model.parts import Thresholds
from pupiledge.vision.eyes import EyeFinder, evidence
from pupiledge.vision.faces import SURE_MARGIN, Face, FaceFinder, close_ups, levels_from

# A quick search takes every other row of windows. A face is hit on several rows, so one nearly always finds it.
ROWS_IN_TURN = (SKIP_ODD_ROWS, SKIP_EVEN_ROWS)
THOROUGH_SEARCHES = 13  # one in so many of those that run whatever the picture does, so that a faint face is found too


class Sighting(NamedTuple):
    face: Face
    eyes: EyePair
    evidence: float
    sure: bool


class Searcher:
    """Each search gives the likeliest user first: the sure faces by size, then the doubtful ones by their evidence.

    Faces on the `known` lines are passed over.
    """

    def __init__(self, faces: FaceFinder, eyes: EyeFinder, thresholds: Thresholds) -> None:
        self._faces, self._eyes, self._thresholds = faces, eyes, thresholds
        self._turns, self._unasked = [1, 1], 0  # the rows that the last quick and thorough searches took

    def still(self, frame: np.ndarray) -> list[Sighting]:
        found = self._real(frame, self._faces.search(frame, self._thresholds.still_hit, ALL_LEVELS))
        return self._or_close_up(frame, found, close_ups(*frame.shape[:2]))

    def whole(self, frame: np.ndarray, known: Sequence[EyeLine]) -> list[Sighting]:
        found = self._real(frame, self._faces.search(frame, self._thresholds.stream_hit, ALL_LEVELS, known))
        return found if known else self._or_close_up(frame, found, close_ups(*frame.shape[:2]))

    def half(
        self, frame: np.ndarray, known: Sequence[EyeLine], least: float = 0.0, thorough: bool | None = None
    ) -> list[Sighting]:
        """For faces with at least about `least` Q8 pixels between the eyes.

        A thorough search takes fainter hits, and tries close-ups. Unless the caller says, one is thorough now and then.
        """
        if thorough is None:
            self._unasked += 1
            thorough = self._unasked % THOROUGH_SEARCHES == 0
        turn = self._turns[thorough] = 1 - self._turns[thorough]
        strict, generous = self._thresholds.stream_hit, self._thresholds.still_hit
        threshold = (strict + generous) // 2 if thorough else strict
        found = self._real(frame, self._faces.search(frame, threshold, levels_from(least) | ROWS_IN_TURN[turn], known))
        if known:
            return found
        if not found:
            return self._or_close_up(frame, [], close_ups(*frame.shape[:2])) if thorough else []
        every = self.whole(frame, known)  # the other rows may hold a larger face
        return _ranked(every + [new for new in found if not any(new.face.line.near(s.face.line, 1) for s in every)])

    def at(self, frame: np.ndarray, line: EyeLine) -> list[Sighting]:
        """A face where one was before."""
        face = self._faces.fit_twice(frame, line)
        return self._real(frame, [face]) if face else []

    def _or_close_up(self, frame: np.ndarray, found: list[Sighting], lines: Sequence[EyeLine]) -> list[Sighting]:
        """A close-up fills the frame, so it is looked for only where no sure face is."""
        if not lines or any(sighting.sure for sighting in found):
            return found
        close = self._real(frame, self._faces.among(frame, lines))
        return _ranked(found + close)[:1] if close else found

    def _real(self, frame: np.ndarray, faces: list[Face]) -> list[Sighting]:
        found, least = [], self._thresholds.face
        for face in faces:
            eyes = self._eyes.fit_on_face(frame, face)
            if (weight := evidence(face, eyes)) >= least:
                found.append(Sighting(face, eyes, weight, weight >= least + SURE_MARGIN))
        return _ranked(found)


def _ranked(sightings: list[Sighting]) -> list[Sighting]:
    return sorted(sightings, key=lambda s: (s.sure, s.face.line.length if s.sure else s.evidence), reverse=True)
