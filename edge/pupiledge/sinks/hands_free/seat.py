"""Whether a face that appears after a loss is the user's. The tracker does not recognise faces, so the seat decides."""

from collections import deque
from math import inf, radians
from statistics import median
from typing import NamedTuple

from pupiledge.records.sample import Head

LONGEST_LOSS_S = 5.4  # five seconds, and a moment to find the face
ARRIVING_S = 3.0  # from when it is found until it must have come to rest
REST_S, REST_M = 0.3, 0.015
SAME_PLACE_M = 0.05
SAME_SIZE = 1.1  # as a ratio of the distances that the sizes give
JUMP_M, JUMP_SIZE = 0.1, 1.25  # more than a turn of the head changes either by
MEMORY_S, MEMORY = 0.25, 12  # the seat is the median of so many places, so that the way out of it does not count


class Place(NamedTuple):
    bearing: float
    elevation: float
    distance: float

    def metres_from(self, other: "Place") -> float:
        """Across the picture."""
        return radians(abs(complex(self.bearing - other.bearing, self.elevation - other.elevation))) * self.distance

    def is_like(self, other: "Place", metres: float = SAME_PLACE_M, size: float = SAME_SIZE) -> bool:
        return self.distance / size < other.distance < self.distance * size and self.metres_from(other) < metres


def _place_of(head: Head) -> Place:
    return Place(head.bearing, head.elevation, head.distance)


def has_jumped(before: Head | None, after: Head | None) -> bool:
    """Across a short loss. The tracker gives the user's id to any face that soon appears near theirs."""
    return bool(before and after and not _place_of(before).is_like(_place_of(after), JUMP_M, JUMP_SIZE))


class Seat:
    """Where the user has been, until they are lost. Then the place where a face first comes to rest is held to it."""

    def __init__(self) -> None:
        self._places: deque[Place] = deque(maxlen=MEMORY)
        self._seen = self._next_kept = self._since = -inf
        self._last: Place | None = None  # the newcomer's
        self._rest = Place(0.0, 0.0, 0.0)
        self._found = inf
        self.has_had_company = False  # since the user was last seen

    def keep(self, head: Head | None, t: float) -> None:
        """The user is in view."""
        self._seen, self._last, self._found, self.has_had_company = t, None, inf, False
        if head and not 0 < self._next_kept - t <= MEMORY_S:
            self._next_kept = t + MEMORY_S
            self._places.append(_place_of(head))

    def lose_newcomer(self) -> None:
        """One who comes and goes elsewhere is someone else."""
        self.has_had_company |= self._last is not None and not self._holds(self._last)

    def is_retaken(self, head: Head | None, t: float) -> bool | None:
        """For each frame with a newcomer. None until it is clear."""
        self._found = min(self._found, t)
        is_in_time = 0 <= self._found - self._seen <= LONGEST_LOSS_S and t - self._found < ARRIVING_S
        if self.has_had_company or not (is_in_time and head and self._places):
            return False
        place = _place_of(head)
        if self._last is None or place.metres_from(self._rest) > REST_M:
            self._rest, self._since = place, t
        self._last = place
        return self._holds(place) if t - self._since >= REST_S else None

    def _holds(self, place: Place) -> bool:
        return Place(*map(median, zip(*self._places, strict=True))).is_like(place)
