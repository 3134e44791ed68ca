"""People who want to click on something. They see the pointer late, and blink as they go."""

from collections.abc import Iterable
from itertools import islice

from pointing.habits import COLUMNS, ROWS, TILES, blink, hold, move, shut
from pointing.people import FOV, FPS, HEIGHT, MIDDLE, WIDTH, Pose, Sitter
from pointing.rig import Rig
from pupiledge import Calibration

LEANS = (0.38, 0.65)  # metres; they calibrate at 0.5
PATIENCE_S = 8.0  # a choice that takes longer has failed
REACTION_S = (0.25, 0.5)
BLINK_EVERY_S = 4.0
BUTTON = 0.02  # of the screen's width, each way
SPAN = 40 + 30j  # the degrees that people learn to turn for the whole screen
CLUMSINESS = 0.15  # the spread of a turn, as a share of its length


class Chooser:
    """Each choice is judged by its first click."""

    def __init__(self, sitter: Sitter, rig: Rig, way: str) -> None:
        self._sitter, self._rig, self._host, self._by_blink = sitter, rig, rig.hosts[way], "blink" in way
        self.pose, self._began, self._presses = Pose(), 0, 0

    def play(self, poses: Iterable[Pose]) -> None:
        for self.pose in poses:
            self._rig.show(self._sitter.frame(self.pose))

    def begin(self) -> None:
        self._began, self._presses = self._rig.frames, len(self._host.presses)

    def is_trying(self) -> bool:
        return len(self._host.presses) == self._presses and self._rig.frames - self._began < PATIENCE_S * FPS

    def watch(self) -> complex:
        """From the target to the pointer, as it was a reaction's time ago."""
        rng, pose = self._sitter.rng, self.pose
        seconds = rng.uniform(*REACTION_S)
        if rng.random() < seconds / BLINK_EVERY_S:
            self.play([*blink(pose, rng), pose])
        self.play(hold(pose, 0.1))
        seen = self._host.place
        self.play(hold(pose, seconds))
        return seen - pose.look

    def confirm(self) -> None:
        if self._by_blink:
            self.play([*shut(self.pose, self._sitter.rng.uniform(1.3, 2.0)), *hold(self.pose, 0.6)])

    def outcome(self) -> tuple[complex | None, float]:
        """From the target to the click, and the seconds that it took."""
        frame, place = next(islice(self._host.presses, self._presses, None), (self._rig.frames, None))
        return None if place is None else place - self.pose.look, (frame - self._began) / FPS


def _is_on_tile(miss: complex | None) -> bool:
    return miss is not None and abs(miss.real) < 0.5 / COLUMNS and abs(miss.imag) < 0.5 / ROWS


def _is_on_button(miss: complex | None, share: float = 1.0) -> bool:
    return miss is not None and max(abs(miss.real), abs(miss.imag) * HEIGHT / WIDTH) < share * BUTTON / 2


def tiles(sitter: Sitter, calibration: Calibration, way: str) -> list[tuple[bool, float]]:
    """After each lean, every tile in a random order. They look at its middle, and do not chase the pointer."""
    results = []
    with Rig([way], calibration, FOV) as rig:
        user = Chooser(sitter, rig, way)
        user.play(hold(Pose(), 2))
        for lean in LEANS:
            start = user.pose
            user.play(start._replace(distance=start.distance + (lean - start.distance) * i / 15) for i in range(1, 16))
            user.play(hold(user.pose, 2))
            order = [TILES[i] for i in sitter.rng.permutation(len(TILES))]
            for tile in sorted(order, key=lambda tile: tile == start.look):
                user.begin()
                user.play(move(user.pose, user.pose._replace(look=tile, turn=(tile - MIDDLE) * 8)))
                while user.is_trying():
                    user.watch()
                    user.confirm()
                miss, seconds = user.outcome()
                results.append((_is_on_tile(miss), seconds))
    return results


def buttons(sitter: Sitter, calibration: Calibration, way: str, count: int) -> list[tuple[bool, float]]:
    """Anywhere on the screen, and at least a tenth of it from the last. They nudge the pointer until it is well on."""
    results: list[tuple[bool, float]] = []
    rng = sitter.rng
    with Rig([way], calibration, FOV) as rig:
        user = Chooser(sitter, rig, way)
        user.play(hold(Pose(), 3))
        while len(results) < count:
            target = complex(*rng.uniform(0.03, 0.97, 2))
            if abs(target - user.pose.look) < 0.1:
                continue
            user.begin()
            user.pose = user.pose._replace(look=target)
            while user.is_trying():
                if _is_on_button(seen := user.watch(), 0.7):
                    user.confirm()
                    continue
                turn = -complex(seen.real * SPAN.real, seen.imag * SPAN.imag)
                turn *= 1 + complex(*rng.normal(0, CLUMSINESS, 2)) * (1 if abs(turn) < 5 else 0.5)
                user.play([*move(user.pose, user.pose._replace(turn=user.pose.turn + turn))])
            miss, seconds = user.outcome()
            results.append((_is_on_button(miss), seconds))
            user.play(hold(user.pose, 0.3))
    return results
