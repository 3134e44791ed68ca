import functools
import os
import shutil
import sys
from pathlib import Path

import pytest

from support.processes import CHECKOUT, run, trace_demo

TOOLS = {
    "x86_64": ("qemu-x86_64", "x86_64-linux-gnu-gcc"),
    "aarch64": ("qemu-aarch64", "aarch64-linux-gnu-gcc"),
    "armv7": ("qemu-arm", "arm-linux-gnueabihf-gcc"),
}


@pytest.fixture(scope="session")
def source_files(tool):
    names = run(tool("git"), "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).stdout
    return [name for name in names.split("\0") if (CHECKOUT / name).is_file()]


@pytest.fixture(scope="session")
def dist(source_files, tmp_path_factory):
    """The source archive of a clean copy of the checkout, and the wheel built from that archive."""
    copy = tmp_path_factory.mktemp("source")
    for name in source_files:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, copy / name)
    run(sys.executable, "-m", "build", copy)
    return {"archive": next(copy.glob("dist/*.tar.gz")), "wheel": next(copy.glob("dist/*.whl"))}


@pytest.fixture(scope="session")
def wheel(tool, tmp_path_factory):
    """`wheel(machine)` is the wheel for that machine: built once, or taken from the folder in PUPILEDGE_WHEELS."""

    @functools.cache
    def build(machine):
        for name in (*TOOLS[machine], "apt-get", "git"):
            tool(name)
        if folder := os.environ.get("PUPILEDGE_WHEELS"):
            folder = Path(folder).resolve()
        else:
            run(CHECKOUT / ".ci/build-wheel", machine, folder := tmp_path_factory.mktemp("wheel"))
        (path,) = folder.glob(f"*linux*_{machine}*.whl")
        return path

    return build


@pytest.fixture(scope="session")
def emulated_python(tool, wheel, tmp_path_factory):
    """`emulated_python(machine, release)` runs a Debian's Python, whose pip has installed that machine's wheel."""

    @functools.cache
    def install(machine, release):
        folder = tmp_path_factory.mktemp(f"{machine}-{release}") / "venv"
        if machine == "armv6":  # it has no wheel of its own, and is built as 32-bit Raspberry Pi OS would build it
            for name in (*TOOLS["armv7"], "apt-get", "git"):
                tool(name)
            run(CHECKOUT / ".ci/arm-install", machine, folder)
        else:
            run(CHECKOUT / ".ci/install-wheel", wheel(machine), machine, release, folder)
        return folder / "python"

    return lambda machine, release="bookworm": install(machine, release)


@pytest.fixture(scope="session")
def newest_python(tool, tmp_path_factory):
    folder, packages = tmp_path_factory.mktemp("conda") / "python", ("-c", "conda-forge", "python", "pip")
    run(tool("micromamba"), "create", "--yes", "--prefix", folder, "--override-channels", *packages)
    return folder / "bin/python"


@pytest.fixture(scope="session")
def reference():
    """The demo as this machine tracks it."""
    return trace_demo(sys.executable)
