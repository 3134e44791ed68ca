"""Running `pupiledge` as a user or systemd would, and watching what comes out."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np

STANDINS = Path(__file__).with_name("standins")
PUPILEDGE = (sys.executable, "-m", "pupiledge")
WITH_WEBCAM = (sys.executable, STANDINS / "v4l2.py")  # then the file of its state
PATIENCE_S = 40


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def environment(**extra):
    inherited = {name: value for name, value in os.environ.items() if name not in ("NOTIFY_SOCKET", "JOURNAL_STREAM")}
    return inherited | {"OPENBLAS_NUM_THREADS": "1"} | {name: str(value) for name, value in extra.items()}


def pi_camera(**rig):
    return {"PYTHONPATH": STANDINS, "PICAMERA2_RIG": json.dumps(rig)}


def pupiledge(*arguments, cwd=None, env=None, program=PUPILEDGE):
    """Run to the end. The result has `records` if standard output was JSON Lines."""
    command = [*program, *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment(**env or {}), timeout=3 * PATIENCE_S
    )
    assert "Traceback" not in result.stderr, result.stderr
    result.records = [json.loads(line) for line in result.stdout.splitlines()]
    return result


def status_with_no_reader(*arguments):
    """As after `| head`."""
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        return subprocess.run([*PUPILEDGE, *arguments], stdout=pipe, env=environment(), timeout=PATIENCE_S).returncode


class Running:
    """`pupiledge track`, or another command, in the background. `records` and `log` grow as it writes."""

    def __init__(self, *arguments, env=None, program=PUPILEDGE, command="track"):
        self.process = subprocess.Popen(
            [*program, command, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=environment(**env or {}),
        )
        self.records, self.log = [], []
        self._readers = [
            threading.Thread(target=lambda: self._collect(self.process.stdout, json.loads, self.records)),
            threading.Thread(target=lambda: self._collect(self.process.stderr, str, self.log)),
        ]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _collect(stream, parse, into):
        with stream:
            for line in stream:
                into.append(parse(line))

    def _until(self, condition):
        until(lambda: condition() or not self._readers[1].is_alive())
        assert condition(), self.log
        return condition()

    def logged(self, text, times=1):
        return self._until(lambda: [line for line in self.log if text in line][times - 1 :])[0]

    def link(self):
        return re.search(r"http://\S+", self.logged("http://"))[0]

    def next_record(self, condition=lambda record: True):
        start = len(self.records)
        return self._until(lambda: [record for record in self.records[start:] if condition(record)])[0]

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def stop(self, how=signal.SIGTERM):
        """The exit status."""
        self.process.send_signal(how)
        status = self.process.wait(10)
        self.kill()
        assert not any("Traceback" in line for line in self.log), self.log
        return status

    def kill(self):
        self.process.kill()
        self.process.wait()
        for reader in self._readers:
            reader.join()


class Inbox:
    """A datagram socket whose arrivals pile up in `received`."""

    def __init__(self, family=socket.AF_INET, address=("127.0.0.1", 0)):
        self.socket = socket.socket(family, socket.SOCK_DGRAM)
        self.socket.bind(address)
        self.socket.settimeout(0.05)
        self.place = "{}:{}".format(*self.socket.getsockname()) if family == socket.AF_INET else address
        self.received, self._open = [], True
        self._thread = threading.Thread(target=self._receive)
        self._thread.start()

    def _receive(self):
        while self._open:
            try:
                self.received.append(self.socket.recv(4096))
            except TimeoutError:
                continue

    def close(self):
        self._open = False
        self._thread.join()
        self.socket.close()


def write_video(path, frames, fps=30):
    """Lossless."""
    import cv2  # conftest.py loads this file, on emulated ARM too

    frames = [np.ascontiguousarray(frame) for frame in frames]
    video = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"FFV1"), fps, frames[0].shape[::-1])
    for frame in frames:
        video.write(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    video.release()
    return path


def pupils(record):
    return np.array([[record[side]["x"], record[side]["y"]] for side in ("right", "left")])
