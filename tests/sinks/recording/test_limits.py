"""`split` and `keep`."""

import itertools
import json
import math
import os
import random
import time
import zlib

import pytest

from pupiledge.errors import UsageError
from pupiledge.sinks import parse_destination
from sinks.recording.rig import Rig, seqs

NONE = math.inf
KEEP = "?split=20kB&keep=100kB"


def series(folder):
    return sorted(folder.glob("a*.jsonl"), key=lambda path: int(path.stem.partition("-")[2] or 1))


def run(destination, count, first=0):
    with Rig(destination, live=False) as rig:
        rig.sent = first
        rig.record(count)
    assert not rig.failed


@pytest.mark.parametrize(
    ("text", "name", "limits"),
    [
        ("e-{time}.csv?split=1h&keep=2GB", "e-{time}.csv", (3600, 1e9, 2e9)),
        ("e.JSONL?Split=1.5MiB", "e.JSONL", (NONE, 1.5 * 2**20, NONE)),
        ("why?.csv?keep=1 gb", "why?.csv", (NONE, 1e8, 1e9)),
        ("e.csv?split=1h.csv", "e.csv?split=1h.csv", (NONE, NONE, NONE)),
    ],
)
def test_options(text, name, limits):
    destination = parse_destination(text)
    assert (destination.target, destination.limits) == (name, limits)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("split=10m", "such as 10min"),
        ("split=0s", "1s or more"),
        ("split=1kB", "10kB or more"),
        ("keep=7d", "keep must be a size"),
        ("keep=2", "keep must be a size"),
        ("keep=0GB", "100kB or more"),
        ("split=2GB&keep=3GB", "at least twice"),
        ("kep=2GB", "takes split, keep"),
    ],
)
def test_mistakes_are_named(query, cause):
    with pytest.raises(UsageError, match=cause):
        parse_destination(f"a.csv?{query}")


def test_any_query_gives_limits_that_can_be_met_or_a_clear_error():
    rng, accepted = random.Random(1), 0
    numbers, units = ["0", "1", "0.5", "250", "-1", "1e9", "nan", "9" * 400, "٣"], ["s", "h", "kB", "GB", "MB", "", "&"]
    for _ in range(2000):
        names = rng.sample(["split", "keep"], rng.randint(1, 2))
        query = "&".join(f"{name}={rng.choice(numbers)}{rng.choice(units)}" for name in names)
        try:
            limits = parse_destination(f"a.csv?{query}").limits
        except UsageError:
            continue
        accepted += 1
        assert limits.splits and limits.file_seconds >= 1 and 10_000 <= limits.file_bytes <= limits.kept_bytes / 2
    assert accepted > 50


def test_splitting_by_time(tmp_path):
    with Rig(f"{tmp_path}/a.csv?split=1min") as rig:
        for pause in (59, 1, 59, 600, 0):
            rig.record(1)
            rig.clock.sleep(pause)
    assert {path.name: seqs(path) for path in tmp_path.iterdir()} == {
        "a.csv": [0, 1],
        "a-2.csv": [2, 3],
        "a-3.csv": [4],
    }
    with pytest.raises(UsageError, match="give a size"):
        Rig(f"{tmp_path}/b.csv?split=1min", live=False)


def test_splitting_by_size_deletes_nothing_and_a_second_run_goes_on(tmp_path):
    for first in (0, 200):
        run(f"{tmp_path}/a.jsonl?split=10kB", 200, first)
    assert seqs(*series(tmp_path)) == list(range(400))
    assert 9500 < max(path.stat().st_size for path in tmp_path.iterdir()) <= 10_000


def test_the_limit_holds_after_every_record_and_the_newest_stay(tmp_path):
    with Rig(f"{tmp_path}/a.jsonl{KEEP}", live=False) as rig:
        for count in range(900):
            rig.record(1)
            total = sum(path.stat().st_size for path in tmp_path.glob("a*"))
            assert total <= 100_000 and (count < 500 or total > 79_000)
    kept = seqs(*series(tmp_path))
    assert kept == list(range(kept[0], 900))


def test_earlier_runs_go_first_though_the_clock_goes_back(tmp_path, monkeypatch):
    strftime, days = time.strftime, itertools.count(9000, -1)
    monkeypatch.setattr(time, "strftime", lambda pattern, *_: strftime(pattern, time.gmtime(86_400 * next(days))))
    for first in range(0, 1200, 150):
        run(f"{tmp_path}/a-{{time}}.jsonl{KEEP}", 150, first)
        for path in tmp_path.glob("a*"):
            os.utime(path, (0, 10**6 - seqs(path)[0]))
    kept = sorted(seqs(*tmp_path.glob("a*")))
    assert kept == list(range(kept[0], 1200)) and 79_000 < sum(p.stat().st_size for p in tmp_path.glob("a*")) <= 100_000


def test_only_its_own_files_are_deleted(tmp_path):
    run(tmp_path / "a.jsonl", 50)  # made without keep
    run(f"{tmp_path}/a.jsonl{KEEP}", 200)
    (tmp_path / "a-2.jsonl").write_text("another file under its name")
    (tmp_path / "a-3.jsonl").rename(tmp_path / "saved.jsonl")
    (tmp_path / "a-3.jsonl").symlink_to("saved.jsonl")
    (tmp_path / "a-9.jsonl").write_bytes((tmp_path / "a-4.jsonl").read_bytes())
    others = {name: (tmp_path / f"{name}.jsonl").read_bytes() for name in ("a", "a-2", "a-3", "a-9", "saved")}
    run(f"{tmp_path}/a.jsonl{KEEP}", 900)
    assert not (tmp_path / "a-4.jsonl").exists()
    assert others == {name: (tmp_path / f"{name}.jsonl").read_bytes() for name in others}


def test_a_file_that_another_run_is_writing_stays(tmp_path):
    with Rig(f"{tmp_path}/a.jsonl{KEEP}") as other:
        other.record(3)
        run(f"{tmp_path}/a.jsonl{KEEP}", 900)
        assert seqs(tmp_path / "a.jsonl") == [0, 1, 2] and not (tmp_path / "a-2.jsonl").exists()


@pytest.mark.parametrize(
    "listed", ["", "[[1]]", "7", json.dumps([["../notes", 4, zlib.crc32(b"mine")], ["notes", 0, 0]])]
)
def test_a_damaged_list_deletes_nothing_else(tmp_path, listed):
    (folder := tmp_path / "eyes").mkdir()
    for notes in (tmp_path / "notes", folder / "notes"):
        notes.write_text("mine")
    (folder / ".a.jsonl.kept").write_text(listed)
    run(f"{folder}/a.jsonl{KEEP}", 600)
    assert (tmp_path / "notes").exists() and (folder / "notes").exists() and not (folder / "a.jsonl").exists()


def test_a_name_that_is_used_again_counts_as_new(tmp_path, monkeypatch):
    times = iter(["noon", "one", "noon", "two", "three"])
    monkeypatch.setattr(time, "strftime", lambda *_: next(times))
    destination = f"{tmp_path}/{{time}}.jsonl?split=50kB&keep=100kB"
    run(destination, 1)
    run(destination, 80)
    (tmp_path / "noon.jsonl").unlink()
    run(destination, 80, first=100)
    while (tmp_path / "one.jsonl").exists() and (tmp_path / "noon.jsonl").exists():
        run(destination, 120)
    assert (tmp_path / "noon.jsonl").exists()
