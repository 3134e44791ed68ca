"""The example page and the guide's examples in Chromium, with the real jsPsych and a rendered person."""

import json
import re
import shutil
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.guides import commands, page_text
from support.heads import at_dot
from support.pages import errors, text
from support.peers import npm_packages
from support.running import WITH_WEBCAM, until
from support.serving import port_in

OWN_PAGE, JSPSYCH = re.findall(r"(?s)```html\n(.*?)```", page_text("web-pages.md"))
[PROGRAM] = re.findall(r"(?s)```python\n(.*?)```", page_text("web-pages.md"))
DOT = """
    const dot = document.querySelector(".pupiledge-dot");
    return dot && [parseFloat(dot.style.left) / innerWidth, parseFloat(dot.style.top) / innerHeight];
"""


@pytest.fixture(scope="module")
def picture(renderer):
    return cache(lambda x, y: renderer.render(at_dot(x, y))[0])


class Desk:
    """A tracker as the guide starts it, but on a free port, and the person in front of it."""

    def __init__(self, track, camera, picture, folder):
        self._track, self._camera, self._picture, self.folder, self._looking = track, camera, picture, folder, None
        self.port = 0
        self.look(0.5, 0.5)

    def start(self, query=""):
        [[_, flag, out]] = commands("web-pages.md")
        options = {"program": (*WITH_WEBCAM, self._camera.state), "env": {"XDG_STATE_HOME": self.folder}}
        self.run = self._track("usb:0", flag, out.replace("8765", str(self.port)) + query, "--out", "-", **options)
        self.port = port_in(self.run.logged("listening on"))

    def look(self, x, y):
        if self._looking != (looking := (round(x, 2), round(y, 2))):
            self._looking = looking
            self._camera.film(self._picture(*looking))

    def follow_the_dots(self, browser):
        until(lambda: browser.execute_script(DOT))
        while dot := browser.execute_script(DOT):
            self.look(*dot)
            self.run.next_record(), self.run.next_record(), self.run.next_record()

    def marks(self):
        return [mark for record in self.run.records for mark in record["marks"]]

    def page(self, html):
        (path := self.folder / "page.html").write_text(
            f"<!doctype html><link rel=icon href=data:,><body>{html.replace('8765', str(self.port))}"
        )
        return path


@pytest.fixture
def desk(track, standin, picture, tmp_path):
    desk = Desk(track, standin("v4l2").Webcam(tmp_path / "state"), picture, tmp_path)
    desk.start()
    return desk


