"""The destinations, with a pipe for the gadget. tests/platforms/booted has the kernel's own devices."""

import contextlib
import os
import re
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import evdev
import pytest

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks import Outputs, parse_destination, parse_destinations
from pupiledge.sinks.hands_free import delivery, gadget, uinput
from pupiledge.sinks.hands_free.delivery import Delivery
from pupiledge.sinks.hands_free.key_names import KEYS
from support import wire
from support.guides import commands
from support.pointing import Sitter
from support.running import PUPILEDGE, pupiledge

MIDDLE = (0, 16384, 16384)


class Host:
    """The computer at the other end of a pipe."""

    def __init__(self, path):
        os.mkfifo(path)
        self.path, self.out, self._data = path, f"mouse:gadget?device={path}", b""
        self.plug_in()

    def plug_in(self):
        self.end = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)

    def fill(self):
        with open(os.open(self.path, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as pipe:
            while pipe.write(b"\xff" * 5):
                pass

    def reports(self, layout="<BHH"):
        with contextlib.suppress(BlockingIOError):
            while more := os.read(self.end, 1 << 16):
                self._data += more
        return [report for report in struct.iter_unpack(layout, self._data) if report[0] != 0xFF]

    def presses(self):
        return [report for report in self.reports() if report[0]]


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path / "hidg")
    yield host
    os.close(host.end)


def test_a_click_is_a_press_and_a_release_and_only_the_users_record_counts(host, no_hurry):
    with Outputs([f"{host.out}&click=dwell"], fps=30, live=True) as outputs:
        Sitter(lambda record: outputs.send(record._replace(user=False))).look(1).look(2, (0.9, 0.9))
        Sitter(outputs.send).look(1).look(2, (0.25, 0.75))
        wire.wait_for(lambda: any(report[0] for report in host.reports()[:-1]))
    [(button, x, y)], reports = host.presses(), host.reports()
    assert (button, x / 32767, y / 32767) == pytest.approx((1, 0.25, 0.75), abs=0.01)
    assert reports[reports.index((1, x, y)) + 1] == (0, x, y)


@pytest.fixture
def no_hurry(monkeypatch):
    monkeypatch.setattr(delivery, "FRESH_S", 1000)


def test_the_relative_mouse_sends_steps_that_add_up_and_clicks_at_their_end(host, no_hurry):
    with Outputs([f"{host.out}&mode=relative&click=dwell&speed=50"], fps=30, live=True) as outputs:
        wire.wait_for(lambda: host.reports("<Bbb") == [(0, 0, 0)])
        Sitter(outputs.send).look(2).look(3, (0.8, 0.3), head=(-5, -12))
        wire.wait_for(lambda: (1, 0, 0) in host.reports("<Bbb")[:-1])
    reports = host.reports("<Bbb")
    _, across, down = map(sum, zip(*reports[: reports.index((1, 0, 0))], strict=True))
    assert (across, down) == pytest.approx((500, -200), abs=15) and sum(report[0] for report in reports) == 1


def test_the_usb_keyboard_presses_and_releases_each_key(host, no_hurry):
    out = f"keys:gadget?long_blink=Space&wink_left=ctrl+shift+F5&device={host.path}"
    with Outputs([out], fps=30, live=True) as outputs:
        Sitter(outputs.send).look(1).shut(1.5).look(1).wink(0.5).look(1)
        wire.wait_for(lambda: (3, 0, 0x3E, bytes(5)) in host.reports("BBB5s")[:-1])
    assert [report[:3] for report in host.reports("BBB5s") if any(report[:3])] == [(0, 0, 0x2C), (3, 0, 0x3E)]
    assert host.reports("8s")[-1] == (bytes(8),)


def test_linux_knows_every_key():
    codes = {evdev.ecodes.ecodes[f"KEY_{key.linux}"] for key in KEYS.values()}
    assert len(codes) == len({key.usage for key in KEYS.values()}) == len(KEYS)


def test_a_full_pipe_holds_up_no_frame_and_gets_no_late_click(host, caplog):
    host.fill()
    with Outputs([f"{host.out}&click=dwell"], fps=30, live=True) as outputs:
        user = Sitter(outputs.send).look(1).look(2, (0.2, 0.2))
        time.sleep(delivery.FRESH_S)
        wire.wait_for(lambda: "not taking" in caplog.text)
        assert host.reports() == []
        user.look(0.6, (0.8, 0.8))
        wire.wait_for(lambda: host.reports() and host.reports()[-1][1] > 25000)
    assert not host.presses() and len(caplog.messages) == 1


@pytest.mark.parametrize("closing", [False, True])
def test_a_release_is_tried_until_it_goes(host, closing, monkeypatch):
    class FullAfterAPress(gadget.Mouse):
        def write(self, place, pressed):
            super().write(place, pressed)
            if pressed:
                host.fill()
                filled.append(True)  # which makes the click old

    filled = []
    monkeypatch.setattr(delivery, "time", SimpleNamespace(monotonic=lambda: 100.0 * len(filled), sleep=time.sleep))
    mouse = Delivery("mouse:gadget", lambda: FullAfterAPress(host.path), None, 0j)
    mouse.press(0j, 0j)
    wire.wait_for(lambda: filled)
    if closing:
        with ThreadPoolExecutor() as pool:
            pool.submit(mouse.close, 10)
            time.sleep(0.1)
            host.reports()
    else:
        time.sleep(0.1)
        host.reports()
        mouse.close(10)
    reports = host.reports()
    assert reports[reports.index((1, 0, 0)) + 1] == (0, 0, 0)


def test_an_unplugged_computer_ends_nothing_and_is_taken_up_again(host, caplog):
    with Outputs([host.out], fps=30, live=True) as outputs:
        wire.wait_for(lambda: host.reports() == [MIDDLE])
        os.close(host.end)
        user = Sitter(outputs.send).look(1, (0.1, 0.1))
        wire.wait_for(lambda: "still trying" in caplog.text)
        host.plug_in()
        user.look(1, (0.9, 0.9))
        wire.wait_for(lambda: host.reports()[-1][1] > 29000)


def test_a_service_starts_without_its_device_and_says_what_to_do(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("pupiledge.sinks.outputs.supervised", lambda: True)
    with Outputs([f"mouse:gadget?device={tmp_path}/absent"], fps=30, live=True):
        wire.wait_for(lambda: "--enable-gadget" in caplog.text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("mouse:head", "write mouse: or mouse:gadget"),
        ("mouse:?click=wink", "click must be none or dwell or blink"),
        ("mouse:?follow=nose", "follow must be gaze or head"),
        ("mouse:?span=20", "needs follow=head"),
        ("mouse:?follow=head&span=0", "from 5 to 90"),
        ("mouse:?mode=relative", "unknown option 'mode'"),
        ("mouse:gadget?mode=relative&follow=gaze", "needs follow=head"),
        ("mouse:gadget?speed=20", "needs mode=relative"),
        ("keys:", "name a key for one of long_blink, wink_left, wink_right"),
        ("keys:usb?long_blink=a", "write keys: or keys:gadget"),
        ("keys:?blink=space", "unknown option 'blink'"),
        ("keys:?long_blink=spacebar", "there is no key 'spacebar'; the keys are a to z"),
        ("keys:?long_blink=a+b", "may come before"),
        ("mouse:?device=/dev/null", "unknown option 'device'"),
    ],
)
def test_a_wrong_option_is_named(text, cause):
    with pytest.raises(UsageError, match=cause):
        parse_destination(text)


def test_one_pointer_has_one_destination():
    assert len(parse_destinations(["mouse:", "Mouse:Gadget?Click=Dwell"])) == 2
    with pytest.raises(UsageError, match="named twice"):
        parse_destinations(["mouse:", "mouse:?follow=head"])


def assert_refused(text, cause):
    [finding] = parse_destination(text).check(30)
    assert finding.level == "problem" and cause in finding.text and finding.cure
    with pytest.raises(PupiledgeError, match=cause):
        Outputs([text], fps=30, live=True)


def test_the_doctor_and_a_start_name_what_is_missing(tmp_path, monkeypatch):
    monkeypatch.setattr(uinput, "NODE", f"{tmp_path}/uinput")
    monkeypatch.setattr(gadget, "MOUSE", gadget.MOUSE._replace(node=f"{tmp_path}/hidg"))
    monkeypatch.setattr(gadget, "CONTROLLERS", tmp_path / "udc")
    assert_refused("mouse:gadget", "no USB port here can act as a device")
    (tmp_path / "udc/port").mkdir(parents=True)
    assert_refused("mouse:gadget", "there is no")
    (tmp_path / "hidg").write_text("my notes")
    assert_refused("mouse:gadget", "is not a device")
    monkeypatch.setattr(gadget, "MOUSE", gadget.MOUSE._replace(node=os.devnull))
    for state, levels in (("not attached\n", ["ok", "problem"]), ("configured\n", ["ok"])):
        (tmp_path / "udc/port/state").write_text(state)
        assert [finding.level for finding in parse_destination("mouse:gadget").check(30)] == levels
    assert_refused("mouse:", "there is no")
    monkeypatch.setitem(sys.modules, "evdev", None)
    assert_refused("mouse:", "the mouse extra")
    monkeypatch.setattr(sys, "platform", "darwin")
    assert_refused("mouse:gadget", "only on Linux")
    monkeypatch.setitem(sys.modules, "pynput", None)
    assert_refused("keys:?long_blink=a", "needs pynput")
    monkeypatch.setitem(sys.modules, "pynput", SimpleNamespace())
    monkeypatch.setitem(sys.modules, "HIServices", SimpleNamespace(AXIsProcessTrusted=lambda: False))
    assert_refused("mouse:", "macOS does not let")


@pytest.mark.parametrize("words", [words for words in commands("pointer.md") if words[0] == "track"], ids=" ".join)
def test_the_guides_commands_run(host, words):
    """A pipe stands in for uinput."""
    words = [re.sub(r"^(mouse|keys):(gadget)?\?", rf"\1:gadget?device={host.path}&", word) for word in words]
    result = pupiledge(words[0], "demo", *words[1:], "--frames", 5)
    assert result.returncode == 0 and os.read(host.end, 1) == b"\0"
    assert result.stderr.count("pupiledge calibrate") == ("mouse" in words[2] and "follow=head" not in words[2])


def test_the_guides_check_reports_on_the_mouse():
    [words] = [words for words in commands("pointer.md") if words[0] == "doctor"]
    arguments = [*PUPILEDGE, words[0], "demo", *words[1:]]
    assert " mouse:: " in subprocess.run(arguments, capture_output=True, text=True, timeout=120).stdout
