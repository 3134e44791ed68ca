"""One person's long blinks reach both the calibration page's menu and the pointer."""

from contextlib import closing
from types import SimpleNamespace

from pupiledge import Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.desk import Desk
from pupiledge.sinks.hands_free.aiming import GazeAim
from pupiledge.sinks.hands_free.control import Control
from pupiledge.viewers.preview import Preview
from pupiledge.viewers.preview.gestures import Gestures
from support.pointing import Sitter

PLAY = """
    const [frames, done] = arguments;
    import("./menu.js").then(({ Menu }) => {
        const menu = new Menu(document.getElementById("menu")), chosen = [];
        const actions = Object.fromEntries(["first", "second"].map((name) => [name, () => chosen.push(name)]));
        frames.forEach((now, k) => menu.step(now, now.closure.ended, k && now.t - frames[k - 1].t, actions));
        done(chosen);
    });
"""
# What a person whose pointer is paused does; what the menu then chooses; whether the pointer is resumed.
ACTS = {
    "resuming": (lambda user: user.resume(), [], True),
    "resuming slowly": (lambda user: user.shut(1.4).look(1.9).shut(1.4), [], True),
    "resuming too slowly": (lambda user: user.shut(1.4).look(2.3).shut(1.4), [], False),
    "pausing at an offer": (lambda user: user.shut(1.4).look(3.5).shut(4), [], False),
    "the first offer at once": (lambda user: user.shut(1.4).look(3.25).shut(1.4), ["first"], False),
    "late for the first": (lambda user: user.shut(1.4).look(7.5).shut(1.4), [], False),
    "the second offer at once": (lambda user: user.shut(1.4).look(8.25).shut(1.4), ["second"], False),
    "the last moment": (lambda user: user.shut(1.4).look(11.9).shut(1.4), ["second"], False),
    "too late": (lambda user: user.shut(1.4).look(12.5).shut(1.4), [], False),
}


def outcome(browser, act):
    moves, frames, gestures = [], [], Gestures()
    control = Control("mouse:", GazeAim(), "none", SimpleNamespace(move=moves.append))

    def send(record):
        control.send(record)
        gestures.add(record)
        if record.seq % 2 == 0:  # a page misses frames
            looking = record.sample.gaze.valid
            closure = gestures.after(record.seq - 2)
            frames.append(
                {"t": record.t, "closure": closure, "calibration": {"times": {"long_blink": 1}}, "looking": looking}
            )

    user = act(Sitter(send).look(1).shut(4).look(1)).look(1)
    moves.clear()
    user.look(1, (0.1, 0.1))
    return browser.execute_async_script(PLAY, frames), bool(moves)


def test_no_gesture_means_one_thing_to_the_menu_and_another_to_the_pointer(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    kept = KeptCalibration(Settings(), Tracker())
    with closing(Preview(("127.0.0.1", 0), Desk(lambda: kept), lambda: kept)) as preview:
        browser.get(f"http://127.0.0.1:{preview.port}/calibrate")
        found = {name: outcome(browser, act) for name, (act, *_) in ACTS.items()}
    assert found == {name: tuple(wanted) for name, (_, *wanted) in ACTS.items()}
