"""From end to end: a rendered head in front of the camera looks at whatever dot the page is showing."""

import json
import re
from functools import cache

import pytest

from pupiledge.behaviour.sitting import DOTS
from support.guides import commands
from support.heads import at_dot
from support.pages import errors, resize, text
from support.running import PATIENCE_S, WITH_WEBCAM, until

# The result gives way to the tiles after some seconds, so the page itself notes what it showed.
NOTE_RESULT = """
    const [section, ...texts] = ["result", "words", "detail"].map((id) => document.getElementById(id));
    const note = () => section.hidden || (window.noted ??= texts.map((each) => each.innerText));
    new MutationObserver(note).observe(section, { attributes: true });
"""
# Where the dot next comes to rest, or null once the result has shown.
NEXT_DOT = """
    const [last, done] = arguments, dot = document.getElementById("dot");
    const watch = setInterval(() => {
        const box = dot.getBoundingClientRect(), isOver = Boolean(window.noted);
        const moving = dot.getAnimations().some((animation) => "left" in animation.effect.getKeyframes()[0]);
        const at = [(box.x + box.width / 2) / innerWidth, (box.y + box.height / 2) / innerHeight];
        const isNew = box.width && !moving && !(last && Math.hypot(at[0] - last[0], at[1] - last[1]) < 0.01);
        if (isOver || isNew) clearInterval(watch), done(isOver ? null : at);
    }, 50);
"""
POINT = "const {left, top} = document.getElementById('point').style; return [left, top].map(parseFloat)"


class Sitter:
    def __init__(self, renderer, camera, browser):
        self._camera, self._browser = camera, browser
        self._picture = cache(lambda x, y: renderer.render(at_dot(x, y))[0])

    def look(self, x, y):
        self._camera.film(self._picture(round(x, 2), round(y, 2)))

    def follow_the_dots(self):
        """Yields each dot as the eyes arrive at it."""
        dot = None
        while dot := self._browser.execute_async_script(NEXT_DOT, dot):
            self.look(*dot)
            yield dot


def test_calibrating_through_a_gap_in_the_frames_and_choosing_a_tile(track, renderer, browser, standin, tmp_path):
    def start(command, *options):
        program, env = (*WITH_WEBCAM, camera.state), {"XDG_STATE_HOME": tmp_path}
        return track("usb:0", *options, "--out", "-", command=command, program=program, env=env)

    camera = standin("v4l2").Webcam(tmp_path / "state")
    sitter, path = Sitter(renderer, camera, browser), tmp_path / "pupiledge/calibration.json"
    for dot in (*DOTS, (0.5, 0.5)):  # rendered now, or a busy machine would make the eyes late
        sitter.look(*dot)
    run = start(*commands("calibration.md")[0], "--preview-address", "0")
    resize(browser, 1280, 800)
    browser.set_script_timeout(PATIENCE_S)
    browser.get(run.link())
    until(lambda: text(browser, "state") == "Tracking")
    browser.save_screenshot(tmp_path / "seating.png")
    assert run.next_record()["screen"] is None and str(path) in text(browser, "file")
    browser.execute_script(NOTE_RESULT)
    browser.find_element("id", "begin").click()  # the only click
    for number, _ in enumerate(sitter.follow_the_dots()):
        if number == 5:
            camera.become("stalled")
            run.next_record(lambda record: not record["face"])
            camera.become("ok")
    words, detail = browser.execute_script("return window.noted")
    columns, rows = map(int, re.fullmatch(r"Good for an? (\d) by (\d) grid\.", words).groups())
    assert columns >= 4 and rows >= 3 and "% of the screen's width" in detail
    browser.save_screenshot(tmp_path / "result.png")
    assert json.loads(path.read_text())["grid"] == [columns, rows]

    sitter.look(0.05, 0.05)
    browser.execute_script("document.getElementById('onward').click()")
    until(lambda: [tile.text for tile in browser.find_elements("class name", "chosen")] == ["A"])
    assert browser.execute_script(POINT) == pytest.approx((5, 5), abs=8)
    browser.save_screenshot(tmp_path / "trial.png")
    browser.find_element("xpath", "//button[contains(., 'leave full screen')]").click()
    until(lambda: browser.execute_script("return !document.fullscreenElement"))
    assert not errors(browser) and run.stop() == 0

    sitter.look(0.3, 0.7)
    point = start("track").next_record(lambda record: record["screen"] and record["seq"] > 10)["screen"]
    assert (point["x"], point["y"]) == pytest.approx((0.3, 0.7), abs=0.09)
