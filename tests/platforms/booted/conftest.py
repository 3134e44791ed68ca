"""These tests share one system and one boot, and run in the order of their files' numbers."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from PIL import Image

from support import CHECKOUT
from support.guest import BOOT_CONFIG, CLONE, CONFIG, INSTALL, RECORDING, Guest, Root, Service
from support.processes import run


@pytest.fixture(scope="session")
def installed(tool, source_files, tmp_path_factory):
    """Debian Trixie in a folder, after a first installation."""
    if os.geteuid() != 0:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("making a Debian system needs root")
    tool("mmdebstrap")
    fresh = subprocess.run([CHECKOUT / ".ci/guest-root"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    root = Root(tmp_path_factory.mktemp("debian") / "root")
    try:
        run("cp", "--archive", "--reflink=auto", fresh, root.folder)
        root.path(CLONE).mkdir()
        run("cp", "--parents", "--target-directory", root.path(CLONE), *source_files, cwd=CHECKOUT)
        outs = ["udp://127.0.0.1:5005", "serial:/dev/ttyS1", RECORDING]
        options = shlex.join(["--source=/dev/video0", *(f"--out={out}" for out in outs)])
        root.path(BOOT_CONFIG).parent.mkdir()
        root.path(BOOT_CONFIG).write_text("[all]\n")
        root.shell(f"umask 077; {INSTALL} {options} --enable-mouse --enable-keyboard")
        with root.path(CONFIG).open("a") as config:
            config.write("fps = 5\n")  # leaves the emulated processor some time
        yield root
    finally:
        shutil.rmtree(root.folder, ignore_errors=True)


@pytest.fixture(scope="session")
def guest(tool, installed, scene, tmp_path_factory):
    """That system, booted, with a V4L2 test camera and two virtual cameras that show the demo's portrait."""
    tool("qemu-system-x86_64")
    shutil.copytree(Path(__file__).with_name("inside"), installed.folder, dirs_exist_ok=True)
    shutil.copy(CHECKOUT / "tests/support/pointing.py", installed.path("/opt/tests"))
    frames = installed.path("/opt/tests/frames")
    frames.mkdir()
    for number in range(5):  # they differ in their JPEG noise alone
        Image.fromarray(scene.frame(0)).convert("RGB").save(frames / f"{number}.jpg", quality=90 + number)
    installed.shell("systemctl enable agent; systemctl mask ldconfig systemd-logind getty.target serial-getty@ttyS0")
    booted = Guest(installed, tmp_path_factory.mktemp("guest"))
    yield booted
    booted.close()


@pytest.fixture
def service(guest):
    yield Service(guest)
    print(guest.shell("journalctl --unit pupiledge --lines 60 --output short-monotonic"))  # shown on a failure
