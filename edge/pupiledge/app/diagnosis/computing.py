"""The kernel in use, whether it computes the workstation's bits, and whether it is fast enough."""

import statistics
import time
from collections.abc import Iterator

from pupiledge import Tracker
from pupiledge.app.selftest import differences
from pupiledge.app.settings import Settings
from pupiledge.engine import NOT_BUILT
from pupiledge.sources.base import CAMERA_FPS, CAMERA_SIZE
from pupiledge.sources.demo import DemoScene
from pupiledge.system.finding import Finding

TIMED_FRAMES = 60
TIMED_S = 3.0


def check_kernel(tracker: Tracker, settings: Settings) -> Iterator[Finding]:
    if tracker.backend == "numpy" and settings.backend is None:
        yield Finding("problem", "kernel", f"running on NumPy: {NOT_BUILT}", "on a Pi, run firmware_scripts/install.sh")
    elif tracker.kernel == "plain":
        yield Finding("note", "kernel", "plain C, which is slower than the NEON and AVX2 kernels")
    else:
        yield Finding("ok", "kernel", tracker.kernel)
    if wrong := differences(tracker):
        cure = "reinstall pupiledge; if that does not help, set backend to numpy and report it"
        yield Finding("problem", "test vectors", f"results differ from the workstation's in {', '.join(wrong)}", cure)
    else:
        yield Finding("ok", "test vectors", "the same bits as on the workstation")


def check_speed(tracker: Tracker, settings: Settings) -> Iterator[Finding]:
    fps, scene = settings.fps or CAMERA_FPS, DemoScene(settings.size or CAMERA_SIZE)
    found = tracker.update(scene.frame(0), 0).face
    seconds: list[float] = []
    while len(seconds) < TIMED_FRAMES and sum(seconds) < TIMED_S:
        t = (len(seconds) + 1) / CAMERA_FPS
        start = time.perf_counter()
        found = tracker.update(scene.frame(t), t).face
        seconds.append(time.perf_counter() - start)
    tracker.reset()
    typical = statistics.median(seconds)
    text = f"{1e3 * typical:.2f} ms a frame while {'tracking' if found else 'searching'}"
    if typical * fps < 1:
        yield Finding("ok", "speed", f"{text}, {typical * fps:.1%} of a core at {fps:g} fps")
    else:
        cure = "lower fps, use the native back end, or check power and cooling with vcgencmd get_throttled"
        yield Finding("problem", "speed", f"{text}, too slow for {fps:g} fps", cure)
