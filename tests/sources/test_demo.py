import random
import subprocess
import sys
import time

import numpy as np

from pupiledge.sources.demo import DemoScene
from support.running import PUPILEDGE, environment, pupiledge, pupils


def test_the_tracker_follows_the_demo_path(scene):
    result = pupiledge("track", "demo", "--frames", 60)
    assert result.returncode == 0
    assert [record["seq"] for record in result.records] == list(range(60))
    assert all(record["left"]["valid"] and record["right"]["valid"] for record in result.records)
    found = np.array([pupils(record) for record in result.records])
    errors = found - [scene.pupils(record["t"]) for record in result.records]
    assert np.ptp(found[:, 0], axis=0).min() > 30
    assert np.linalg.norm(errors, axis=2).max() < 0.05 * 86  # of the distance between the pupils
    assert errors.std(axis=0).max() < 1


def test_the_demo_needs_only_numpy():
    script = (
        "import sys; from pupiledge.app.cli import main; status = main(['track', 'demo', '--frames', '2']);"
        "print(*sys.modules, file=sys.stderr); sys.exit(status)"
    )
    result = pupiledge(program=(sys.executable, "-c", script))
    assert (result.returncode, len(result.records)) == (0, 2)
    heavy = {"cv2", "picamera2", "onnxruntime", "scipy", "serial", "http.server", "tomllib", "pupiledge_export"}
    assert not heavy & set(result.stderr.split())


def test_the_demo_is_paced_and_skips_what_a_slow_reader_misses(source):
    demo = source("demo")
    started = time.monotonic()
    times = [demo.read(1).t for _ in range(6)]
    assert time.monotonic() - started >= times[-1] >= 5 / 30
    time.sleep(0.3)
    late = demo.read(1).t
    assert late >= times[-1] + 8 / 30
    assert demo.dropped == round(30 * late) - 6


def test_the_demo_has_any_size_and_its_pupils_are_dark():
    rng = random.Random(1)
    for size in [(32, 32), (32, 1000), (1000, 32), *((rng.randint(300, 900), rng.randint(300, 700)) for _ in range(9))]:
        scene = DemoScene(size)
        for t in (0, 1, 1.5, 3, 4.5, rng.uniform(0, 1e6)):
            frame = scene.frame(t)
            assert frame.shape == size[::-1]
            if min(size) > 32:
                assert all(frame[round(y), round(x)] < 150 for x, y in scene.pupils(t))


def test_a_reader_that_leaves_ends_the_run_quietly():
    process = subprocess.Popen(
        [*PUPILEDGE, "track", "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()
    )
    with process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")
