"""The guide's scripts in the real PyGaze and PsychoPy, on a virtual screen at which a rendered person looks."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from ast import literal_eval
from contextlib import suppress
from functools import cache

import numpy as np
import pytest

from support.guides import commands, page_text
from support.heads import at_dot
from support.peers import python_packages
from support.running import WITH_WEBCAM, environment

WIDTH, HEIGHT = 640, 400
PYGAZE, PSYCHOPY = re.findall(r"(?s)```python\n(.*?)```", page_text("experiments.md"))
PRESS = """
import sys
from Xlib import X, XK, display
from Xlib.ext.xtest import fake_input
screen = display.Display()
for name in sys.stdin:
    for kind in (X.KeyPress, X.KeyRelease):
        fake_input(screen, kind, screen.keysym_to_keycode(XK.string_to_keysym(name.strip())))
    screen.sync()
"""
# A virtual screen never makes a program wait for its next frame, so both would spin.
UNHURRIED = """
import time
def unhurried(owner, name):
    real = getattr(owner, name)
    setattr(owner, name, lambda *given, **named: time.sleep(0.02) or real(*given, **named))
"""
# On a silent socket PyGaze's reader takes its lock again at once, so on a busy machine its writer may get no turn.
FAIR = """
import time
from pygaze._eyetracker.opengaze import OpenGazeTracker
OpenGazeTracker._debug_print = lambda self, words: time.sleep(0.005) if words == "socket recv timeout" else None
"""


@pytest.fixture(scope="module")
def clients():
    needs = "lxml pygame gevent msgpack msgpack-numpy pyyaml ujson i18next pyglet==1.5.27 python-xlib distro pandas"
    needs += " astunparse esprima xmlschema openpyxl json_tricks requests freetype-py python-bidi arabic-reshaper"
    drivers = ("python-pygaze==0.7.6", "psychopy==2026.2.5", "psychopy-eyetracker-gazepoint==0.0.5")
    return python_packages(*needs.split(), no_deps=drivers)


class Lab:
    def __init__(self, folder, clients, xvfb, camera, renderer):
        self.folder, self._camera, self._looking, self._processes = folder, camera, None, []
        self._picture = cache(lambda x, y: renderer.render(at_dot(x, y))[0])
        screen = self._start(
            xvfb, "-displayfd", "1", "-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", folder, "-noreset"
        )
        self._environment = environment(
            DISPLAY=f":{int(screen.stdout.readline())}",
            PYTHONPATH=f"{folder}{os.pathsep}{clients}",
            HOME=folder,
            SDL_AUDIODRIVER="dummy",
            LP_NUM_THREADS=0,
            PYTHONDONTWRITEBYTECODE="",
        )
        self._keyboard = self._start(sys.executable, "-c", PRESS, stdin=subprocess.PIPE, env=self._environment)
        for x, y in [(x, y) for x in (0.1, 0.9, 0.5) for y in (0.1, 0.9, 0.5)]:  # a render would make the eyes late
            self.look(x, y)

    def _start(self, *command, **options):
        options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True} | options
        self._processes.append(subprocess.Popen(command, **options))
        return self._processes[-1]

    def close(self):
        for process in reversed(self._processes):
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)  # PsychoPy has a process of its own for devices
            process.communicate()

    def look(self, x, y):
        if self._looking != (looking := (round(x, 1), round(y, 1))):
            self._looking = looking
            self._camera.film(self._picture(*looking))

    def screen(self):
        return np.fromfile(self.folder / "Xvfb_screen0", np.uint8)[-4 * WIDTH * HEIGHT :].reshape(HEIGHT, WIDTH, 4)

    def sit_through(self, script, on_dot):
        """Calls `on_dot` while a dot is alone on the screen, and presses Space at any other picture."""
        (self.folder / "script.py").write_text(script)
        with open(self.folder / "printed", "w") as printed:
            options = {"cwd": self.folder, "env": self._environment, "stdout": printed, "stderr": printed}
            experiment = self._start(sys.executable, "script.py", **options)
        deadline, pressed = time.monotonic() + 300, 0
        while experiment.poll() is None and time.monotonic() < deadline:
            time.sleep(0.1)
            pixels = self.screen()[::2, ::2]
            rows, columns = np.nonzero(pixels[..., 1] != pixels[0, 0, 1])
            if len(rows) and max(np.ptp(rows), np.ptp(columns)) < 35:
                on_dot(2 * columns.mean() / WIDTH, 2 * rows.mean() / HEIGHT)
            elif len(rows) and time.monotonic() > pressed + 1:
                pressed = time.monotonic()
                print("space", file=self._keyboard.stdin, flush=True)
        printed = (self.folder / "printed").read_text()
        assert experiment.poll() == 0, printed
        return printed


@pytest.fixture
def lab(tool, clients, renderer, standin, track, tmp_path, monkeypatch):
    camera = standin("v4l2").Webcam(tmp_path / "state")
    lab = Lab(tmp_path, clients, tool("Xvfb"), camera, renderer)
    try:
        monkeypatch.chdir(tmp_path)
        lab.run = track("usb:0", *commands("experiments.md")[0][1:], program=(*WITH_WEBCAM, camera.state))
        lab.run.logged("listening on opengaze://127.0.0.1:4242")  # so no client can reach another program there
        yield lab
    finally:
        lab.close()


def rows_of(path, **dialect):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, **dialect))


def test_pygaze_calibrates_marks_and_survives_a_refused_second_calibration(lab):
    constants = f"DISPTYPE = 'pygame'; DISPSIZE = {WIDTH, HEIGHT}; FULLSCREEN = False; import pygame"
    (lab.folder / "constants.py").write_text(f"{constants}{UNHURRIED}unhurried(pygame.event, 'get')")
    again = """tracker.stop_recording()
