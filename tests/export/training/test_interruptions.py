"""A training run that is stopped from outside, or runs out of memory."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from pupiledge.app.cli import main
from pupiledge_export.training import run
from support.cartoons import RECIPE, write_data


def workers_of(process):
    """The living workers in its process group, whoever their parent is by now."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getpgid(int(folder.name)) == process.pid and b"LokyProcess" in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def command(tmp_path):
    write_data(tmp_path / "data", 6)
    (tmp_path / "long.toml").write_text(re.sub(r"passes = \d{3}", "passes = 1000", RECIPE))
    return ["train", str(tmp_path / "data"), "--recipe", str(tmp_path / "long.toml"), "--out", str(tmp_path / "run")]


@pytest.fixture
def training(command, tmp_path):
    with (tmp_path / "log").open("w") as log:
        arguments = [sys.executable, "-m", "pupiledge", *command, "--jobs", "2"]
        process = subprocess.Popen(arguments, stderr=log, start_new_session=True)
    try:
        wait_until(lambda: any(tmp_path.glob("run/*.npz")))
        assert len(workers_of(process)) == 2
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_sigterm_ends_the_workers_too(training, tmp_path):
    training.terminate()
    assert training.wait(60) == 0
    wait_until(lambda: not workers_of(training))
    assert "The same command resumes" in (tmp_path / "log").read_text()


def test_a_killed_worker_is_explained(training, tmp_path):
    os.kill(workers_of(training)[0], signal.SIGKILL)
    assert training.wait(60) == 1
    log = (tmp_path / "log").read_text()
    assert "most likely for lack of memory" in log and "Traceback" not in log


def test_a_failed_allocation_is_explained(command, monkeypatch, caplog):
    monkeypatch.setattr(run, "eye_examples", lambda *_: bytearray(sys.maxsize))
    assert main([*command, "--jobs", "1"]) == 1
    assert "not enough memory; use fewer --jobs" in caplog.text
