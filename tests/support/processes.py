"""Running other interpreters and installers."""

import json
import os
import subprocess

import numpy as np

from support import CHECKOUT


def run(*command, cwd="/", **variables):
    """Run outside the checkout unless told otherwise, and fail with the command's output if it fails."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PUPILEDGE_KERNEL")}
    environment |= {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, f"{command} ended with {done.returncode}\n{done.stdout[-8000:]}\n{done.stderr[-8000:]}"
    return done


def run_tests(python, *names, **variables):
    # Capturing at the level of file descriptors would swallow a sanitizer's last words.
    options = ["-q", "--capture=sys", "-p", "no:cacheprovider"]
    done = run(python, "-m", "pytest", *options, *(CHECKOUT / "tests" / name for name in names), **variables)
    assert " passed" in done.stdout.splitlines()[-1]


def trace_demo(*python, **variables):
    trace = json.loads(run(*python, CHECKOUT / "tests/platforms/trace_demo.py", **variables).stdout)
    assert trace["differences"] == []
    return trace


def assert_same_eyes(trace, reference):
    # The kernels agree to the bit. Smoothing and confidence go through each machine's maths library.
    np.testing.assert_allclose(np.array(trace["eyes"], float), np.array(reference["eyes"], float), rtol=0, atol=1e-9)
