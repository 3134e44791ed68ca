"""Run by test_room.py in a mount namespace, where the folder that it is given is a disk of 1 MiB."""

import shutil
import sys
from pathlib import Path

from pupiledge.app.cli import main
from pupiledge.sinks import parse_destination
from sinks.recording.rig import Rig, seqs

disk = Path(sys.argv[1])
path, ballast = disk / "a.jsonl", disk / "ballast"


def verdict():
    [finding] = parse_destination(str(path)).check(30)
    return finding.level


ballast.write_bytes(bytes(800_000))
assert verdict() == "ok"
with Rig(path) as rig:
    rig.record(1200)
    assert 45_000 < shutil.disk_usage(disk).free < 55_000
    written = seqs(path)
    assert rig.failed and verdict() == "problem" and written == list(range(len(written)))

    assert main(["track", "demo", "--frames", "2", "--out", f"{disk}/b.csv"]) == 1
    assert not (disk / "b.csv").exists()
    with Rig(disk / "video.csv", live=False) as offline:
        offline.record(20)
    assert not offline.failed

    ballast.write_bytes(bytes(700_000))
    rig.clock.sleep(1)
    rig.record(2)
    assert seqs(path) == [*written, 1200, 1201] and verdict() == "ok"

    rig.record(1200)
    assert verdict() == "problem"
    path.unlink()  # its space comes back only when the recording lets go of it
    rig.clock.sleep(1)
    rig.record(2)
    assert seqs(path) == [2402, 2403]

with Rig(f"{disk}/c.jsonl?keep=2MB") as rig:
    rig.record(2000)
assert rig.failed
with Rig(f"{disk}/c.jsonl?keep=100kB") as rig:  # a lower limit frees a disk that is full
    rig.record(2000)
assert not rig.failed
