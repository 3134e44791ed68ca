"""The destinations, with a pipe for the gadget. tests/platforms/booted has the kernel's own devices."""

import contextlib
import os
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks import Outputs, parse_destination, parse_destinations
from pupiledge.sinks.hands_free import delivery, gadget, uinput
from pupiledge.sinks.hands_free.delivery import Delivery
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

    def reports(self):
        with contextlib.suppress(BlockingIOError):
            while more := os.read(self.end, 1 << 16):
                self._data += more
        return [report for report in struct.iter_unpack("<BHH", self._data) if report[0] != 0xFF]

    def presses(self):
        return [report for report in self.reports() if report[0]]


@pytest.fixture
def host(tmp_path):
    host = Host(tmp_path / "hidg")
    yield host
    os.close(host.end)


def test_a_click_is_a_press_and_a_release_and_only_the_users_record_counts(host):
    with Outputs([f"{host.out}&click=dwell"], fps=30, live=True) as outputs:
        Sitter(lambda record: outputs.send(record._replace(user=False))).look(1).look(2, (0.9, 0.9))
        Sitter(outputs.send).look(1).look(2, (0.25, 0.75))
    [(button, x, y)], reports = host.presses(), host.reports()
    assert (button, x / 32767, y / 32767) == pytest.approx((1, 0.25, 0.75), abs=0.01)
    assert reports[reports.index((1, x, y)) + 1] == (0, x, y)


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
def test_a_release_is_tried_until_it_goes(host, closing):
    class FullAfterAPress(gadget.Gadget):
        def write(self, x, y, pressed):
            super().write(x, y, pressed)
            if pressed:
                host.fill()
                filled.append(True)

    filled = []
    mouse = Delivery("mouse:gadget", lambda: FullAfterAPress(host.path), None)
    mouse.click(0j)
    wire.wait_for(lambda: filled)
    if closing:
        with ThreadPoolExecutor() as pool:
            pool.submit(mouse.close, 10)
            time.sleep(0.1)
            host.reports()
    else:
        time.sleep(1.5 * delivery.FRESH_S)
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
    monkeypatch.setattr(gadget, "NODE", f"{tmp_path}/hidg")
    monkeypatch.setattr(gadget, "CONTROLLERS", tmp_path / "udc")
    assert_refused("mouse:gadget", "no USB port here can act as a device")
    (tmp_path / "udc/port").mkdir(parents=True)
    assert_refused("mouse:gadget", "there is no")
    (tmp_path / "hidg").write_text("my notes")
    assert_refused("mouse:gadget", "is not a device")
    monkeypatch.setattr(gadget, "NODE", os.devnull)
    for state, levels in (("not attached\n", ["ok", "problem"]), ("configured\n", ["ok"])):
        (tmp_path / "udc/port/state").write_text(state)
        assert [finding.level for finding in parse_destination("mouse:gadget").check(30)] == levels
    assert_refused("mouse:", "there is no")
    monkeypatch.setitem(sys.modules, "evdev", None)
    assert_refused("mouse:", "the mouse extra")
    monkeypatch.setattr(sys, "platform", "darwin")
    for text in ("mouse:", "mouse:gadget"):
        assert_refused(text, "only on Linux")


@pytest.mark.parametrize("words", [words for words in commands("pointer.md") if words[0] == "track"], ids=" ".join)
def test_the_guides_commands_run(host, words):
    """A pipe stands in for uinput."""
    words = [word.replace("mouse:?", f"{host.out}&") for word in words]
    result = pupiledge(words[0], "demo", *words[1:], "--frames", 5)
    assert result.returncode == 0 and host.reports()[0] == MIDDLE
    assert result.stderr.count("pupiledge calibrate") == ("follow=head" not in words[2])


def test_the_guides_check_reports_on_the_mouse():
    [words] = [words for words in commands("pointer.md") if words[0] == "doctor"]
    arguments = [*PUPILEDGE, words[0], "demo", *words[1:]]
    assert " mouse:: " in subprocess.run(arguments, capture_output=True, text=True, timeout=120).stdout
