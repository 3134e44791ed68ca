"""From end to end: a rendered head in front of the camera looks at whatever dot the page is showing."""

import json
import re
import time
from functools import cache

import pytest

from support.guides import commands
from support.heads import at_dot
from support.pages import errors, is_on_screen, resize, text
from support.running import WITH_WEBCAM, until

DOT = """
    const dot = document.getElementById("dot"), box = dot.getBoundingClientRect();
    const moving = dot.getAnimations().some((animation) => "left" in animation.effect.getKeyframes()[0]);
    return box.width && !moving ? [(box.x + box.width / 2) / innerWidth, (box.y + box.height / 2) / innerHeight] : null;
"""
ON_A_TILE = "return document.elementFromPoint(innerWidth * 0.4, innerHeight * 0.4).matches('#tiles *')"
POINT = "const {left, top} = document.getElementById('point').style; return [left, top].map(parseFloat)"


class Sitter:
    def __init__(self, renderer, camera, browser):
        self._camera, self._browser, self._looking = camera, browser, None
        self._picture = cache(lambda x, y, shut: renderer.render(at_dot(x, y, closure=(shut, shut)))[0])
        self.drift = 0

    def look(self, x, y, shut=0):
        if self._looking != (looking := (round(x + self.drift, 2), round(y, 2), shut)):
            self._looking = looking
            self._camera.film(self._picture(*looking))

    def follow_the_dots(self):
        """Gives the words of the result."""
        while not (words := text(self._browser, "words")):
            dot = until(lambda: self._browser.execute_script(DOT) or text(self._browser, "words"))
            if isinstance(dot, list):
                self.look(*dot)
                until(lambda dot=dot: self._browser.execute_script(DOT) != pytest.approx(dot, abs=0.01))
        return words

    def blink_long(self, run):
        self.look(0.3, 0.3, shut=1)
        run.next_record(lambda record: any(event["kind"] == "long_blink" for event in record["events"]))
        self.look(0.3, 0.3)
        opened = run.next_record(lambda record: record["screen"])["t"]
        run.next_record(lambda record: record["t"] > opened + 0.3)


@pytest.fixture
def start(track, renderer, browser, standin, tmp_path):
    camera = standin("v4l2").Webcam(tmp_path / "state")
    sitter = Sitter(renderer, camera, browser)
    sitter.look(0.5, 0.5)

    def started(command, *options):
        program, env = (*WITH_WEBCAM, camera.state), {"XDG_STATE_HOME": tmp_path}
        return track("usb:0", *options, "--out", "-", command=command, program=program, env=env), sitter

    return started


def test_calibrating_choosing_a_tile_and_correcting_drift_with_the_eyes_alone(start, browser, tmp_path):
    run, sitter = start(*commands("calibration.md")[0], "--preview-address", "0")
    resize(browser, 1280, 800)
    browser.get(run.link())
    until(lambda: text(browser, "state") == "Tracking")
    browser.save_screenshot(tmp_path / "seating.png")
    assert run.next_record()["screen"] is None
    browser.find_element("id", "begin").click()  # the only click
    columns, rows = map(int, re.fullmatch(r"Good for an? (\d) by (\d) grid\.", sitter.follow_the_dots()).groups())
    assert columns >= 4 and rows >= 3 and "% of the screen's width" in text(browser, "detail")
    browser.save_screenshot(tmp_path / "result.png")
    assert json.loads((tmp_path / "pupiledge/calibration.json").read_text())["grid"] == [columns, rows]

    sitter.look(0.08, 0.12)
    until(lambda: [tile.text for tile in browser.find_elements("class name", "chosen")] == ["A"])
    assert browser.execute_script(POINT) == pytest.approx((8, 12), abs=8)
    browser.save_screenshot(tmp_path / "trial.png")

    sitter.drift = 0.2
    sitter.blink_long(run)
    until(lambda: text(browser, "menu").startswith("Keep your eyes open") and browser.execute_script(ON_A_TILE))
    until(lambda: text(browser, "menu").startswith("Correct drift?"))
    offered = time.time()
    assert not browser.execute_script(ON_A_TILE)
    run.next_record(lambda record: record["time"] > offered + 0.6)  # to read it
    sitter.blink_long(run)
    assert sitter.follow_the_dots() == "The drift is corrected."
    sitter.look(0.3, 0.7)
    until(lambda: "leave full screen" in text(browser, "tiles"))
    browser.find_element("xpath", "//button[contains(., 'leave full screen')]").click()
    until(lambda: browser.execute_script("return !document.fullscreenElement"))
    assert not errors(browser) and run.stop() == 0

    restarted, _ = start("track")
    point = restarted.next_record(lambda record: record["screen"] and record["seq"] > 10)["screen"]
    assert (point["x"], point["y"]) == pytest.approx((0.3, 0.7), abs=0.09)


def test_on_a_phone_a_service_refuses_shut_eyes_and_says_why(start, browser, tmp_path):
    run, sitter = start("track", "--preview-address", "0.0.0.0:0")
    resize(browser, 390, 700)
    browser.get(re.sub(r"//[^:]+", "//127.0.0.1", run.link()))
    browser.find_element("link text", "Calibrate").click()
    until(lambda: text(browser, "state") == "Tracking")
    assert all(is_on_screen(browser, id) for id in ("advice", "picture", "begin"))
    browser.save_screenshot(tmp_path / "seating.png")
    browser.find_element("id", "begin").click()
    until(lambda: browser.execute_script(DOT))
    sitter.look(0.5, 0.5, shut=1)
    assert until(lambda: text(browser, "words")).startswith("Eyes shut.") and is_on_screen(browser, "summary")
    assert "Nothing was saved" in text(browser, "detail") and not (tmp_path / "pupiledge/calibration.json").exists()
    browser.save_screenshot(tmp_path / "refused.png")
    assert not errors(browser)