print("pupil", tracker.pupil_size(), "accuracy", tracker.pxaccuracy[0])
open("careless", "w").close()
assert tracker.calibrate()
print(tracker.opengaze.calibrate_result_summary())"""

    def on_dot(x, y):
        lab.look(*(0.5, 0.5) if (lab.folder / "careless").exists() else (x, y))
        last[:] = last if (lab.folder / "careless").exists() else (x * WIDTH, y * HEIGHT)

    last = []
    printed = lab.sit_through(FAIR + PYGAZE.replace("tracker.stop_recording()", again), on_dot)
    fixation, pupil, summary = re.findall(r"(?m)^(?:\(|pupil).*", printed)  # its own threads may complain as it closes
    assert literal_eval(fixation)[1] == pytest.approx(last, abs=0.12 * WIDTH)
    assert pupil.startswith("pupil -1") and max(literal_eval(pupil.partition("accuracy ")[2])) < 0.08 * WIDTH
    assert literal_eval(summary)[1] == "0" and lab.run.logged("the calibration is not changed") and lab.run.stop() == 0
    assert [row["USER"] for row in rows_of("default.tsv", delimiter="\t") if row["USER"]] == [
        "start first",
        "end first",
    ]
    recorded = rows_of("p01.csv")
    assert [mark for row in recorded for mark in json.loads(row["marks"] or "[]")] == ["start first", "end first"]
    assert len({row["calibration"] for row in recorded} - {""}) == 1 and (lab.folder / "p01.json").exists()


def test_psychopy_calibrates_and_gets_samples_and_fixations(lab):
    (lab.folder / "sitecustomize.py").write_text(
        f"import pyglet; pyglet.options['shadow_window'] = False; import pyglet.gl.xlib{UNHURRIED}"
        "unhurried(pyglet.gl.xlib.XlibContext13, 'flip')"
    )
    more = """
import json, math
assert calibration.last["SUMMARY"]["SAVED"]
events = []
dot = visual.Circle(window, radius=0.02)
def seen(x, y):
    points = [(event.left_gaze_x, event.left_gaze_y) for event in events if hasattr(event, "left_gaze_x")]
    return sum(math.dist(point, (x, y)) < 0.18 for point in points) > 30
while not seen(0.32, -0.2):
    dot.pos = (0.32, -0.2) if seen(-0.32, 0.2) else (-0.32, 0.2)
    dot.draw()
    window.flip()
    events += tracker.getEvents()
print(json.dumps([event._asdict() | {"kind": type(event).__name__} for event in events]))
hub.quit()
"""
    lines = lab.sit_through(PSYCHOPY + more, lab.look).splitlines()
    assert not any("Traceback" in line for line in lines), lines
    summary = literal_eval(next(line for line in lines if "VALID_POINTS" in line))
    assert summary["SAVED"] == 1 and summary["VALID_POINTS"] >= 7 and summary["AVE_ERROR"] < 0.08 * WIDTH
    events = json.loads(next(line for line in lines if '"kind"' in line))
    samples = [event for event in events if event["kind"].startswith("Gazepoint")]
    assert {sample["left_pupil_measure1"] for sample in samples} == {0}
    assert all(0 < sample["time"] <= sample["logged_time"] and sample["delay"] == 0 for sample in samples)
    ended = [(event["average_gaze_x"], event["average_gaze_y"]) for event in events if "FixationEnd" in event["kind"]]
    assert pytest.approx((-0.32, 0.2), abs=0.18) in ended
