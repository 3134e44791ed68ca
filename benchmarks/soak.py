"""Runs the loop flat out through camera, serial, network, client and disk faults, looking for leaks and bad records."""

import argparse
import functools
import logging
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from comparing import restart_isolated
from soak_clients import OpenGazeClient, Pests, WebClient
from soak_rig import (
    ABSENCE_FRAMES,
    VISIT_FRAMES,
    DatagramReceiver,
    FlakyCamera,
    PipeReceiver,
    Receiver,
    SerialReceiver,
)

from pupiledge import Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.desk import Desk
from pupiledge.loop import FrameLoop
from pupiledge.records import binary, json_lines, lines, osc
from pupiledge.sinks import Outputs
from pupiledge.sources.live import LiveSource

HOST = "10.9.0.1"  # exists only in the soak's own network namespace
FAULT_FRAMES = 2500  # how long a fault lasts
PATIENCE_S = 120  # for a fault's frames, and for the recovery from it
MOST_GROWTH_MB = 1.0


class Usage(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int


def usage() -> Usage:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return Usage(pages * os.sysconf("SC_PAGE_SIZE") / 1e6, len(os.listdir("/proc/self/fd")), threading.active_count())


def ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)


def numeric_only(getaddrinfo: Callable[..., Any], host: str, port: int, type: int, flags: int) -> Any:
    """Stands in for the resolver: no name resolves."""
    return getaddrinfo(host, port, type=type, flags=socket.AI_NUMERICHOST)


class Soak:
    def __init__(self, folder: Path) -> None:
        ip("link", "set", "lo", "up")
        ip("address", "add", HOST, "dev", "lo")
        self.faults = 0
        self.camera = FlakyCamera()
        self.sockets = [
            DatagramReceiver(f"udp://{HOST}:5001", json_lines.decode, 5001),
            DatagramReceiver(f"udp://{HOST}:5002?format=binary", binary.decode, 5002),
            DatagramReceiver(f"osc://{HOST}:5003", osc.decode, 5003),
        ]
        self.ports = [
            SerialReceiver(folder / "lines", "baud=4000000", lines.decode, lines.COUNTER_WRAP),
            SerialReceiver(folder / "binary", "baud=4000000&format=binary", binary.decode, binary.COUNTER_WRAP),
        ]
        self.clients = [WebClient("ws://127.0.0.1:5005", 5005), OpenGazeClient("opengaze://127.0.0.1:5006", 5006)]
        self.pests: list[Pests] = []
        pipe = PipeReceiver(folder / "pipe.jsonl", json_lines.decode)
        self.receivers = [*self.sockets, *self.ports, *self.clients, pipe]
        self.recording, self.full_disk = folder / "all.jsonl", folder / "full.csv"
        self.full_disk.symlink_to("/dev/full")
        self.destinations = [str(self.recording), *(receiver.destination for receiver in self.receivers)]
        os.environ["STATE_DIRECTORY"] = str(folder)  # for the secret
        kept = KeptCalibration(Settings(), Tracker())
        self.desk = Desk(lambda: kept)
        self.outputs = Outputs(self.destinations, fps=self.camera.fps, live=True, commands=self.desk)
        self.source = LiveSource(self.camera.name, self.camera.open, self.camera.fps)
        self.loop = FrameLoop(self.source, kept.tracker, self.outputs)
        self.loop.marks = self.desk.marks

    def run_until(self, done: Callable[[], bool], failure: str) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not done():
            if time.monotonic() > deadline:
                sys.exit(f"FAILED: {failure}")
            self.desk.serve()
            self.loop.step()
            for receiver in self.receivers:
                receiver.poll()
            for pests in self.pests:
                pests.poll()

    def endure(self, fault: str) -> None:
        end = self.camera.frames + FAULT_FRAMES
        self.run_until(lambda: self.camera.frames >= end, f"the loop was held up by {fault}")
        self.faults += 1

    def recover(self) -> None:
        seq = self.loop.records
        self.run_until(lambda: all(each.last_seq >= seq for each in self.receivers), "an output did not recover")

    def cycle(self) -> None:
        """Go through every fault, and see every receiver get new records after each."""
        self.camera.stall_s = 1.5
        self.endure("a stalled camera")
        self.recover()

        self.camera.failures = 3
        self.endure("an unplugged camera")
        self.recover()

        for receiver in self.receivers:
            receiver.reading = False
        self.endure("receivers that stop reading")
        for receiver in self.receivers:
            receiver.reading = True
        self.recover()

        for name, group in (("unplugged serial ports", self.ports), ("absent UDP receivers", self.sockets)):
            for member in group:
                member.unplug()
            self.endure(name)
            for member in group:
                member.plug()
            self.recover()

        drops, self.pests = [client.drops for client in self.clients], list(map(Pests, self.clients))
        self.endure("clients that flood, stall or send rubbish")
        while self.pests:
            self.pests.pop().close()
        self.run_until(lambda: self.outputs.audience == len(self.clients), "a client that had left kept its place")
        self.recover()
        if drops != [client.drops for client in self.clients]:
            sys.exit("FAILED: a client paid for another's faults")

        ip("address", "delete", f"{HOST}/32", "dev", "lo")
        self.endure("a network that is down")
        ip("address", "add", HOST, "dev", "lo")
        self.recover()

        self.outputs.reconfigure([*self.destinations, str(self.full_disk), "udp://nowhere.invalid:5004"])
        self.endure("a full disk and a name that does not resolve")
        self.outputs.reconfigure(self.destinations)
        self.recover()


