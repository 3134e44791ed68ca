"""A scripted person at a screen, whose events the tracker's own watchers tell. The booted guest uses it too."""

import random

from pupiledge.behaviour.fixations import FixationWatcher
from pupiledge.behaviour.lids import LidWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE, Eye, Gaze, Head, Sample, Screen

EYES = {
    "open": Eye(300, 200, 0, 0, 1, 0.98, True, "open", 0.3),
    "shut": Eye(300, 200, 0, 0, 0, 0.1, False, "shut", 0.02),
    "hidden": Eye(300, 200, 0, 0, 0, 0.0, False, "hidden", 0.2),
    "slits": Eye(300, 200, 0, 0, 0, 0.1, False, "shut", 0.095),
    "dull": Eye(300, 200, 0, 0, 1, 0.75, True, "open", 0.3),
    "unsure": Eye(300, 200, 0, 0, 1, 0.65, True, "open", 0.3),
    "unreadable": Eye(300, 200, 0, 0, 1, 0.2, False, "open", 0.3),
    "lowered": Eye(300, 200, 0, 0, 1, 0.9, True, "open", 0.19),
    "smiling": Eye(300, 200, 0, 0, 1, 0.98, True, "open", 0.23),
}


class Sitter:
    """`left` is the state of a left eye that never changes. `noise` is in fractions of the screen.

    The head turns on a neck, which swings the eyes. `seat` is the body's bearing, elevation and distance.
    `misread` is added to the head's pitch, as an expression does.
    """

    def __init__(self, send, fps=30, left=None, noise=0.0, **times):
        self.send, self.fps, self.left, self.noise, self.times = send, fps, left, noise, EventTimes(**times)
        self.seq, self.id, self.at, self.head, self.calibrated = 0, 1, (0.5, 0.5), (5.0, -8.0), True
        self.seat, self.misread, self.neck = (0.0, 0.0, 0.6), 0.0, 0.1
        self._random, self._watchers = random.Random(1), {}

    def _frames(self, seconds):
        for _ in range(round(seconds * self.fps)):
            self.seq += 1
            yield self.seq / self.fps

    def look(self, seconds, at=None, head=None, eyes="open"):
        self.at, self.head = at or self.at, head or self.head
        lids, fixations = self._watchers.setdefault(self.id, (LidWatcher(self.times), FixationWatcher(self.times)))
        for t in self._frames(seconds):
            x, y = (self._random.gauss(value, self.noise) for value in self.at)
            right, left = EYES[eyes], EYES[self.left or eyes]
            gaze = Gaze((0.5 - x) * 40, (y - 0.5) * 24, right.valid)
            events = lids.events(right, left, t) + fixations.events(gaze, t)
            screen = Screen(x, y) if gaze.valid and self.calibrated else None
            (yaw, pitch), (bearing, elevation, distance) = self.head, self.seat
            bearing, elevation = bearing + yaw * self.neck / distance, elevation - pitch * self.neck / distance
            head = Head(yaw + bearing, pitch - elevation + self.misread, 0, 320, 200, bearing, elevation, distance)
            self.send(Record(self.seq, t, Sample(True, left, right, (), self.id, gaze, head, events, None, screen)))
        return self

    def shut(self, seconds):
        return self.look(seconds, eyes="shut")

    def wink(self, seconds):
        self.left = "shut"
        self.look(seconds).left = None
        return self

    def away(self, seconds, bystander=False):
        self.id += seconds > 1
        for t in self._frames(seconds):
            self.send(Record(self.seq, t, NO_FACE._replace(bystander=bystander)))
        return self

    def resume(self):
        return self.look(0.6).shut(1.4).look(0.7).shut(1.4).look(0.4)
