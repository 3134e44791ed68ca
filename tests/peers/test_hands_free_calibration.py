"""A scripted person uses the calibration page with their eyes alone, in a real browser.

The test is the frame loop. It sends each frame when the page asks for one, so that all goes by the frames' own clock.
"""

import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Calibration, Gaze, Sample, Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.behaviour.calibration import Grid
from pupiledge.desk import Desk
from pupiledge.loop import Status, View
from pupiledge.viewers.preview import Preview
from pupiledge.viewers.preview.verdict import BLURRED, Verdict
from support.desks import DOTS
from support.pages import errors, is_on_screen, resize, text
from support.pointing import Sitter
from support.running import until

PICTURE = np.full((48, 64), 128, np.uint8)
UNPACED = "const wait = setTimeout; setTimeout = (then, ms) => wait(then, ms <= 100 ? 0 : ms)"
YELLOW, YES, NO, MIDDLE = (0.97, 0.97), (0.2, 0.2), (0.8, 0.2), (0.4, 0.6)


def calibration(off=(0, 0), grid=(8, 6)):
    """For the Sitter, whose points it puts that far off."""
    looks = [Sample(True, None, None, gaze=Gaze((0.5 - x) * 40, (y - 0.5) * 24, True)) for x, y in DOTS]
    return replace(Calibration.fit(looks, np.add(DOTS, off)), grid=Grid(*grid), error=0.012)


class Room:
    def __init__(self, browser, path):
        self.browser, self.path, self.verdict = browser, path, Verdict("tracking", "Both eyes are clear.", True)
        self.user, self.in_loop, self._waits = Sitter(self._send, fps=4), threading.Lock(), True
        self.reload()
        self.desk = Desk(lambda: self.kept)
        self.preview = Preview(("127.0.0.1", 0), self.desk, lambda: self.kept)
        self.preview._judge.verdicts = lambda view: {0: self.verdict}

    def reload(self):
        self.kept = KeptCalibration(Settings(calibration=self.path, preview=True), Tracker())

    def open(self, saved=None):
        if saved:
            saved.save(self.path)
            self.reload()
        self.browser.get(f"http://127.0.0.1:{self.preview.port}/calibrate")
        self.browser.execute_cdp_cmd("Animation.setPlaybackRate", {"playbackRate": 50})
        return self.user.look(1, MIDDLE)

    def _send(self, record):
        in_use = self.kept.calibration
        record = record._replace(sample=record.sample._replace(screen=in_use and in_use.point(record.sample)))
        with self.in_loop:
            self.desk.add(record)
        if self._waits:
            until(lambda: self.preview._feed._waiting)
        self._view = View(PICTURE, PICTURE, record, Status("tracking", 4, 0))
        self.preview.show(self._view)
        if self._waits:
            until(lambda: self.preview._feed._waiting)  # the page has dealt with it

    def look_until(self, id, words, at=MIDDLE, seconds=20):
        for _ in range(4 * seconds):
            if words in text(self.browser, id):
                return self.user
            self.user.look(0.25, at)
        pytest.fail(f"{words!r} did not come: {self.browser.find_element('tag name', 'body').text}")

    def take_from_menu(self, offer):
        self.user.look(2, MIDDLE).shut(1.5)  # or it would be the second of a pair
        self.look_until("menu", offer).shut(1.5).look(0.5)

    def await_dot(self):
        """Time stands still until the page has shown one. None if the sitting is over."""

        def shown():
            turn = self.desk._turn
            sitting = turn and turn.sitting
            if sitting and sitting._look is None:
                return self.preview.show(self._view)
            return [sitting and sitting.dot]

        return until(shown)[0]

    def follow(self, dots=99, stray=0.0):
        """Looks at so many dots, or at all, and misses each by about `stray`."""
        while not (self.desk.is_busy or is_on_screen(self.browser, "dots")):
            self.user.look(0.25, MIDDLE)
        until(lambda: self.desk.is_busy)
        rng = np.random.default_rng(0)
        while (dot := self.await_dot()) and dot.number <= dots:
            if dot.circle:
                assert "slow circle" in text(self.browser, "circling") and is_on_screen(self.browser, "dot")
                self.shoot("circle")
            at, self._waits = tuple(rng.normal(dot.at, stray)), False
            while (turn := self.desk._turn) and (sitting := turn.sitting) and sitting.dot == dot:
                self.user.look(0.25, at)
            self._waits = True
        if not dot:
            self.settle()
        return self.user

    def settle(self):
        until(lambda: not self.desk.is_busy)
        self.user.look(0.5, MIDDLE)

    def shoot(self, name):
        self.browser.save_screenshot(self.path.with_name(f"{name}.png"))


