import os
import re
import select
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sinks import Outputs, stream
from pupiledge.sinks.recording import part
from pupiledge.sinks.recording.recorder import Recorder
from sinks.clock import Clock
from support import wire

both_modes = pytest.mark.parametrize("live", [True, False], ids=["live", "offline"])


def write(path, count, live=False, **options):
    with Outputs([str(path)], fps=30, live=live, clock=Clock(), **options) as outputs:
        for seq in range(count):
            outputs.send(wire.record(seq))
    return outputs


def sender(code, *arguments, **options):
    prelude = "import itertools, sys, time\nfrom support import wire\nfrom pupiledge.sinks import Outputs\n"
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], **options)


def seqs(records):
    return [record["seq"] for record in records]


@both_modes
@pytest.mark.parametrize(("name", "read"), [("a.jsonl", wire.read_json), ("a.csv", wire.read_csv)])
def test_every_record_is_recorded(tmp_path, name, read, live):
    assert not write(tmp_path / name, 200, live).failed
    assert seqs(read((tmp_path / name).read_bytes())) == list(range(200))


def test_a_recording_is_replaced_only_when_asked_and_only_by_records(tmp_path):
    path = tmp_path / "a.csv"
    write(path, 5)
    before = path.read_bytes()
    with pytest.raises(UsageError, match=r"a\.csv exists.*--overwrite"):
        write(path, 1)
    write(path, 0, overwrite=True)
    assert path.read_bytes() == before
    write(path, 2, overwrite=True)
    assert seqs(wire.read_csv(path.read_bytes())) == [0, 1]


def test_two_runs_never_share_a_recording(tmp_path):
    with Outputs([f"{tmp_path}/a.csv"], fps=30, live=True), pytest.raises(UsageError, match="being recorded"):
        write(tmp_path / "a.csv", 1, overwrite=True)


@both_modes
def test_a_run_without_records_leaves_no_file(tmp_path, live):
    write(tmp_path / "a.csv", 0, live)
    assert not list(tmp_path.iterdir())


