import os
import subprocess
import sys

import pytest

from pupiledge.system.files import replacing, replacing_without_trace

WRITER = """
import sys
from pathlib import Path
from pupiledge.system.files import replacing
with replacing(Path(sys.argv[1])) as scratch:
    scratch.write_text("new")
    print(flush=True)
    sys.stdin.read()
"""


def start_writing(path):
    process = subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    process.stdout.readline()
    return process


def test_the_next_writer_removes_a_killed_ones_scratch_file_and_no_other(tmp_path):
    others = [".mine.123.part.csv", ".pupiledge-elsewhere-999999999-0.part.csv"]
    for name in others:
        (tmp_path / name).touch()
    with start_writing(tmp_path / "slow.csv"):
        with start_writing(tmp_path / "killed.csv") as killed:
            killed.kill()
        assert len(os.listdir(tmp_path)) == 4
        with replacing(tmp_path / "next.csv") as scratch:
            scratch.touch()
    assert sorted(os.listdir(tmp_path)) == [*others, "next.csv", "slow.csv"]


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_file_is_replaced_only_if_the_writing_ends_well(tmp_path, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE")
    path = tmp_path / f"{'n' * 250}.txt"
    path.write_text("old")
    with pytest.raises(KeyError), replacing_without_trace(path) as scratch:
        scratch.write_text("half")
        assert len(os.listdir(tmp_path)) == 2 - has_unnamed_files
        raise KeyError
    assert (os.listdir(tmp_path), path.read_text()) == ([path.name], "old")
    with replacing_without_trace(path) as scratch:
        scratch.write_text("new")
    assert (os.listdir(tmp_path), path.read_text()) == ([path.name], "new")
