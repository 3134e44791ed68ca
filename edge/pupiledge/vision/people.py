"""Who is in view of a stream, and which of them is the user: the nearest person who stays."""

from itertools import combinations
from math import inf

import numpy as np

from pupiledge.vision.changes import ChangeWatch
from pupiledge.vision.faces import FaceFinder
from pupiledge.vision.following import LOST_SHIFT, Follower
from pupiledge.vision.person import Person
from pupiledge.vision.searching import Searcher, Sighting

MOST_FACES = 8
WAIT_S = 1.0  # a lost person keeps their id this long, and nobody takes a lost user's place
KEPT_PLACE_S = 10.0  # a user who comes back to their place within this time need not stay first
RESTLESS_S = 2.5  # with no user, someone who is in view this long is no passer-by, however they move
CLEARLY_NEARER = 1.25  # as a ratio of the faces' sizes
MAYBE_NEARER = 1.15  # the same for eye distances, which also change as a head turns
LOOKOUT_S = 0.3  # how often, while the user is followed, the search for other people may run
QUIET_LOOKOUT_S = 2.0  # how often it runs for a nearer face when little in the picture has changed
ARRIVAL_AREA = 2.0  # in squares of a face's eye distance: a third of its head
SPREAD_SEARCH_PERIOD = 0.07  # seconds; a slower stream is searched whole, or a face would wait over 0.2 s
USUAL_PERIOD = 1 / 30  # stands in for a step of the caller's clock that is not forwards


