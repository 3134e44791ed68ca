"""Who is in view of a stream, and which of them is the user: the nearest person who stays."""

from collections.abc import Callable
from itertools import combinations
from math import inf

import numpy as np

from pupiledge.engine.base import Engine
from pupiledge.engine.kernels.lines import EyeLine, EyePair
from pupiledge.engine.kernels.track import Track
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
BUSY_LOOKOUTS = 4  # a picture that has kept changing for so many, with nobody new in it, is searched half as often
ARRIVAL_AREA = 2.0  # in squares of a face's eye distance: a third of its head
LONGEST_PERIOD = 0.15  # seconds; the first frame, and each of a slower stream, is searched whole
USUAL_PERIOD = 1 / 30  # stands in for a step of the caller's clock that is not forwards


class People:
    """Up to `most` people are reported. More are followed only while they may become the user."""

    def __init__(
        self,
        engine: Engine,
        faces: FaceFinder,
        searcher: Searcher,
        follower: Follower,
        new_track: Callable[[EyePair], Track],
        most: int,
    ) -> None:
        self._engine, self._faces, self._searcher, self._follower, self._most = engine, faces, searcher, follower, most
        self._new_track, self.last_id = new_track, 0
        self.forget()

    def forget(self) -> None:
        """Ids count on, so that no two people share one."""
        self._known: list[Person] = []
        self._user: Person | None = None
        self._departed: Person | None = None  # the last user who stayed and was then given up
        self._reported: Person | None = None  # the user in the last frame's result
        self._vacant_since = self._quiet_lookout_due = -inf
        self._changes = ChangeWatch(self._engine)
        self._busy_lookouts = 0
        self._least_area = 0.0  # pixels that a newcomer would change; 0 until there has been a lookout for this user
        self.calm_for = 0.0  # seconds after the last frame in which only the user's eyes need watching
        self._t, self._now, self._lookout_due = -inf, 0.0, 0.0

    def step(
        self, frame: np.ndarray, t: float, last_t: float, carried: Track | None
    ) -> tuple[Person | None, list[Person]]:
        """The user, if they are to be reported for this frame, and the others.

        For `calm_for` seconds after a step, the caller may carry the user's track on by itself. `last_t` is the time
        of the frame before, and `carried` a track that is at this frame already.
        """
        user = self._user
        if user and self.calm_for and last_t > self._t:
            self._now, self._t = self._now + last_t - self._t, last_t
            user.seen, user.line = self._now, user.track.line
        period, self._t, before = t - self._t, t, self._now
        self._now = now = before + (period if 0 < period < 1e6 else USUAL_PERIOD)
        just_lost = False
        for person in self._known:
            if person.track is carried:
                person.moved(now)
            elif person.seen == before and not self._follower.follow(frame, t, person, now):
                just_lost = True
        if user and user.seen == now and len(self._known) == 1 and not self._departed:
            if now >= self._lookout_due:
                self._look_out(frame, user, [user.line])
            if len(self._known) == 1 and user is self._reported:
                self.calm_for = self._lookout_due - now
                return user, []
        self.calm_for = 0.0
        if len(self._known) > 1:
            self._part_merged(before)
        self._look(frame, just_lost or not 0 <= period < LONGEST_PERIOD, now - before)
        if not (self._known or self._departed):
            return None, []
        self._choose(frame)
        user = self._report(self._user if self._user and self._user.seen == now else None)
        others = [person for person in self._in_view() if person is not self._user]
        others.sort(key=lambda person: person.id or inf)  # those who were reported keep their places
        return user, [self._named(person) for person in others[: self._most - 1]]

    def calm_after(self, frame: np.ndarray, t: float) -> float:
        """A cheap lookout for when the calm has run out. Gives the seconds that it goes on, or 0 if a step is due."""
        now = self._now + t - self._t
        if not (self.calm_for and now < self._quiet_lookout_due and self._changes.is_under(frame, self._least_area)):
            return 0.0
        self._lookout_due = now + LOOKOUT_S
        return LOOKOUT_S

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

    def _part_merged(self, before: float) -> None:
        """Of two tracks on one face, the one that jumped there has lost its own."""
        for pair in combinations(self._in_view(), 2):
            if pair[0].line.near(pair[1].line, 2 * LOST_SHIFT):
                jumped = max(pair, key=lambda person: person.before.shift_to(person.line))
                jumped.line, jumped.seen = jumped.before, before

    def _look(self, frame: np.ndarray, whole: bool, step: float) -> None:
        now, user = self._now, self._user
        for person in (*self._known, self._departed):
            if person and person.seen < now:
                self._recognise(self._searcher.at(frame, person.line))
        known = [person.line for person in self._in_view()]
        if user and user.seen == now:
            if now >= self._lookout_due:
                self._look_out(frame, user, known)
            return
        if whole:
            self._recognise(self._searcher.whole(frame, known))
            if in_view := self._in_view():  # no lookout need search this picture again
                self._changes.changed_area(frame, in_view[0].line)
                self._quiet_lookout_due = now + QUIET_LOOKOUT_S
        elif self._known:
            self._recognise(self._searcher.half(frame, known))
        elif due := self._changes.search_due(frame, now, step):
            search = self._searcher
            self._recognise(search.still(frame) if due == "still" else search.half(frame, [], 0, due == "thorough"))
        self._lookout_due, self._least_area = now + LOOKOUT_S, 0.0

    def _look_out(self, frame: np.ndarray, user: Person, known: list[EyeLine]) -> None:
        """For other people, while the user is followed."""
        self._lookout_due = self._now + LOOKOUT_S
        least = 0.0 if len(known) < self._most or self._departed else MAYBE_NEARER * user.line.length
        self._least_area = ARRIVAL_AREA * (least / 256) ** 2
        changed = self._changes.changed_area(frame, user.line) >= self._least_area
        self._busy_lookouts = self._busy_lookouts + 1 if changed and len(self._known) == 1 else 0
        if self._busy_lookouts > BUSY_LOOKOUTS and self._busy_lookouts % 2:
            return
        if changed or self._now >= self._quiet_lookout_due:
            self._quiet_lookout_due = self._now + (0 if changed else QUIET_LOOKOUT_S)  # once more: they may be blurred
            self._recognise(self._searcher.half(frame, known, least))

    def _recognise(self, sightings: list[Sighting]) -> None:
        """Each lost person is the closest face that could be theirs. The other faces are new people."""
        if not sightings:
            return
        now, in_view = self._now, self._in_view()
        free = [s for s in sightings if not any(person.line.near(s.face.line, 1.0) for person in in_view)]
        pairs = [(p, s) for p in self._known if p.seen < now for s in free if p.could_be(s.face.line, now)]
        for person, sighting in sorted(pairs, key=lambda pair: pair[0].line.shift_to(pair[1].face.line)):
            if person.seen < now and sighting in free:
                person.sighted(sighting, self._new_track(sighting.eyes), now)
                free.remove(sighting)
        room = max(MOST_FACES + 1 - len(self._in_view()), 0)
        self._known += [Person(sighting, self._new_track(sighting.eyes), now) for sighting in free[:room]]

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