@pytest.fixture
def room(browser, tmp_path, monkeypatch):
    for limit in ("server.FRAME_WAIT_S", "visitors.ANSWER_S"):
        monkeypatch.setattr(f"pupiledge.viewers.preview.{limit}", 60)
    monkeypatch.setattr("pupiledge.desk.NO_FRAMES_S", 600)
    room, is_over = Room(browser, tmp_path / "mine.json"), threading.Event()

    def serve():
        while not is_over.wait(0.005):
            with room.in_loop:
                room.desk.serve()

    threading.Thread(target=serve).start()
    resize(browser, 800, 500)
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": UNPACED})
    with closing(room.preview):
        yield room
        is_over.set()
    assert not errors(browser)


def test_what_a_dwell_starts_is_asked_first_and_can_be_stopped(room, browser):
    user = room.open(calibration(grid=(2, 2)))
    saved = room.path.read_bytes()
    assert f"In use: {room.path}. Its error measured 1.2%" in text(browser, "using")
    room.shoot("trial")
    room.look_until("question", "Calibrate again?", YELLOW)
    room.shoot("question")
    user.look(14, YELLOW)  # a stare gives no answer, and does not ask again
    assert not text(browser, "question") and "Change the calibration" in text(browser, "tiles")

    def ask():
        user.look(0.75, MIDDLE)
        return room.look_until("question", "Calibrate again?", YELLOW)

    ask().look(2.25, NO)
    assert "Change the calibration" in text(browser, "tiles")
    ask().look(2.25, YES)
    assert "To stop, shut your eyes" in text(browser, "instructions")
    room.shoot("seating")
    user.shut(1.5).look(0.5)
    assert "eyes were shut" in text(browser, "words") and not text(browser, "menu")

    room.take_from_menu("Calibrate again?")
    user.away(4.5).look(4)  # the next person to sit down begins nothing
    assert "face left" in text(browser, "words") and not room.desk.is_busy

    room.take_from_menu("Calibrate again?")
    room.follow(dots=2).shut(1.5).look(0.75)
    assert "eyes were shut" in text(browser, "words") and not text(browser, "menu")

    room.take_from_menu("Calibrate again?")
    room.follow(dots=2).away(35).look(2)
    assert "face left" in text(browser, "words") and "Nothing was saved" in text(browser, "detail")
    room.shoot("left")
    room.look_until("tiles", "Change the calibration")
    assert room.path.read_bytes() == saved


def test_eyes_win_a_new_calibration_from_one_that_is_far_off_and_bring_the_old_one_back(room, browser):
    room.open(calibration(off=(-0.9, 0.8), grid=(2, 2)))
    first, room.verdict = room.path.read_bytes(), BLURRED  # advice that cannot be followed bars nobody
    room.take_from_menu("Calibrate again?")
    room.follow(stray=0.01)
    assert "8 by 6" in text(browser, "words") and f"It is saved in {room.path}" in text(browser, "detail")
    room.shoot("saved")
    second, room.verdict = room.path.read_bytes(), Verdict("tracking", "", True)

    room.take_from_menu("Calibrate again?")
    room.follow(stray=0.08)
    assert "The earlier calibration was off by" in text(browser, "detail") and room.path.read_bytes() == second != first
    room.shoot("careless")
    resize(browser, 390, 700)
    assert is_on_screen(browser, "summary")
    room.shoot("phone")

    room.take_from_menu("Bring back")
    until(lambda: room.path.read_bytes() == first)
    room.settle()
    assert text(browser, "words") == "The calibration before is back."
    room.look_until("tiles", "Change the calibration")
    assert len(browser.find_elements("css selector", "#tiles button")) == 4

    calibration(off=(0.1, 0), grid=(3, 3)).save(room.path)
    room.reload()
    room.user.look(0.5)
    assert len(browser.find_elements("css selector", "#tiles button")) == 9

    room.take_from_menu("Calibrate again?")
    room.follow(dots=1)
    window = {"width": 500, "height": 400, "screenWidth": 900, "screenHeight": 700}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", window | {"deviceScaleFactor": 1, "mobile": False})
    room.look_until("words", "no longer filled")
    assert text(browser, "next") == "Press Try again, which fills the screen." and is_on_screen(browser, "again")
    until(lambda: not room.desk.is_busy)