def soak(frames: int, folder: Path) -> list[str]:
    """Returns what went wrong."""
    rig, started = Soak(folder), time.monotonic()
    readings: list[Usage] = []
    while rig.camera.frames < frames or len(readings) < 3:
        rig.cycle()
        time.sleep(0.2)  # the threads of the outputs just closed end
        readings.append(usage())
        print(f"{rig.camera.frames} frames: {readings[-1].megabytes:.2f} MB", file=sys.stderr)
    rig.source.close()
    rig.outputs.close()

    recording, faces, marked = Receiver("the recording", json_lines.decode), 0, 0
    with rig.recording.open("rb") as file:
        for line in file:
            recording.check(line)
            faces += b'"face":true' in line
            marked += b'"pest"' in line
    first, last = readings[1], readings[-1]  # queues and the allocator reach their size in the first two cycles
    face_share, present_share = faces / rig.loop.records, VISIT_FRAMES / (VISIT_FRAMES + ABSENCE_FRAMES)
    print(f"{rig.camera.frames} frames and {rig.faults} faults in {time.monotonic() - started:.0f} s")
    print(f"a face in {face_share:.1%} of the records, and in {present_share:.1%} of the frames")
    for name, before, after in zip(Usage._fields, first, last, strict=True):
        print(f"{name}: {before:.4g} after the second cycle, {after:.4g} at the end")
    for receiver in (*rig.receivers, recording):
        name = receiver.destination.replace(f"{folder}/", "")
        print(f"{name}: {receiver.received} records, {receiver.malformed} malformed")
    problems = {
        "memory grew": last.megabytes - first.megabytes > MOST_GROWTH_MB,
        "descriptors or threads leaked": last.descriptors > first.descriptors or last.threads > first.threads,
        "malformed records": any(receiver.malformed for receiver in (*rig.receivers, recording)),
        "records out of order": any(each.last_seq >= rig.loop.records for each in (*rig.receivers, recording)),
        "no client's mark was recorded, or no stalled one dropped": not (marked and rig.clients[0].drops),
        "the recording has gaps": recording.received != rig.loop.records,
        "the face was not followed as it came and went": abs(face_share - present_share) > 0.02,
    }
    return [problem for problem, found in problems.items() if found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1_000_000, help="at least this many; whole cycles are run")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.isolated:
        restart_isolated()
    logging.disable(logging.WARNING)  # every fault is logged, as it should be
    crashes: list[str] = []
    threading.excepthook = lambda crash: crashes.append(f"a thread crashed: {crash.exc_value!r}")
    socket.getaddrinfo = functools.partial(numeric_only, socket.getaddrinfo)
    with tempfile.TemporaryDirectory() as folder:
        problems = soak(args.frames, Path(folder)) + crashes
    print(f"FAILED: {'; '.join(problems)}" if problems else "passed")
    return bool(problems)


if __name__ == "__main__":
    sys.exit(main())
