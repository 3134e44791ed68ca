"""A recording leaves the last of its disk to the system."""

import os
import socket
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from pupiledge.system.systemd import Notifier
from sinks.recording.rig import Rig, seqs
from support import CHECKOUT


@pytest.fixture
def disk(monkeypatch):
    disk = SimpleNamespace(f_frsize=10**6, f_blocks=32_000, f_bavail=10_000)
    monkeypatch.setattr(os, "statvfs", lambda _: disk)
    return disk


def test_on_a_real_small_disk(tool, tmp_path):
    isolated = [tool("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("mount namespaces are not allowed here")
    script = 'mount -t tmpfs -o size=1m small "$1" && exec "$0" -m sinks.recording.small_disk "$1"'
    command = [*isolated, "sh", "-c", script, sys.executable, tmp_path]
    result = subprocess.run(command, cwd=CHECKOUT / "tests", capture_output=True, text=True, timeout=180)
    assert result.returncode == 0, result.stderr
    assert "the disk is nearly full" in result.stderr and "No space left" not in result.stderr


@pytest.mark.parametrize(
    ("size_mb", "free_mb", "live", "recorded"),
    [
        (4_000_000, 250, True, True),
        (4_000_000, 150, True, False),
        (4_000_000, 150, False, True),
        (4_000_000, 15, False, False),
        (100, 6, True, True),
        (100, 4, True, False),
        (0, 0, True, True),  # a file system that states no size
    ],
)
def test_the_reserve_suits_the_disk_and_the_run(tmp_path, disk, size_mb, free_mb, live, recorded):
    disk.f_blocks, disk.f_bavail = size_mb, free_mb
    with Rig(tmp_path / "a.csv", live) as rig:
        rig.record(1)
    assert (tmp_path / "a.csv").exists() == recorded == (not rig.failed)


def test_a_stop_is_in_the_log_and_the_services_status_until_there_is_clearly_room(tmp_path, disk, monkeypatch, caplog):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    said = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager, closing(Notifier()) as notifier:
        manager.bind(str(tmp_path / "notify"))
        with Rig(tmp_path / "a.csv") as rig:
            for disk.f_bavail in (210, 199, 210, 230):
                rig.clock.sleep(1)
                rig.record(1)
                notifier.status("tracking")
                said.append(manager.recv(9999).decode())
    assert seqs(tmp_path / "a.csv") == [0, 3] and rig.failed
    assert said[0] == said[3] == "STATUS=tracking"
    assert said[1].startswith(f"STATUS=tracking; NOT RECORDING: {tmp_path}/a.csv: the disk is nearly full")
    stop, total = (record.message for record in caplog.records if record.levelname == "ERROR")
    assert "its last 200 MB" in stop and "2 records were not recorded" in total
