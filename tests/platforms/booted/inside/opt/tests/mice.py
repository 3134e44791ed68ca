"""Runs in the guest. Prints, as JSON, what the kernel's input devices tell of pupiledge's two mice."""

import json
import select
import subprocess
import sys
import time

import evdev
from evdev.ecodes import ABS_X, ABS_Y, BTN_LEFT, EV_KEY

NAMES = {"mouse:": "pupiledge pointer", "mouse:gadget": "pupiledge USB pointer"}


def find(mouse):
    for _ in range(200):
        for device in map(evdev.InputDevice, evdev.list_devices()):
            if device.name == NAMES[mouse]:
                return device
        time.sleep(0.1)
    sys.exit(f"no input device for {mouse}")


def place(device):
    return [round(axis.value / axis.max, 2) for axis in map(device.absinfo, (ABS_X, ABS_Y))]


def buttons(device):
    """Each press and release until the device falls silent, and where it then points."""
    found = []
    while select.select([device], [], [], 0.5)[0]:
        found += [event.value for event in device.read() if (event.type, event.code) == (EV_KEY, BTN_LEFT)]
    return [found, place(device)]


def watch():
    """Starts the service. Linux throws away a USB mouse's reports from before it was opened, so that comes first."""
    devices = [find("mouse:gadget")]
    subprocess.run(["systemctl", "restart", "pupiledge"], check=True)
    devices.append(find("mouse:"))
    time.sleep(1)
    return [[device.path, place(device)] for device in devices]


def act():
    from pointing import Sitter

    from pupiledge.sinks import Outputs

    told = {}
    with Outputs(["mouse:?click=dwell", "mouse:gadget?click=dwell"], fps=15, live=True) as outputs:
        sitter = Sitter(lambda record: (outputs.send(record), time.sleep(0.02)), fps=15)
        # Linux collects a USB mouse's reports only while a program has it open, so until then it is as if asleep.
        sitter.look(1).look(2, (0.9, 0.9))
        time.sleep(0.5)
        devices = [find(mouse) for mouse in NAMES]
        told["on waking"] = buttons(devices[1])[0]
        sitter.look(2, (0.25, 0.75))
        told["dwell"] = [buttons(device) for device in devices]
        sitter.away(2).look(2, (0.6, 0.1))
        told["another person"] = [buttons(device) for device in devices]
        sitter.resume().look(1).look(2, (1.05, -0.05))
        told["resumed"] = [buttons(device) for device in devices]
    return told


print(json.dumps({"watch": watch, "act": act}[sys.argv[1]]()))
