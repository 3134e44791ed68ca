"""Everyone in a stream. Each frame, they are followed, the schedule may order a search, and the user is chosen."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from math import inf

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.lines import EyeLine
from pupiledge.vision import timing
from pupiledge.vision.choice import Choice
from pupiledge.vision.faces import HEAD_ROOM
from pupiledge.vision.following import Means, Track
from pupiledge.vision.person import Person
from pupiledge.vision.schedule import LOST_SIGHT, NOBODY, SOMEONE_KNOWN, USER_IN_VIEW, Schedule
from pupiledge.vision.searching import Searcher, Sighting

MOST_FACES = 8
MAYBE_NEARER = 1.15  # as a ratio of eye distances, which also change as a head turns
ONE_FACE = 0.4  # eye distances within which two fits must be on the same face


class People:
    """Up to `most` people are reported. More are followed only while they may become the user."""

    def __init__(self, engine: Engine, means: Means, most: int, ids: Iterator[int]) -> None:
        self._means, self._most, self._ids = means, most, ids
        self._searcher = Searcher(means.faces, means.eyes, means.thresholds)
        self._schedule, self._choice = Schedule(engine), Choice()
        self._known: list[Person] = []
        self._last = -inf  # the time of the frame before
        self._quiet_until = -inf  # until then, a user who is alone and is followed leaves nothing to decide

    def step(self, frame: np.ndarray, clock: timing.Clock) -> tuple[Person | None, Sequence[Person]]:
        """The user, if this frame has one, and the others who are to be reported."""
        now, last, self._last = clock.now, self._last, clock.now
        lost_sight, is_anyone_unseen = clock.is_slow, False
        for person in self._known:
            if person.seen != last:
                is_anyone_unseen = True
            elif not person.follow(frame, now):
                is_anyone_unseen = lost_sight = True
        if now < self._quiet_until and not (lost_sight or is_anyone_unseen):
            return person, ()
        if len(self._known) > 1:
            is_anyone_unseen |= self._part_merged(now, last)
        if is_anyone_unseen or self._choice.departed:
            self._look_where_they_were(frame, now)
        self._search(frame, clock, lost_sight or last == -inf)
        if is_anyone_unseen:
            self._known = [person for person in self._known if now - person.seen <= timing.WAIT_S]
        user = self._choice.step(self._known, now)
        if user and user.id is None:
            user.id = next(self._ids)
        others = self._others(now) if len(self._known) > (1 if user else 0) else ()
        is_alone = user and len(self._known) == 1 and not (self._choice.departed or self._searcher.is_unfinished)
        self._quiet_until = self._schedule.next_due() if is_alone else -inf
        return user, others

    def sees_anyone(self, now: float) -> bool:
        return any(person.sure for person in self._in_view(now))

    def _in_view(self, now: float) -> list[Person]:
        return [person for person in self._known if person.seen == now]

    def _part_merged(self, now: float, last: float) -> bool:
        """Of two tracks on one face, the one that jumped there has lost its own. Returns whether any has."""
        has_parted = False
        for pair in combinations(self._in_view(now), 2):
            if pair[0].line.near(pair[1].line, ONE_FACE):
                jumped = max(pair, key=lambda person: person.before.shift_to(person.line))
                jumped.line, jumped.seen, has_parted = jumped.before, last, True
        return has_parted

    def _look_where_they_were(self, frame: np.ndarray, now: float) -> None:
        for person in (*self._known, self._choice.departed):
            if person and person.seen < now:
                self._recognise(frame, self._searcher.at(frame, person.line), now)

    def _search(self, frame: np.ndarray, clock: timing.Clock, lost_sight: bool) -> None:
        now, user, departed = clock.now, self._choice.user, self._choice.departed
        if user and user.seen == now:
            wants_anyone = len(self._known) < self._most or departed
            cue, line, least = USER_IN_VIEW, user.line, 0.0 if wants_anyone else MAYBE_NEARER * user.track.length
        else:
            cue, line, least = LOST_SIGHT if lost_sight else SOMEONE_KNOWN if self._known else NOBODY, None, 0.0
        if self._searcher.is_unfinished:
            self._recognise(frame, self._searcher.go_on(frame, self._lines(now)), now)
        if search := self._schedule.search_due(frame, clock, cue, line, least):
            self._recognise(frame, self._searcher.run(search, frame, self._lines(now), least), now)

    def _lines(self, now: float) -> list[EyeLine]:
        return [person.line for person in self._in_view(now)]

    def _recognise(self, frame: np.ndarray, sightings: list[Sighting], now: float) -> None:
        """Each lost person is the closest face that could be theirs. The other faces are new people."""
        if not sightings:
            return
        found = (Track(self._means, frame, sighting, now) for sighting in sightings)
        free = [
            track
            for track in found
            if not any(person.line.near(track.line, HEAD_ROOM) for person in self._in_view(now))
        ]
        pairs = [(person, track) for person in self._known for track in free if person.could_be(track, now)]
        for person, track in sorted(pairs, key=lambda pair: pair[0].line.shift_to(pair[1].line)):
            if person.seen < now and track in free:
                person.sighted(track, now)
                free.remove(track)
        # A face that is half uncovered fits badly. As a new person it would keep its owner from being recognised.
        new = [track for track in free if not any(person.line.near(track.line, ONE_FACE) for person in self._known)]
        self._known += [Person(track, now) for track in new[: max(MOST_FACES + 1 - len(self._in_view(now)), 0)]]

    def _others(self, now: float) -> list[Person]:
        """With one face to report, those who cannot become the user are no longer followed."""
        user = self._choice.user
        if self._most == 1 and user and user.seen == now:
            least = MAYBE_NEARER * user.line.length
            self._known = [person for person in self._known if person is user or person.line.length > least]
        others = [person for person in self._in_view(now) if person is not user]
        others = sorted(others, key=lambda person: person.id or inf)[: self._most - 1]  # the reported keep their places
        for person in others:
            person.id = person.id or next(self._ids)
        return others
