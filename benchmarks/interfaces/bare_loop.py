"""The floor of a live row, as a program: bare_loop.py SOURCE track|skip SINK BYTES.

It takes each frame, perhaps tracks it, and sends so many bytes that are already encoded. It checks nothing.
"""

import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from urllib.request import urlopen

import numpy as np

from pupiledge import Tracker
from pupiledge.sources.demo import DemoScene
from pupiledge.system.extras import require_pyav, require_pylsl

FPS = 30


def _ticks() -> Iterator[float]:
    started = time.monotonic()
    for number in count():
        time.sleep(max(started + number / FPS - time.monotonic(), 0))
        yield number / FPS


def _luma(address: str, **options: str) -> Iterator[np.ndarray]:
    file = require_pyav("this row").open(address, container_options=options)
    file.streams.video[0].codec_context.thread_count = 1
    for frame in file.decode(video=0):
        yield np.frombuffer(frame.planes[0], np.uint8).reshape(frame.height, -1)[:, : frame.width]


def _motion_jpeg(address: str) -> Iterator[np.ndarray | None]:
    import cv2

    stream = urlopen(address)
    for line in stream:
        if line.startswith(b"Content-Length:"):
            yield cv2.imdecode(np.frombuffer(stream.read(int(line[15:]) + 2)[2:], np.uint8), cv2.IMREAD_GRAYSCALE)


def _webcam() -> Iterator[np.ndarray]:
    from interfaces.webcam import Webcam

    webcam = Webcam()
    while True:
        yield webcam.read()[1][..., 0]


def _frames(source: str) -> Iterator[np.ndarray | None]:
    kind, _, place = source.partition(":")
    if kind == "demo":
        return map(DemoScene().frame, _ticks())
    if kind == "replay":
        return (frame for _, frame in zip(_ticks(), _luma(place), strict=False))
    if kind == "rtsp":
        return _luma(source, rtsp_transport="tcp", probesize="32", fpsprobesize="0")
    return _motion_jpeg(source) if kind == "http" else _webcam()


def _sender(sink: str, size: int) -> Callable[[], object]:
    """To an LSL stream, a UDP port on loopback, or anything with a path."""
    if sink.startswith("lsl:"):
        pylsl = require_pylsl("the LSL row")
        outlet = pylsl.StreamOutlet(pylsl.StreamInfo(sink[4:], "Gaze", size // 8, 0, "double64", sink))
        return partial(outlet.push_sample, [0.5] * (size // 8))
    if sink.isdecimal():
        return partial(socket.socket(type=socket.SOCK_DGRAM).sendto, b"x" * size, ("127.0.0.1", int(sink)))
    return partial(os.write, os.open(sink, os.O_WRONLY | os.O_CREAT | os.O_NOCTTY), b"x" * size)


def main(source: str, work: str, sink: str, size: str) -> None:
    update, send = Tracker().update if work == "track" else None, _sender(sink, int(size))
    for number, frame in enumerate(_frames(source)):
        if update:
            update(frame, number / FPS)
        send()


if __name__ == "__main__":
    main(*sys.argv[1:])
