"""What others do to a recording while it is being written."""

import errno
import os
import shutil
import subprocess
import threading

import pytest

from pupiledge.sinks.recording import naming, part, recorder, syncing
from sinks.recording.rig import Rig, seqs
from support import wire


@pytest.fixture(params=["a.csv", "a.jsonl"])
def path(request, tmp_path):
    (tmp_path / "study/eyes").mkdir(parents=True)
    return tmp_path / "study/eyes" / request.param


def numbered(path, number):
    return path.with_name(f"{path.name}.{number}")


@pytest.mark.parametrize("mode", ["create", "nocreate", "copytruncate"])
def test_logrotate(tool, tmp_path, path, mode):
    (config := tmp_path / "rules").write_text(f'"{path}" {{\nrotate 5\n{mode}\n}}\n')
    config.chmod(0o644)
    path.parent.chmod(0o755)
    with Rig(path) as rig:
        for _ in range(2):
            rig.record(5)
            subprocess.run([tool("logrotate"), "--force", "--state", tmp_path / "state", config], check=True)
        rig.record(5)
    assert [seqs(each) for each in (numbered(path, 2), numbered(path, 1), path)] == [
        list(range(first, first + 5)) for first in (0, 5, 10)
    ]
    assert not rig.failed


@pytest.mark.parametrize("later", [0, 2])
def test_records_between_the_copy_and_the_emptying_are_written_again(path, later):
    with Rig(path) as rig:
        rig.record(5)
        shutil.copy(path, numbered(path, 1))
        rig.record(3)
        numbered(path, 2).write_bytes(b"x" * (path.stat().st_size - 1))  # of a likely size, but no copy
        os.truncate(path, 0)
        rig.record(later)
    assert seqs(numbered(path, 1), path) == list(range(8 + later))


@pytest.mark.parametrize(
    "harm", [os.unlink, lambda path: os.truncate(path, 0), lambda path: shutil.rmtree(path.parents[1])]
)
@pytest.mark.parametrize("just_before_the_write", [False, True])
def test_no_record_follows_a_file_that_is_deleted_or_emptied(path, monkeypatch, harm, just_before_the_write):
    write, harms = part.write_whole, [harm]
    with Rig(path) as rig:
        rig.record(3)
        if just_before_the_write:
            monkeypatch.setattr(part, "write_whole", lambda *given: (harms and harms.pop()(path), write(*given)))
        else:
            harm(path)
        rig.record(3)
    assert seqs(path) == [3, 4, 5] and not rig.failed


def test_the_working_folder_may_be_removed(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    with Rig(path.name) as rig:
        rig.record(1)
        shutil.rmtree(path.parent)
        rig.record(1)
    assert seqs(path) == [1]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_file_that_was_cut_short_or_replaced_is_left_alone_even_with_overwrite(path, replaced):
    with Rig(path, overwrite=True) as rig:
        rig.record(3)
        if replaced:
            path.unlink()
        path.write_text("mine")
        rig.record(2)
    assert path.read_text() == "mine" and seqs(path.with_stem("a-2")) == [3, 4]


def test_records_wait_while_no_file_can_be_made(path, caplog):
    with Rig(path) as rig:
        rig.record(2)
        shutil.rmtree(path.parent)
        path.parent.touch()
        rig.record(3)
        path.parent.unlink()
        rig.clock.sleep(2)
        rig.record(1)
        assert seqs(path) == [2, 3, 4, 5]
    assert not rig.failed and caplog.text.count("still trying") == 1


def test_records_that_never_find_a_file_are_a_failure(path, caplog, monkeypatch):
    monkeypatch.setattr(recorder, "REMEMBERED_RECORDS", 4)
    with Rig(path) as rig:
        shutil.rmtree(path.parent)
        path.parent.touch()
        rig.record(4)
        assert not rig.failed
        rig.record(1)
        assert rig.failed
    assert "5 records were not recorded" in caplog.text


def test_the_folder_of_another_disk_is_not_made_on_this_one(tmp_path):
    assert naming.open_again(f"{tmp_path}/stick/a.csv", tmp_path.stat().st_dev + 1) is None
    assert not list(tmp_path.iterdir())


def test_a_videos_result_stays_whole_when_moved_and_is_a_failure_when_deleted(path):
    with Rig(path, live=False) as rig:
        rig.record(2)
        path.rename(numbered(path, 1))
        rig.record(2)
        assert seqs(numbered(path, 1)) == [0, 1, 2, 3] and not rig.failed
        numbered(path, 1).unlink()
        rig.record(1)
    assert seqs(path) == [4] and rig.failed


@pytest.mark.parametrize("live", [True, False])
def test_each_file_and_its_name_are_synced_while_records_go_on(path, monkeypatch, live):
    synced, card_is_done = [], threading.Event()

    def slow_sync(descriptor):
        synced.append(os.fstat(descriptor).st_ino)
        card_is_done.wait(2 * wire.PATIENCE_S)

    monkeypatch.setattr(syncing, "SYNC_EVERY_S", 0.001)
    monkeypatch.setattr(os, "fsync", slow_sync)
    with Rig(path, live) as rig:
        rig.record(1)
        wire.wait_for(lambda: synced)
        rig.record(2)
        assert seqs(path) == [0, 1, 2] and len(synced) == 1
        card_is_done.set()
        wire.wait_for(lambda: len(synced) == 3)
        assert synced == [each.stat().st_ino for each in (path, path.parent, path)]
        path.unlink()
        rig.record(1)
        wire.wait_for(lambda: synced[3:] == [path.stat().st_ino, path.parent.stat().st_ino])


def test_the_end_is_synced_and_a_failed_sync_is_a_failure(path, monkeypatch, caplog):
    def fail(_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(syncing, "SYNC_EVERY_S", 3600)
    monkeypatch.setattr(os, "fsync", fail)
    with Rig(path, live=False) as rig:
        rig.record(1)
    assert rig.failed and "Input/output error" in caplog.text


def test_a_slow_last_sync_neither_holds_up_the_end_nor_is_a_loss(path, monkeypatch):
    card_is_done = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: card_is_done.wait(wire.PATIENCE_S))
    with Rig(path) as rig:
        rig.record(1)
    card_is_done.set()
    assert not rig.failed


def test_a_moved_file_is_written_on_while_no_other_can_be_made(path, tmp_path):
    with Rig(path) as rig:
        rig.record(1)
        path.parent.rename(tmp_path / "moved")
        path.parent.touch()
        rig.record(2)
    assert seqs(tmp_path / "moved" / path.name) == [0, 1, 2] and not rig.failed