class People:
    """Up to `most` people are reported. More are followed only while they may become the user."""

    def __init__(self, faces: FaceFinder, searcher: Searcher, follower: Follower, most: int) -> None:
        self._faces, self._searcher, self._follower, self._most = faces, searcher, follower, most
        self.last_id = 0
        self.forget()

    def forget(self) -> None:
        """Ids count on, so that no two people share one."""
        self._known: list[Person] = []
        self._user: Person | None = None
        self._departed: Person | None = None  # the last user who stayed and was then given up
        self._reported: Person | None = None  # the user in the last frame's result
        self._vacant_since = self._quiet_lookout_due = -inf
        self._changes = ChangeWatch()
        self._t, self._now, self._number, self._lookout_due = -inf, 0.0, 0, 0.0

    def step(self, frame: np.ndarray, t: float) -> tuple[Person | None, list[Person]]:
        """The user, if they are to be reported for this frame, and the others."""
        period, self._t, before = t - self._t, t, self._now
        self._now = now = before + (period if 0 < period < 1e6 else USUAL_PERIOD)
        self._number += 1
        just_lost = False
        for person in self._known:
            if person.seen == before:
                just_lost |= not self._follow(person, frame)
        user = self._user
        if user and user.seen == now and len(self._known) == 1 and now < self._lookout_due and not self._departed:
            return self._report(user), []
        self._part_merged(before)
        self._look(frame, whole=just_lost or not 0 <= period < SPREAD_SEARCH_PERIOD)
        self._choose(frame)
        user = self._report(self._user if self._user and self._user.seen == now else None)
        others = [person for person in self._in_view() if person is not self._user]
        others.sort(key=lambda person: person.id or inf)  # those who were reported keep their places
        return user, [self._named(person) for person in others[: self._most - 1]]

    def _in_view(self) -> list[Person]:
        return [person for person in self._known if person.seen == self._now]

    def _named(self, person: Person) -> Person:
        if person.id is None:
            person.id = self.last_id = self.last_id + 1
        return person

    def _report(self, user: Person | None) -> Person | None:
        """A frame with no face stands between two users, for the receivers that get no id."""
        self._reported = user and self._named(user) if self._reported in (None, user) else None
        return self._reported

    def _follow(self, person: Person, frame: np.ndarray) -> bool:
        """A fit may slide onto a face that comes in front. Its size gives that away."""
        if self._follower.rests(frame, self._number, person.look, self._t):
            person.before, person.seen = person.line, self._now
            return True
        followed = self._follower.follow(frame, self._number, person.line)
        if followed is None or not person.is_as_large(followed[1]):
            return False
        person.before = person.line
        person.moved(*followed, self._now)
        return True

    def _part_merged(self, before: float) -> None:
        """Of two tracks on one face, the one that jumped there has lost its own."""
        for pair in combinations(self._in_view(), 2):
            if pair[0].line.near(pair[1].line, 2 * LOST_SHIFT):
                jumped = max(pair, key=lambda person: person.before.shift_to(person.line))
                jumped.line, jumped.seen = jumped.before, before

    def _look(self, frame: np.ndarray, whole: bool) -> None:
        now, user = self._now, self._user
        for person in (*self._known, self._departed):
            if person and person.seen < now:
                self._recognise(self._searcher.at(frame, person.line))
        known = [person.line for person in self._in_view()]
        if user is None or user.seen < now:
            self._recognise((self._searcher.whole if whole else self._searcher.share)(frame, self._number, known))
        elif now >= self._lookout_due:
            has_room = len(known) < self._most or self._departed
            least = 0.0 if has_room else MAYBE_NEARER * user.line.length
            changed = self._changes.changed(frame, ARRIVAL_AREA * (least / 256) ** 2)
            if changed or now >= self._quiet_lookout_due:
                self._quiet_lookout_due = now + (0 if changed else QUIET_LOOKOUT_S)  # once more, as they may be blurred
                self._recognise(self._searcher.whole(frame, self._number, known, least))
        else:
            return
        self._lookout_due = now + LOOKOUT_S

    def _recognise(self, sightings: list[Sighting]) -> None:
        """Each lost person is the closest face that could be theirs. The other faces are new people."""
        now, in_view = self._now, self._in_view()
        free = [s for s in sightings if not any(person.line.near(s.face.line, 1.0) for person in in_view)]
        pairs = [(p, s) for p in self._known if p.seen < now for s in free if p.could_be(s.face.line, now)]
        for person, sighting in sorted(pairs, key=lambda pair: pair[0].line.shift_to(pair[1].face.line)):
            if person.seen < now and sighting in free:
                person.sighted(sighting, now)
                free.remove(sighting)
        self._known += [Person(sighting, now) for sighting in free[: max(MOST_FACES + 1 - len(self._in_view()), 0)]]

    def _choose(self, frame: np.ndarray) -> None:
        now, user = self._now, self._user
        self._known = [person for person in self._known if now - person.seen <= WAIT_S]
        if self._departed and now - self._departed.seen > KEPT_PLACE_S:
            self._departed = None
        if user and user not in self._known:
            if user.has_stayed and not (self._departed and self._departed.line.length > user.line.length):
                self._departed = user
            self._user, self._vacant_since, user = None, now, None
        if user and user.seen < now:
            return
        rivals = [person for person in self._in_view() if person is not user]
        self._user = user = self._returned(rivals) or (
            self._nearer(frame, user, rivals) if user else self._first(rivals)
        )
        if user and self._most == 1:
            least = MAYBE_NEARER * user.line.length
            self._known = [person for person in self._known if person is user or person.line.length > least]

    def _returned(self, rivals: list[Person]) -> Person | None:
        """The departed user, unless a nearer one has settled meanwhile."""
        departed, user = self._departed, self._user
        for rival in rivals:
            if departed and rival.arrived == self._now and departed.could_be(rival.line, departed.seen):
                self._departed = None
                if not (user and user.has_stayed and user.line.length > CLEARLY_NEARER * rival.line.length):
                    return rival
        return None

    def _first(self, people: list[Person]) -> Person | None:
        """Whoever comes into an empty view is the user at once. Those who came during the wait may be passing by."""
        now = self._now
        ready = [p for p in people if p.stays or p.arrived > self._vacant_since or now - p.arrived >= RESTLESS_S]
        return max(
            ready, key=lambda person: (person.stays, person.sure, person.sure * person.line.length), default=None
        )

    def _nearer(self, frame: np.ndarray, user: Person, rivals: list[Person]) -> Person:
        least = MAYBE_NEARER * user.line.length
        for rival in sorted(rivals, key=lambda person: -person.line.length):
            if rival.stays and rival.line.length > least and self._is_clearly_nearer(frame, rival, user):
                return rival
        return user

    def _is_clearly_nearer(self, frame: np.ndarray, rival: Person, user: Person) -> bool:
        """By the whole faces, and only if the rival is surely one. If not, they must stay anew to be asked again."""
        theirs, users = self._searcher.at(frame, rival.line), self._faces.fit_twice(frame, user.line)
        if theirs and users and (theirs[0].sure or not user.sure) and theirs[0].face.size > CLEARLY_NEARER * users.size:
            return True
        rival.settle(self._now)
        return False
