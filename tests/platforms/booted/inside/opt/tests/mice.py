"""Runs in the guest. Prints, as JSON, what the kernel's input devices tell of pupiledge's mice and keyboards."""

import json
import select
import subprocess
import sys
import time

import evdev
from evdev.ecodes import ABS_X, ABS_Y, BTN_LEFT, EV_ABS, EV_KEY, EV_REL

NAMES = {"mouse:": "pupiledge pointer", "mouse:gadget": "pupiledge USB pointer"}


def find(mouse, name=None, kind=EV_ABS):
    for _ in range(200):
        for device in map(evdev.InputDevice, evdev.list_devices()):
            if device.name == (name or NAMES[mouse]) and kind == max(
                device.capabilities().keys() & {EV_KEY, EV_REL, EV_ABS}
            ):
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
        sitter.away(6).look(2, (0.6, 0.1))
        told["another person"] = [buttons(device) for device in devices]
        sitter.resume().look(1).look(6, (0.98, 0.08))  # a look at the rim counts only once it has stayed
        told["resumed"] = [buttons(device) for device in devices]
    return told


def others():
    """The keys of both keyboards, and the relative mouse's whole movement and its clicks."""
    from pointing import Sitter

    from pupiledge.sinks import Outputs
    from pupiledge.sinks.hands_free import delivery

    delivery.FRESH_S = 1000
    keys, usb = "?long_blink=space&wink_left=shift+f5", NAMES["mouse:gadget"]
    devices = [find("relative", usb, EV_REL), find("keys:gadget", usb, EV_KEY)]
    with Outputs(
        ["mouse:gadget?mode=relative&click=dwell", f"keys:gadget{keys}", f"keys:{keys}"], fps=15, live=True
    ) as outputs:
        devices.append(find("keys:", "pupiledge keys", EV_KEY))
        Sitter(outputs.send, fps=15).look(2).look(3, (0.75, 0.4), head=(-5, -12)).shut(1.5).look(1).wink(0.5).look(1)
        told = []
        for device, count in zip(devices, (2, 6, 6), strict=True):
            moved, pressed = [0, 0], []
            while len(pressed) < count and select.select([device], [], [], 60)[0]:
                for event in device.read():
                    if event.type == EV_REL:
                        moved[event.code] += event.value
                    elif event.type == EV_KEY and event.value < 2:  # 2 is the kernel's repeat
                        pressed.append([event.code, event.value])
            told.append([moved, sorted(pressed)])
    return told


print(json.dumps({"watch": watch, "act": act, "others": others}[sys.argv[1]]()))
