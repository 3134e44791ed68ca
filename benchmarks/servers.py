"""What the two servers add to a tracked frame, with no client, one, and as many as they take."""

import argparse
import logging
import multiprocessing
import os
import selectors
import sys
import tempfile
import time
from statistics import median

from comparing import demo_frames, restart_isolated
from soak import ip
from soak_clients import OPEN_GAZE_START, connected
from wsproto import ConnectionType, WSConnection, events

from pupiledge import Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from pupiledge.desk import Desk
from pupiledge.records.record import Record
from pupiledge.records.sample import Screen
from pupiledge.sinks import Outputs
from pupiledge.sinks.servers.limits import MOST_CLIENTS

FPS = 30
SERVERS = [(scheme, clients) for scheme in ("ws", "opengaze") for clients in (0, 1, MOST_CLIENTS)]
FIRST_PORT = 5001


def read_all() -> None:
    selector = selectors.DefaultSelector()
    for port, (scheme, clients) in enumerate(SERVERS, FIRST_PORT):
        request = WSConnection(ConnectionType.CLIENT).send(events.Request("127.0.0.1", "/"))
        for _ in range(clients):
            peer = connected(port, request if scheme == "ws" else OPEN_GAZE_START)
            selector.register(peer, selectors.EVENT_READ, peer)
    while all(key.data.recv(1 << 16) for key, _ in selector.select()):
        pass


def measure(rounds: int) -> None:
    tracker, frames = Tracker(), demo_frames()
    kept = KeptCalibration(Settings(default_calibration=False), tracker)
    rows = {"no output": ([], 0), "udp://, as JSON": (["udp://127.0.0.1:5000"], 0)}
    for port, (scheme, clients) in enumerate(SERVERS, FIRST_PORT):
        rows[f"{scheme}://, {clients} connected"] = [f"{scheme}://127.0.0.1:{port}"], clients
    outputs = {
        name: Outputs(out, fps=FPS, live=True, commands=Desk(lambda: kept), fixation_start=tracker._fixation_start)
        for name, (out, _) in rows.items()
    }
    multiprocessing.get_context("spawn").Process(target=read_all, daemon=True).start()
    while any((outputs[name].audience or 0) < clients for name, (_, clients) in rows.items()):
        time.sleep(0.1)
    tracking, sending = [], {name: list[float]() for name in rows}
    for seq, name in enumerate([*rows] * rounds):  # in turns, and with a camera's pause, after which caches are cold
        time.sleep(1 / FPS)
        started = time.process_time()
        sample = tracker.update(frames[seq % len(frames)], seq / FPS)
        tracking.append(time.process_time() - started)
        record = Record(seq, seq / FPS, sample._replace(screen=Screen(0.4, 0.6)))
        started = time.process_time()
        outputs[name].send(record)
        sending[name].append(time.process_time() - started)
    print(f"{'tracking a frame':28}{1e6 * median(tracking):6.0f} µs")
    for name, times in sending.items():
        assert (outputs[name].audience or 0) == rows[name][1], "a client was dropped"
        added = median(times) - median(sending["no output"])
        print(f"{name:28}{1e6 * added:6.0f} µs{added / median(tracking):7.2f} of tracking")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="frames for each row")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.isolated:
        restart_isolated()
    ip("link", "set", "lo", "up")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as os.environ["STATE_DIRECTORY"]:
        measure(args.rounds)
    return 0


if __name__ == "__main__":
    sys.exit(main())
