"""Whether the person who began a sitting is still there, and how long it has lasted."""

from math import dist, radians

from pupiledge.records.sample import NO_FACE, Head, Sample

LONGEST_STEP_S = 0.5  # a longer gap in the frames is not the person's fault, so it counts for no more than this
LEFT_S = 4.0
SAME_SEAT = 0.25  # of the head's distance from the camera


def _is_near(head: Head, other: Head) -> bool:
    aside = radians(dist((head.bearing, head.elevation), (other.bearing, other.elevation)))
    return max(aside, abs(other.distance / head.distance - 1)) < SAME_SEAT


class Attendance:
    """The tracker gives a new id after any gap or loss, so a face that comes back in the same seat is the sitter's."""

    def __init__(self) -> None:
        self.now = 0.0  # seconds
        self._t: float | None = None
        self._sitter, self._seen_at = NO_FACE, 0.0
        self._frames = self._gazes = 0

    @property
    def has_left(self) -> bool:
        return self.now - self._seen_at >= LEFT_S

    @property
    def seen_share(self) -> float:
        """Of the frames, those with a valid gaze."""
        return self._gazes / max(self._frames, 1)

    def add(self, sample: Sample, t: float) -> Sample:
        """Gives the sample back if it shows the sitter, and otherwise one with no face."""
        self.now += 0.0 if self._t is None else min(max(t - self._t, 0.0), LONGEST_STEP_S)
        self._t, last = t, self._sitter
        self._frames += 1
        is_another = sample.id != last.id and last.head and sample.head and not _is_near(last.head, sample.head)
        if is_another or not sample.face:
            return NO_FACE
        self._sitter, self._seen_at = sample, self.now
        self._gazes += bool(sample.gaze and sample.gaze.valid)
        return sample
