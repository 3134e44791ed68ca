"""Runs under emulation: tracks the demo's face between two marks for instructions_plugin.c."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from noise import noisy

from pupiledge import Tracker, _native
from pupiledge.sources.demo import DemoScene

MARK = 9999
WARM_UP_FRAMES = 30


def marker() -> Callable[[], object]:
    """What makes a mark. The first is made here, since it must come before the extension runs."""
    mappings = [line for line in Path("/proc/self/maps").read_text().splitlines() if line.endswith(_native.__file__)]
    pages = [int(address, 16) >> 12 for line in mappings for address in line.split()[0].split("-")]
    mark = partial(ctypes.CDLL(None).syscall, MARK, ctypes.c_long(min(pages)), ctypes.c_long(max(pages)))
    mark()
    return mark


def main(kernel: str, count: int) -> None:
    mark = marker()
    tracker, scene = Tracker(), DemoScene()
    times = [number / 30 for number in range(WARM_UP_FRAMES + count)]
    frames = list(zip(noisy(map(scene.frame, times)), times, strict=True))
    for frame in frames[:WARM_UP_FRAMES]:
        tracker.update(*frame)
    mark()
    samples = [tracker.update(*frame) for frame in frames[WARM_UP_FRAMES:]]
    mark()

    if tracker.kernel != kernel:
        sys.exit(f"the kernel is {tracker.kernel}, not {kernel}")
    if not all(sample.face for sample in samples):
        sys.exit("the face was not tracked in every frame")


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
