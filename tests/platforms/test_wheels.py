"""The wheels that `make wheels` makes, installed by each system's own pip where no compiler can be found."""

import json
import zipfile
from pathlib import Path

import pytest

from support.processes import CHECKOUT, Environment, assert_same_eyes, run, trace_demo

PACKAGES = {"edge/pupiledge/": "pupiledge/", "export/": "", "models/": "pupiledge_models/"}
KERNELS = {"x86_64": "avx2", "aarch64": "neon", "armv7": "neon"}
PYTHONS = {"bookworm": "3.11.", "trixie": "3.13."}
SYSTEMS = [("x86_64", "bookworm"), *((machine, release) for machine in ("aarch64", "armv7") for release in PYTHONS)]


@pytest.mark.parametrize("machine", [*KERNELS, "from the source archive"])
def test_a_wheel_holds_every_file_of_the_packages_and_no_other(request, wheel, source_files, machine):
    path = wheel(machine) if machine in KERNELS else request.getfixturevalue("dist")["wheel"]
    with zipfile.ZipFile(path) as archive:
        names = {entry.filename for entry in archive.infolist() if not entry.is_dir()}
        (licence,) = (name for name in names if name.endswith(".dist-info/licenses/LICENSE"))
        assert archive.read(licence) == (CHECKOUT / "LICENSE").read_bytes()
    assert {name for name in names if ".dist-info/" not in name} == {"pupiledge/_native.abi3.so"} | {
        installed + name.removeprefix(source)
        for name in source_files
        for source, installed in PACKAGES.items()
        if name.startswith(source)
    }


@pytest.mark.parametrize(("machine", "release"), SYSTEMS)
def test_it_takes_the_vector_kernel_and_gives_this_machines_coordinates(emulated_python, reference, machine, release):
    python = emulated_python(machine, release)
    trace = trace_demo(python)
    assert trace["machine"].startswith(machine) and trace["python"].startswith(PYTHONS[release])
    assert Path(trace["extension"]).is_relative_to(python.parent)
    assert trace["kernel"] == KERNELS[machine]
    assert_same_eyes(trace, reference)


@pytest.mark.parametrize(("machine", "release"), SYSTEMS)
def test_the_command_tracks_the_demo(emulated_python, machine, release):
    python = emulated_python(machine, release)
    records = run(python, python.parent / "bin/pupiledge", "track", "demo", "--frames", 3).stdout
    assert [json.loads(line)["face"] for line in records.splitlines()] == [True] * 3


@pytest.mark.parametrize("release", PYTHONS)
def test_a_32_bit_system_on_a_64_bit_kernel_accepts_the_armv7_wheel(emulated_python, wheel, release):
    """A Pi 4 or 5 runs 32-bit Raspberry Pi OS so, and Python then names its platform after the kernel."""
    install = ["-m", "pip", "install", "--dry-run", "--no-index", "--no-deps", "--ignore-installed", wheel("armv7")]
    done = run(emulated_python("armv7", release), *install, _PYTHON_HOST_PLATFORM="linux-aarch64")
    assert "Would install pupiledge" in done.stdout


def test_the_same_wheel_runs_on_the_newest_python(tmp_path, wheel, newest_python, reference):
    environment = Environment(tmp_path, "--only-binary", ":all:", wheel("x86_64"), python=newest_python)
    trace = trace_demo(environment.python)
    assert int(trace["python"].split(".")[1]) >= 14 and trace["kernel"] == reference["kernel"]
    assert_same_eyes(trace, reference)