@pytest.fixture
def site(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def fill_the_screen(browser):
    """Headless Chromium's screen is smaller than its window."""
    width, height = browser.execute_script("return [screen.width, screen.height]")
    browser.set_window_rect(0, 0, width, height)
    return width, height


def test_a_sitting_through_jspsych_then_the_example_page_which_outlasts_a_restart(desk, browser, site, picture, tool):
    modules = npm_packages(tool("npm"), "jspsych@8", "@jspsych/plugin-html-keyboard-response@2")
    shutil.copy(modules / "jspsych/dist/index.browser.js", desk.folder / "jspsych.js")
    plugin = "plugin-html-keyboard-response"
    shutil.copy(modules / f"@jspsych/{plugin}/dist/index.browser.js", desk.folder / f"{plugin}.js")
    [picture(x, y) for x in (0.05, 0.35, 0.65, 0.95) for y in (0.05, 0.35, 0.65, 0.95)]  # or the eyes would be late
    width, _ = fill_the_screen(browser)
    browser.get(f"{site}/{desk.page(JSPSYCH).name}")
    until(lambda: browser.find_elements("tag name", "button"))[0].click()
    until(lambda: browser.execute_script(DOT))
    browser.switch_to.active_element.send_keys("\ue00c")  # Escape
    until(lambda: "cancelled" in browser.find_element("tag name", "body").text)
    [again] = browser.find_elements("tag name", "button")  # with no calibration, there is no going on
    again.click()
    desk.follow_the_dots(browser)
    desk.look(0.35, 0.35)
    until(lambda: browser.find_elements("id", "word"))
    for _ in range(40):
        desk.run.next_record(lambda record: record["screen"])
    expected = browser.execute_script("return jsPsych.extensions.pupiledge.tracker.toPage({x: 0.35, y: 0.35})")
    browser.switch_to.active_element.send_keys("a")
    calibrated, trial = json.loads(until(lambda: browser.find_elements("id", "jspsych-data-display"))[0].text)
    assert calibrated["saved"] and calibrated["attempts"] == 2 and calibrated["error"] < 0.06
    points, box = trial["pupiledge_data"], trial["pupiledge_targets"]["#word"]
    assert (points[-1]["x"], points[-1]["y"]) == pytest.approx((expected["x"], expected["y"]), abs=0.1 * width)
    assert [point["t"] for point in points] == sorted(point["t"] for point in points) and box["width"] > 0.4 * width
    assert trial["pupiledge_complete"] and trial["pupiledge_calibration"] == desk.run.records[-1]["calibration"]
    until(lambda: desk.marks() == ["start word", "end word"])
    assert not errors(browser)

    browser.get(desk.run.link())
    desk.look(0.75, 0.82)
    until(lambda: "South-east" in desk.marks())
    browser.save_screenshot(desk.folder / "example.png")
    assert desk.run.stop() == 0
    until(lambda: "has stopped" in text(browser, "status"))
    desk.start()
    desk.look(0.25, 0.82)
    until(lambda: "South-west" in desk.marks())
    browser.find_element("id", "calibrate").click()  # and this time the person stares
    assert until(lambda: text(browser, "result")).startswith("Nothing was saved.")
    assert desk.run.next_record()["calibration"] == trial["pupiledge_calibration"]


def test_the_guides_page_and_program_mark_the_records(desk, browser, site, capsys):
    browser.get(f"{site}/{desk.page(OWN_PAGE).name}")
    until(lambda: desk.marks() == ["page opened"])
    refusal = "return tracker.mark(arguments[0]).catch((error) => error.message)"
    assert "1000 bytes" in browser.execute_script(refusal, "a" * 1001)
    assert "too long" in browser.execute_script(refusal, "a" * 9000) and not errors(browser)
    exec(PROGRAM.replace("8765", str(desk.port)), {})
    assert "['start first']" in capsys.readouterr().out

    browser.set_window_rect(60, 40, 600, 500)
    browser.execute_script("document.body.style.height = '3000px'; scrollTo(0, 700)")
    browser.execute_script("onpointermove = (event) => (window.seen = event)")
    place = "return tracker.toPage({x: 0.5, y: 0.5})"
    guessed = browser.execute_script(place)
    browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": 100, "y": 100})
    until(lambda: browser.execute_script("return !!window.seen"))
    under = browser.execute_script(
        "return tracker.toPage({x: seen.screenX / screen.width, y: seen.screenY / screen.height})"
    )
    assert under == pytest.approx({"x": 100, "y": 100, "pageX": 100, "pageY": 800}, abs=1)
    assert guessed == pytest.approx(browser.execute_script(place), abs=10)


def test_a_page_that_is_a_file_needs_the_secret(desk, browser):
    page = desk.page(OWN_PAGE)
    browser.get(page.as_uri())
    desk.run.logged("a page that is opened as a file needs the secret")
    secret = (desk.folder / "pupiledge/ws-secret").read_text()
    connect = "return new Pupiledge(arguments[0], {secret: arguments[1]}).ready(30).then((it) => it.mark('in'))"
    browser.execute_script(connect, f"ws://127.0.0.1:{desk.port}", secret)
    until(lambda: desk.marks() == ["in"])
    assert secret.strip() not in "".join(desk.run.log)
