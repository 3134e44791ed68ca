"""The mice and keyboards on a real kernel. dummy_hcd plugs the gadget into the guest, whose driver reads it."""

import json
import shlex

import pytest
from evdev.ecodes import BTN_LEFT, KEY_F5, KEY_LEFTSHIFT, KEY_SPACE

from support.guest import BOOT_CONFIG, CLONE, DROP_IN
from support.guides import commands

MICE = "/opt/pupiledge/bin/python /opt/tests/mice.py"
GADGET = "/dev/pupiledge-mouse"


def test_after_a_boot_the_sandboxed_service_has_two_mice(guest, service):
    guest.wait_for(f"test -e {GADGET} || {{ journalctl --unit pupiledge-gadget; false; }}")  # it may still be booting
    assert guest.shell(f"grep -c ^dtoverlay=dwc2,dr_mode=peripheral {BOOT_CONFIG}") == "1"  # after three installs
    assert guest.shell(f"stat -Lc %G:%a /dev/uinput {GADGET}").split() == [
        "pupiledge-uinput:660",
        "pupiledge-gadget:660",
    ]
    service.edit('/^source/c source = "demo"\n/^out/c out = ["mouse:?follow=head", "mouse:gadget"]')
    guest.shell(f"rm -rf {DROP_IN}; systemctl daemon-reload")
    mice = json.loads(guest.shell(f"{MICE} watch"))
    service.wait_for_log("mouse:gadget: the pointer stays still until there is a calibration")
    for node, place in mice:
        assert place == pytest.approx([0.5, 0.5], abs=0.2), node
        properties = guest.shell(f"udevadm info --query property {node}")
        assert "ID_INPUT_MOUSE=1" in properties and "JOYSTICK" not in properties
    guest.shell("systemctl stop pupiledge")
    assert (service["Result"], service["NRestarts"]) == ("success", "0")


def test_moves_and_whole_clicks_arrive_as_input_events(guest):
    guest.shell("systemctl restart pupiledge-gadget; udevadm settle")
    told = json.loads(guest.shell(f"{MICE} act").splitlines()[-1])
    assert told == {
        "on waking": [],
        "dwell": [[[1, 0], pytest.approx([0.25, 0.75], abs=0.011)]] * 2,
        "another person": [[[], pytest.approx([0.25, 0.75], abs=0.011)]] * 2,
        "resumed": [[[1, 0], pytest.approx([0.98, 0.08], abs=0.011)]] * 2,
    }


def test_the_relative_mouse_and_both_keyboards_arrive_as_input_events(guest):
    assert guest.shell("stat -Lc %G:%a /dev/pupiledge-relative /dev/pupiledge-keyboard").split() == [
        "pupiledge-gadget:660",
        "pupiledge-keyboard:660",
    ]
    relative, *keyboards = json.loads(guest.shell(f"{MICE} others").splitlines()[-1])
    assert relative == [pytest.approx([300, -120], abs=15), [[BTN_LEFT, 0], [BTN_LEFT, 1]]]
    assert keyboards == [[[0, 0], [[key, down] for key in (KEY_LEFTSHIFT, KEY_SPACE, KEY_F5) for down in (0, 1)]]] * 2


def test_the_guides_commands_give_a_user_the_pointer_and_the_doctor_tells(guest):
    code = """
from pupiledge.sinks import parse_destination
for mouse in ("mouse:", "mouse:gadget"):
    print(*parse_destination(mouse).check(30), sep="\\n")"""
    check = f"runuser -u ann -- /opt/pupiledge/bin/python -c {shlex.quote(code)}"
    guest.shell("useradd ann; rm /etc/udev/rules.d/*uinput.rules; chgrp root /dev/uinput")
    assert guest.shell(check).count("this user may not use") == 2
    steps = [shlex.join(words) for words in commands("pointer.md", "sudo") if "install.sh" not in words[0]]
    steps = [step.replace("'$USER'", "ann") for step in steps if "systemctl" not in step and "journalctl" not in step]
    guest.shell(f"cd {shlex.quote(CLONE)}; {'; '.join(steps)}; usermod -aG pupiledge-gadget ann")
    assert [line.split()[:2] for line in guest.shell(check).splitlines()] == [
        ["ok", "mouse::"],
        ["ok", "mouse:gadget:"],
    ]
