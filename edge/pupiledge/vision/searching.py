"""Looking for the faces that are not being followed yet."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.detector import ALL_LEVELS, SKIP_EVEN_ROWS, SKIP_ODD_ROWS
from pupiledge.model.parts import Thresholds
from pupiledge.vision.eyes import EyeFinder, EyePair, evidence
from pupiledge.vision.faces import SURE_MARGIN, EyeLine, Face, FaceFinder, close_ups, levels_from

# With nobody in view each frame searches one of three sets of pyramid levels that cost about the same, and every
# other row of it. A face is hit on several rows, so three frames nearly always find it, and six surely.
SEARCH_SHARES = [levels | rows for rows in (SKIP_ODD_ROWS, SKIP_EVEN_ROWS) for levels in (1, 0x2AAAAAAA, 0x15555554)]
PATIENT_SEARCH_FRAMES = 13  # how often the search is more generous, so that a faint face is found in the end
CLOSE_UP_FRAMES = 3  # how often one place for a close-up is tried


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

    def still(self, frame: np.ndarray) -> list[Sighting]:
        found = self._real(frame, self._faces.search(frame, self._thresholds.still_hit, ALL_LEVELS))
        return self._or_close_up(frame, found, close_ups(*frame.shape))

    def whole(self, frame: np.ndarray, number: int, known: Sequence[EyeLine], least: float = 0.0) -> list[Sighting]:
        """Frame `number` of a stream, for faces with at least about `least` Q8 pixels between the eyes."""
        found = self._real(frame, self._faces.search(frame, self._hit_threshold(number), levels_from(least), known))
        return found if known else self._or_close_up(frame, found, close_ups(*frame.shape))

    def share(self, frame: np.ndarray, number: int, known: Sequence[EyeLine]) -> list[Sighting]:
        """A sixth of the search, unless that glimpses a face: another level may then hold a larger one."""
        part = SEARCH_SHARES[number % len(SEARCH_SHARES)]
        glimpsed = self._real(frame, self._faces.search(frame, self._hit_threshold(number), part, known))
        if not glimpsed:
            lines = [] if known or number % CLOSE_UP_FRAMES else close_ups(*frame.shape)
            return self._or_close_up(frame, [], lines and [lines[number // CLOSE_UP_FRAMES % len(lines)]])
        found = self.whole(frame, number, known)
        return _ranked(found + [new for new in glimpsed if not any(new.face.line.near(s.face.line, 1) for s in found)])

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

    def _hit_threshold(self, number: int) -> int:
        strict, generous = self._thresholds.stream_hit, self._thresholds.still_hit
        return strict if number % PATIENT_SEARCH_FRAMES else (strict + generous) // 2

    def _real(self, frame: np.ndarray, faces: list[Face]) -> list[Sighting]:
        found, least = [], self._thresholds.face
        for face in faces:
            eyes = self._eyes.fit_on_face(frame, face)
            if (weight := evidence(face, eyes)) >= least:
                found.append(Sighting(face, eyes, weight, weight >= least + SURE_MARGIN))
        return _ranked(found)


def _ranked(sightings: list[Sighting]) -> list[Sighting]:
    return sorted(sightings, key=lambda s: (s.sure, s.face.line.length if s.sure else s.evidence), reverse=True)
