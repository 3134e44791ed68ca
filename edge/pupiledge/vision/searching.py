"""Looking for the faces that are not being followed yet."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from pupiledge.engine.kernels.detector import SKIP_EVEN_ROWS, SKIP_ODD_ROWS
from pupiledge.engine.kernels.lines import EyeLine, EyePair
from pupiledge.model.parts import Thresholds
from pupiledge.vision.eyes import EyeFinder
from pupiledge.vision.faces import HEAD_ROOM, Face, FaceFinder, close_ups, levels_from
from pupiledge.vision.judging import eye_evidence

# The kinds of search, from the cheapest to the dearest.
QUICK = "quick"  # every other row of the detector's windows; a face is hit on several, so this nearly always finds it
THOROUGH = "thorough"  # the same rows, but fainter hits and close-ups too
WHOLE = "whole"  # every row, and close-ups
STILL = "still"  # the same, with the faintest hits
ROWS_IN_TURN = (SKIP_ODD_ROWS, SKIP_EVEN_ROWS)
AT_A_TIME = 4  # candidates, which cost about as much as a scan


class Sighting(NamedTuple):
    face: Face
    eyes: EyePair
    evidence: float
    sure: bool


def sighting_of(face: Face, eyes: EyePair, thresholds: Thresholds) -> Sighting:
    evidence = face.score + eye_evidence(eyes[0]) + eye_evidence(eyes[1])
    return Sighting(face, eyes, evidence, evidence >= thresholds.face + thresholds.sure_face)


class Searcher:
    """Each search gives the likeliest user first: the sure faces by size, then the doubtful ones by their evidence."""

    def __init__(self, faces: FaceFinder, eyes: EyeFinder, thresholds: Thresholds) -> None:
        self._faces, self._eyes, self._thresholds = faces, eyes, thresholds
        strict, generous = thresholds.stream_hit, thresholds.still_hit
        self._least_hits = {QUICK: strict, THOROUGH: (strict + generous) // 2, WHOLE: strict, STILL: generous}
        self._rows = {kind: cycle(ROWS_IN_TURN) for kind in (QUICK, THOROUGH)}
        self._waiting: Iterator[EyeLine] = iter(())
        self.is_unfinished = False

    def run(self, kind: str, frame: np.ndarray, known: Sequence[EyeLine] = (), least: float = 0.0) -> list[Sighting]:
        """For faces with at least about `least` Q8 pixels between the eyes, other than those on the `known` lines."""
        rows = next(self._rows[kind]) if kind in self._rows else 0
        threshold, part = self._least_hits[kind], levels_from(least) | rows
        if known and kind == THOROUGH:
            self._waiting, self.is_unfinished = self._faces.scan_beside(frame, threshold, part, known[0]), True
            return []
        if known:
            return self._among(frame, _with_room(self._faces.scan_beside(frame, threshold, part, known[0]), known))
        found = self._real(frame, self._faces.search(frame, threshold, part))
        if found and rows:  # the first face to be followed must be the nearest, and the other rows may hold it
            every = self.run(WHOLE, frame)
            return _ranked(
                every + [new for new in found if not any(new.face.line.near(s.face.line, HEAD_ROOM) for s in every)]
            )
        return found if kind == QUICK else self._or_close_up(frame, found)

    def go_on(self, frame: np.ndarray, known: Sequence[EyeLine]) -> list[Sighting]:
        """Beside a followed face, later frames try a thorough search's candidates, so that no record is late."""
        lines = [*islice(_with_room(self._waiting, known), AT_A_TIME)]
        self.is_unfinished = len(lines) == AT_A_TIME
        return self._among(frame, lines)

    def at(self, frame: np.ndarray, line: EyeLine) -> list[Sighting]:
        """A face where one was before."""
        face = self._faces.fit_twice(frame, line)
        return self._real(frame, [face]) if face else []

    def _or_close_up(self, frame: np.ndarray, found: list[Sighting]) -> list[Sighting]:
        """A close-up fills the frame, so it is looked for only where no sure face is."""
        if any(sighting.sure for sighting in found):
            return found
        close = self._among(frame, close_ups(*frame.shape[:2]))
        return _ranked(found + close)[:1] if close else found

    def _among(self, frame: np.ndarray, lines: Iterable[EyeLine]) -> list[Sighting]:
        return self._real(frame, self._faces.among(frame, lines))

    def _real(self, frame: np.ndarray, faces: list[Face]) -> list[Sighting]:
        sightings = (sighting_of(face, self._eyes.fit_on_face(frame, face), self._thresholds) for face in faces)
        return _ranked([sighting for sighting in sightings if sighting.evidence >= self._thresholds.face])


def _with_room(lines: Iterable[EyeLine], known: Sequence[EyeLine]) -> Iterator[EyeLine]:
    return (line for line in lines if not any(other.near(line, HEAD_ROOM) for other in known))


def _ranked(sightings: list[Sighting]) -> list[Sighting]:
    return sorted(sightings, key=lambda s: (s.sure, s.face.line.length if s.sure else s.evidence), reverse=True)
