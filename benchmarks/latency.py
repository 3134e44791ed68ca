"""From a frame in hand to its UDP datagram while tracking, against MediaPipe's mean time per frame."""

import json
import socket
import sys
import time

import numpy as np
from comparing import argument_parser, demo_frames, output_of, peer_command, require_faces, verdict

from pupiledge import Tracker
from pupiledge.loop import FrameLoop
from pupiledge.sinks import Outputs
from pupiledge.sources.base import Frame
from pupiledge.sources.demo import DemoSource

WARM_UP_FRAMES = 10  # both trackers find the face in these
ROUNDS = 3  # the two take turns, so that a change in the machine's load falls on both


class TimedDemo(DemoSource):
    def __init__(self) -> None:
        super().__init__()
        self.handed_over, self._noisy = 0.0, demo_frames()

    def read(self, timeout: float) -> Frame | None:
        if frame := super().read(timeout):
            frame = Frame(self._noisy[round(frame.t * self.fps) % len(self._noisy)], frame.t)
        self.handed_over = time.perf_counter()
        return frame


def our_seconds(frames: int) -> list[float]:
    """At the camera's pace, so that every frame meets cold caches, as it does in service."""
    source, seconds, lines = TimedDemo(), [], []
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(5)
        with Outputs([f"udp://127.0.0.1:{receiver.getsockname()[1]}"], fps=source.fps, live=True) as outputs:
            loop = FrameLoop(source, Tracker(), outputs)
            for count in range(1, WARM_UP_FRAMES + frames + 1):
                loop.run(count)
                datagram = receiver.recv(2048)
                seconds.append(time.perf_counter() - source.handed_over)
                lines.append(datagram.decode())
    require_faces("pupiledge", lines)
    return seconds[WARM_UP_FRAMES:]


def peer_seconds(peer: list[str], frames: int) -> list[float]:
    lines = output_of([*peer, str(WARM_UP_FRAMES + frames)])
    require_faces("MediaPipe", lines)
    return [json.loads(line)["seconds"] for line in lines[WARM_UP_FRAMES:]]


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--frames", type=int, default=1800)
    args = parser.parse_args()
    ours, theirs = [], []
    with peer_command(args.peer_python) as peer:
        for _ in range(ROUNDS):
            ours += our_seconds(args.frames // ROUNDS)
            theirs += peer_seconds(peer, args.frames // ROUNDS)
    median, p99, worst = 1e3 * np.percentile(ours, [50, 99, 100])
    peer_mean = 1e3 * float(np.mean(theirs))
    print(f"pupiledge, {len(ours)} frames: median {median:.3f} ms, 99th percentile {p99:.3f} ms, worst {worst:.3f} ms")
    print(f"MediaPipe: mean {peer_mean:.3f} ms")
    return verdict("ratio", p99 / peer_mean, 0.25)


if __name__ == "__main__":
    sys.exit(main())
