"""Which of the known people is the user: the nearest person who stays. It sees no pixel."""

from math import inf

from pupiledge.vision import timing
from pupiledge.vision.person import Person

# The states. Only in FOLLOWED does a frame have a user.
VACANT = "vacant"
FOLLOWED = "followed"
AWAITED = "awaited"  # the user is out of sight, and nobody takes their place
CHANGING = "changing"  # one frame with no face stands between two users, for the receivers that get no id

# The cues.
CHOSEN, SEEN, UNSEEN, GIVEN_UP = "someone is chosen", "the user is seen", "the user is not seen", "the wait is over"

MOVES = {
    VACANT: {CHOSEN: FOLLOWED},
    FOLLOWED: {SEEN: FOLLOWED, UNSEEN: AWAITED, CHOSEN: CHANGING, GIVEN_UP: VACANT},
    CHANGING: {SEEN: FOLLOWED, UNSEEN: AWAITED, CHOSEN: FOLLOWED, GIVEN_UP: VACANT},
    AWAITED: {SEEN: FOLLOWED, UNSEEN: AWAITED, CHOSEN: FOLLOWED, GIVEN_UP: VACANT},
}

CLEARLY_NEARER = 1.25  # as a ratio of the faces' sizes


class Choice:
    def __init__(self) -> None:
        self.state = VACANT
        self.user: Person | None = None
        self.departed: Person | None = None  # a user who stayed and was then given up; their place is kept
        self._vacant_since = -inf

    def step(self, known: list[Person], now: float) -> Person | None:
        """The user, if this frame has one. Someone who has been out of sight for too long is no longer `known`."""
        if self.departed and now - self.departed.seen > timing.KEPT_PLACE_S:
            self.departed = None
        user = self.user
        if user and user not in known:
            self._give_up(now)
        elif user and user.seen < now:
            self.state = MOVES[self.state][UNSEEN]
        elif len(known) > (1 if user else 0) and (chosen := self._successor(known, now)):
            self.state, self.user = MOVES[self.state][CHOSEN], chosen
        elif user:
            self.state = MOVES[self.state][SEEN]
        return self.user if self.state == FOLLOWED else None

    def _give_up(self, now: float) -> None:
        """One place is kept, and the nearer person's comes first."""
        leavers = [person for person in (self.user, self.departed) if person and person.has_stayed]
        self.departed = max(leavers, key=lambda person: person.size, default=None)
        self.state, self.user, self._vacant_since = MOVES[self.state][GIVEN_UP], None, now

    def _successor(self, known: list[Person], now: float) -> Person | None:
        user, departed = self.user, self.departed
        rivals = [person for person in known if person.seen == now]
        for rival in rivals:
            if departed and departed.is_back_as(rival):
                self.departed = None
                if not (user and user.has_stayed and _is_clearly_nearer(user, rival)):
                    return rival
        if user:
            ready = [rival for rival in rivals if rival.stays and _is_clearly_nearer(rival, user)]
        else:  # whoever comes into an empty view is the user at once, but those who came earlier may be passing by
            patience = now - timing.RESTLESS_S
            ready = [rival for rival in rivals if rival.stays or not patience < rival.arrived <= self._vacant_since]
        return max(ready, key=lambda rival: (rival.stays, rival.sure, rival.sure * rival.size), default=None)


def _is_clearly_nearer(one: Person, other: Person) -> bool:
    """A doubtful face never outranks a sure one."""
    return one.sure >= other.sure and one.size > CLEARLY_NEARER * other.size
