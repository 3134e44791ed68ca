"""Running other interpreters and installers."""

import json
import os
import subprocess
import sys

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


class Environment:
    def __init__(self, folder, *requirements, python=sys.executable, system_packages=False):
        run(python, "-m", "venv", "--without-pip", *["--system-site-packages"] * system_packages, folder / "venv")
        self.python, self.command = folder / "venv/bin/python", folder / "venv/bin/pupiledge"
        # Our pip may be too old for a newer Python, and the system's Python may have none.
        self._pip = (sys.executable if system_packages else python), "-m", "pip", "--python", self.python
        self.pip("install", "--no-compile", *requirements)

    def pip(self, *arguments, **variables):
        return run(*self._pip, *arguments, **variables).stdout

    def versions(self):
        return {entry["name"]: entry["version"] for entry in json.loads(self.pip("list", "--format=json"))}


def assert_faces(records, count):
    assert [json.loads(line)["face"] for line in records.splitlines()] == [True] * count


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