def test_a_restarted_service_records_beside_its_earlier_recordings(tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", str(tmp_path / "notify"))
    for count in (1, 2, 3):
        write(tmp_path / "a.jsonl", count)
    lengths = {path.name: len(wire.read_json(path.read_bytes())) for path in tmp_path.iterdir()}
    assert lengths == {"a.jsonl": 1, "a-2.jsonl": 2, "a-3.jsonl": 3}


def test_a_timed_name_is_new_even_if_the_clock_repeats(tmp_path, monkeypatch):
    strftime = time.strftime
    monkeypatch.setattr(time, "strftime", lambda pattern, *_: strftime(pattern, time.gmtime(0)))
    write(tmp_path / "100%-{time}.csv", 1)
    write(tmp_path / "100%-{time}.csv", 1, overwrite=True)
    assert sorted(os.listdir(tmp_path)) == ["100%-1970-01-01_000000-2.csv", "100%-1970-01-01_000000.csv"]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    os.mkfifo(tmp_path / "pipe.jsonl")
    with pytest.raises(PupiledgeError, match="nothing reads"):
        write(tmp_path / "pipe.jsonl", 1)
    with pytest.raises(PupiledgeError, match=re.escape("missing/a.csv: No such file")):
        write(tmp_path / "missing/a.csv", 1)


def test_a_kill_leaves_whole_lines(tmp_path):
    path = tmp_path / "a.jsonl"
    code = "out = Outputs(sys.argv[1:], fps=30, live=True)\nfor seq in range(50): out.send(wire.record(seq))\ninput()"
    with sender(code, path, stdin=subprocess.PIPE) as process:
        try:
            wire.wait_for(lambda: path.exists() and path.read_bytes().count(b"\n") == 50, "records without a close")
        finally:
            process.kill()
    assert seqs(wire.read_json(path.read_bytes())) == list(range(50))


@both_modes
def test_a_full_disk_is_reported_once_and_the_other_outputs_go_on(tmp_path, caplog, live):
    (tmp_path / "full.csv").symlink_to("/dev/full")
    with Outputs([f"{tmp_path}/full.csv", f"{tmp_path}/b.jsonl"], fps=30, live=live) as outputs:
        for seq in range(50):
            outputs.send(wire.record(seq))
    assert outputs.failed
    assert caplog.text.count("No space left on device") == 1
    assert seqs(wire.read_json((tmp_path / "b.jsonl").read_bytes())) == list(range(50))


def test_gathered_records_fill_the_disk_as_single_ones_would(tmp_path):
    code = """
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))
with Outputs(sys.argv[1:], fps=30, live=True) as out:
    for seq in range(10):
        out.send(wire.record(seq))
    wire.wait_for(lambda: not out.awaits_disk)
sys.exit(7 if out.failed else 0)
"""
    assert sender(code, tmp_path / "a.jsonl", stderr=subprocess.DEVNULL).wait(wire.PATIENCE_S) == 7
    assert seqs(wire.read_json((tmp_path / "a.jsonl").read_bytes())) == [0, 1, 2]


def test_a_disk_that_fills_in_mid_line_leaves_whole_lines_and_recording_resumes(tmp_path):
    code = """
import resource
limits = resource.getrlimit(resource.RLIMIT_FSIZE)
with Outputs(sys.argv[1:], fps=30, live=False) as out:
    for seq in range(20):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, limits[1]) if seq < 18 else limits)
        out.send(wire.record(seq))
sys.exit(7 if out.failed else 0)
"""
    assert sender(code, tmp_path / "a.jsonl").wait(wire.PATIENCE_S) == 7
    assert seqs(wire.read_json((tmp_path / "a.jsonl").read_bytes())) == [0, 1, 2, 18, 19]


def test_a_paused_disk_holds_up_nothing_and_loses_nothing(tmp_path, monkeypatch):
    resume, send = threading.Event(), Recorder.send
    monkeypatch.setattr(Recorder, "send", lambda *arguments: resume.wait(wire.PATIENCE_S) and send(*arguments))
    with Outputs([f"{tmp_path}/a.jsonl"], fps=30, live=True) as outputs:
        for seq in range(100):
            outputs.send(wire.record(seq))
        assert (tmp_path / "a.jsonl").read_bytes() == b""
        resume.set()
    assert not outputs.failed
    assert seqs(wire.read_json((tmp_path / "a.jsonl").read_bytes())) == list(range(100))


def test_a_cameras_records_are_gathered_into_few_writes_and_none_is_left_at_the_end(tmp_path, monkeypatch):
    writes, write = [], part.write_whole
    monkeypatch.setattr(stream, "GATHER_S", 3600)
    monkeypatch.setattr(part, "write_whole", lambda file, data: (write(file, data), writes.append(data.count(b"\n"))))
    with Outputs([f"{tmp_path}/a.jsonl"], fps=30, live=True, clock=Clock()) as outputs:
        outputs.send(wire.record(0))
        wire.wait_for(lambda: writes, "the first record, which does not wait")
        for seq in range(1, 16):
            outputs.send(wire.record(seq))
    assert writes == [1, 15] and seqs(wire.read_json((tmp_path / "a.jsonl").read_bytes())) == list(range(16))


def test_a_very_fast_cameras_records_do_not_pile_up(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "GATHER_S", 3600)
    with Outputs([str(path := tmp_path / "a.jsonl")], fps=1000, live=True, clock=Clock()) as outputs:
        outputs.send(wire.record(0))
        wire.wait_for(path.read_bytes, "the first record, which does not wait")
        for seq in range(stream.MOST_GATHERED):
            outputs.send(wire.record(1 + seq))
        wire.wait_for(lambda: path.read_bytes().count(b"\n") == 1 + stream.MOST_GATHERED, "the gathered records")


def test_a_stuck_standard_output_holds_up_neither_other_outputs_nor_the_end(tmp_path):
    code = "with Outputs(sys.argv[1:], fps=30, live=True) as out:\n for seq in range(1000): out.send(wire.record(seq))"
    with sender(code, "-", tmp_path / "a.jsonl", stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(wire.PATIENCE_S) == 0
        assert 0 < len(wire.read_json(process.stdout.read())) < 1000
        assert b"does not keep up" in process.stderr.read()
    assert len(wire.read_json((tmp_path / "a.jsonl").read_bytes())) == 1000


def test_a_reader_that_comes_back_is_not_sent_all_that_it_missed(tmp_path):
    clock = Clock()
    os.mkfifo(tmp_path / "pipe.jsonl")
    reader = os.open(tmp_path / "pipe.jsonl", os.O_RDONLY | os.O_NONBLOCK)
    with Outputs([f"{tmp_path}/pipe.jsonl"], fps=30, live=True, clock=clock) as outputs:
        for seq in range(1000):
            outputs.send(wire.record(seq))
        clock.sleep(stream.READER_PATIENCE_S + 0.1)
        outputs.send(wire.record(5000))
        data = bytearray()
        wire.wait_for(lambda: data.extend(wire.drain(reader, quiet=0)) or b'"seq":5000' in data)
        received = seqs(wire.read_json(data))
    os.close(reader)
    assert received[-1] == 5000 and 999 not in received


def test_only_the_newest_records_wait_for_a_reader_however_fast_they_come(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.jsonl")
    reader, data = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), bytearray()
    with Outputs([str(pipe)], fps=1000, live=True, clock=Clock()) as outputs:
        for seq in range(1000):
            outputs.send(wire.record(seq))
        wire.wait_for(lambda: data.extend(wire.drain(reader, quiet=0)) or b'"seq":999' in data)
    os.close(reader)
    received = seqs(wire.read_json(data))
    assert len(received) < 1000 and received[-stream.MOST_FOR_READER :] == list(range(1000))[-stream.MOST_FOR_READER :]


@pytest.mark.parametrize("blocking", [True, False])
def test_offline_a_slow_reader_is_waited_for(blocking):
    code = f"""
import os, types
os.set_blocking(1, {blocking})
hours = itertools.count(step=3600)
with Outputs(['-'], fps=None, live=False, clock=types.SimpleNamespace(monotonic=lambda: next(hours))) as out:
    for seq in range(1000):
        out.send(wire.record(seq))
"""
    reading, writing = os.pipe()
    with sender(code, stdout=writing), open(reading, "rb") as pipe:
        wire.wait_for(lambda: not select.select([], [writing], [], 0)[1], "a full pipe")
        os.close(writing)
        assert seqs(wire.read_json(pipe.read())) == list(range(1000))


@both_modes
def test_a_reader_that_leaves_ends_the_run_only_if_it_was_the_only_output(tmp_path, caplog, live):
    os.mkfifo(pipe := tmp_path / "pipe.jsonl")

    def opened(*others):
        reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
        outputs = Outputs([str(pipe), *others], fps=30, live=live)
        os.close(reader)
        return outputs

    with opened() as outputs, pytest.raises(BrokenPipeError):
        wire.wait_for(lambda: outputs.send(wire.record()))
    with opened(f"{tmp_path}/a.jsonl") as outputs:
        wire.wait_for(lambda: outputs.send(wire.record()) or "the reader has left" in caplog.text)
        outputs.send(wire.record(9))
    assert seqs(wire.read_json((tmp_path / "a.jsonl").read_bytes()))[-1] == 9


def test_reconfiguring_keeps_what_stays_and_is_all_or_nothing(tmp_path):
    kept, dropped, added = (f"{tmp_path}/{name}.jsonl" for name in ("kept", "dropped", "added"))
    with Outputs([kept, dropped], fps=30, live=True) as outputs:
        outputs.send(wire.record(0))
        for wrong in ([f"{tmp_path}/missing/a.csv", added], [added, "nonsense"]):
            with pytest.raises(PupiledgeError):
                outputs.reconfigure(wrong)
            assert not os.path.exists(added)
        outputs.send(wire.record(1))
        outputs.reconfigure([added, kept])
        outputs.send(wire.record(2))
    recorded = [seqs(wire.read_json(Path(path).read_bytes())) for path in (kept, dropped, added)]
    assert recorded == [[0, 1, 2], [0, 1], [2]]
