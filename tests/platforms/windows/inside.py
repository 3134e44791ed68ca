"""Checks that need Windows's own pipes, files and processes. They run under Wine: `inside.py NAME`."""

import importlib
import os
import pkgutil
import signal
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import pupiledge
from pupiledge.system import clock
from pupiledge.system.files import replacing
from pupiledge.system.signals import Signals

TRACK = [sys.executable, "-m", "pupiledge", "track"]


def library():
    for module in pkgutil.walk_packages(pupiledge.__path__, "pupiledge."):
        if not module.name.rpartition(".")[2].startswith(("unix", "__main__")):
            importlib.import_module(module.name)
    assert all(sample.face for _, sample in islice(pupiledge.track("demo"), 5))
    assert len({clock.monotonic() for _ in range(10_000)}) > 100


def pointer_and_keys():
    """A window that fills the screen takes what a scripted user does."""
    import tkinter

    sys.path.append(str(Path(__file__).parents[2] / "support"))
    from pointing import Sitter

    from pupiledge.sinks import Outputs
    from pupiledge.sinks.hands_free import delivery

    delivery.FRESH_S = 1000
    window, got = tkinter.Tk(), []
    width, height = window.winfo_screenwidth(), window.winfo_screenheight()
    window.overrideredirect(True)
    window.geometry(f"{width}x{height}+0+0")
    for name in ("ButtonPress-1", "ButtonRelease-1"):
        window.bind(f"<{name}>", lambda e, name=name: got.append((name, e.x_root / width, e.y_root / height)))
    window.bind("<KeyPress>", lambda event: got.append(f"+{event.keysym}"))
    window.bind("<KeyRelease>", lambda event: got.append(f"-{event.keysym}"))
    window.update()
    window.focus_force()

    def wait_for(count):
        deadline = time.monotonic() + 100
        while len(got) < count and time.monotonic() < deadline:
            window.update()
            time.sleep(0.01)

    with Outputs(["mouse:?click=dwell", "keys:?long_blink=space&wink_left=ctrl+a"], fps=30, live=True) as outputs:
        user = Sitter(outputs.send).look(1).look(2, (0.25, 0.75))
        wait_for(2)
        user.shut(1.5).look(1).wink(0.5).look(1)
        wait_for(8)
    assert [name for name, *_ in got[:2]] == ["ButtonPress-1", "ButtonRelease-1"], got
    assert all(abs(x - 0.25) < 0.01 and abs(y - 0.75) < 0.01 for _, x, y in got[:2]), got
    assert got[2:] == ["+space", "-space", "+Control_L", "+a", "-a", "-Control_L"], got


def webcam():
    import cv2

    sys.path.append(str(Path(__file__).parents[2] / "support/standins"))
    from v4l2 import Webcam

    cv2.VideoCapture = camera = Webcam("state")
    camera.api, camera.clock = cv2.CAP_MSMF, clock.monotonic
    assert all(sample.face for _, sample in islice(pupiledge.track("usb:0"), 5))


def reader_leaves():
    with subprocess.Popen([*TRACK, "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        try:
            assert run.stdout.readline().endswith(b"}\n")
            run.stdout.close()
            assert run.wait(20) == 0
            assert b"cannot write" not in run.stderr.read()
        finally:
            run.kill()


def abandoned_scratch():
    script = "import pathlib, sys; from pupiledge.system.files import replacing\n"
    script += "with replacing(pathlib.Path('a')) as scratch: scratch.touch(); print(scratch, flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as alive:
        kept = Path(alive.stdout.readline().strip())
        abandoned = Path(kept.name.replace(f"-{alive.pid}-", "-999999996-"))
        abandoned.touch()
        with replacing(Path("b")) as scratch:
            scratch.touch()
        assert kept.exists() and not abandoned.exists()
        alive.communicate("\n", timeout=20)
    assert alive.returncode == 0 and sorted(os.listdir()) == ["a", "b"]


def file_in_use():
    Path("open.csv").write_text("old")
    with open("open.csv"):
        try:
            with replacing(Path("open.csv")) as scratch:
                scratch.write_text("new")
        except PermissionError as error:
            assert "another program has it open" in str(error)
    assert os.listdir() == ["open.csv"] and Path("open.csv").read_text() == "old"


def stop_ends_a_long_step():
    with Signals() as signals, signals.interruptible():
        signal.raise_signal(signal.SIGBREAK)
        for _ in range(1000):
            time.sleep(0.01)
        raise AssertionError("it went on")
    time.sleep(1.5)  # past the deadline, which leaving has cancelled


def stop_ends_a_blocked_call():
    with Signals():
        print("blocked", flush=True)
        signal.raise_signal(signal.SIGINT)
        os.read(os.pipe()[0], 1)


globals()[sys.argv[1]]()
print("done")
