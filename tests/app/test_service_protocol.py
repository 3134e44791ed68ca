import fcntl
import itertools
import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
import termios
import time

import pytest

from support.running import PUPILEDGE, environment, pi_camera, pupiledge, until, write_video


@pytest.fixture
def systemd(inbox):
    manager = inbox(socket.AF_UNIX, f"\0pupiledge-test-{os.getpid()}")
    manager.env = {"NOTIFY_SOCKET": "@" + manager.place[1:], "WATCHDOG_USEC": 400_000}
    manager.heard = lambda pattern: [text for text in list(manager.received) if re.match(pattern, text.decode())]
    return manager


@pytest.fixture
def config(tmp_path):
    def write(**settings):
        path = tmp_path / "pupiledge.toml"
        path.write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items()))
        return path

    return write


def test_the_notify_protocol_from_start_to_stop(track, inbox, tmp_path):
    manager = inbox(socket.AF_UNIX, str(tmp_path / "notify"))
    run = track("demo", env={"NOTIFY_SOCKET": manager.place, "WATCHDOG_USEC": 400_000})
    until(lambda: any(re.match(rb"STATUS=tracking, [1-9][\d.]+ fps", text) for text in list(manager.received)))
    until(lambda: manager.received.count(b"WATCHDOG=1") > 5)
    assert run.stop() == 0
    until(lambda: manager.received[-1] == b"STOPPING=1")
    assert manager.received.count(b"READY=1") == 1
    assert run.records and len(run.log) <= 1


def test_the_service_waits_for_its_camera_and_feeds_the_watchdog(track, systemd, inbox, config):
    receiver = inbox()
    path = config(source="picam", out=[f"udp://{receiver.place}"])
    run = track("--config", path, env=systemd.env | pi_camera(sensors=[]))
    until(lambda: len(receiver.received) >= 2 and systemd.heard("STATUS=no camera"))
    assert systemd.heard("READY=1") and len(systemd.heard("WATCHDOG=1")) > 3
    assert not any(json.loads(datagram)["face"] for datagram in receiver.received)
    assert run.stop() == 0
    assert len(run.log) == 1 and "no such Pi camera" in run.log[0]


def test_the_service_sends_nothing_until_told_where(track, systemd, inbox, config):
    run = track("--config", config(source="demo"), env=systemd.env)
    until(lambda: systemd.heard("STATUS=tracking.*no output is configured"))
    receiver = inbox()
    config(source="demo", out=[f"udp://{receiver.place}"])
    run.process.send_signal(signal.SIGHUP)
    until(lambda: receiver.received and len(systemd.heard("READY=1")) == 2)
    assert systemd.heard("RELOADING=1\nMONOTONIC_USEC=")
    assert (run.stop(), run.records) == (0, [])


def test_the_service_starts_without_its_disk_and_records_once_it_is_there(track, systemd, inbox, config, tmp_path):
    receiver, recording = inbox(), tmp_path / "disk/eyes.csv"
    run = track("--config", config(source="demo", out=[str(recording), f"udp://{receiver.place}"]), env=systemd.env)
    run.logged("still trying")
    until(lambda: len(receiver.received) > 5)
    recording.parent.mkdir()
    until(lambda: recording.exists() and recording.read_text().count("\n") > 2)
    assert run.stop() == 1  # the first records were lost
    assert recording.read_text().startswith("seq,t,") and sum("cannot record" in line for line in run.log) == 1


def test_a_wrong_model_is_a_mistake_that_restarts_do_not_cure(systemd, config):
    result = pupiledge("track", "--config", config(source="demo", model="absent.npz"), env=systemd.env)
    assert result.returncode == 2 and "absent.npz" in result.stderr
    assert not systemd.heard("READY=1")


def test_so_is_a_back_end_that_is_not_installed(systemd, config, tmp_path):
    (tmp_path / "onnxruntime.py").write_text("raise ModuleNotFoundError('onnxruntime')")
    env = systemd.env | {"PYTHONPATH": tmp_path}
    result = pupiledge("track", "--config", config(source="demo", backend="onnx"), env=env)
    assert result.returncode == 2 and "onnx" in result.stderr


def test_a_service_that_annotates_starts_a_second_time(systemd, config, tmp_path):
    (tmp_path / "drawn.png").write_text("from the last boot")
    path = config(source="demo", frames=1, annotate=str(tmp_path / "drawn.png"))
    assert pupiledge("track", "--config", path, env=systemd.env).returncode == 0
    assert (tmp_path / "drawn.png").read_text() == "from the last boot"
    assert (tmp_path / "drawn-2.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("arguments", "status"), [([], 0), (["--out", "-"], 2)])
def test_records_never_reach_the_journal(arguments, status):
    ours, theirs = socket.socketpair()
    identity = os.fstat(theirs.fileno())
    env = environment(JOURNAL_STREAM=f"{identity.st_dev}:{identity.st_ino}")
    with ours, theirs:
        command = [*PUPILEDGE, "track", "demo", "--frames", "3", *arguments]
        assert subprocess.run(command, stdout=theirs, stderr=theirs, env=env, timeout=60).returncode == status
        journal = ours.recv(65536)
    assert b"seq" not in journal and b"out" in journal
    assert journal.startswith(b"<3>" if status else b"<4>")


def test_a_reload_applies_all_or_nothing(track, config, inbox, tmp_path):
    recording, taken, receiver = tmp_path / "kept.jsonl", tmp_path / "taken.csv", inbox()
    taken.write_text("precious")
    good = {"source": "demo", "out": ["-", str(recording)]}
    run = track("--config", config(**good), env=pi_camera(sensors=["imx219"]))

    def is_plain_demo(record):
        return record["face"] and record["left"]["x"] > max(300, record["right"]["x"])

    run.next_record(is_plain_demo)
    changes = {"mirror": True, "size": "320x240", "out": [*good["out"], f"udp://{receiver.place}"]}
    mistakes = [{"mirorr": True}, {"model": "absent"}, {"source": "picam:1"}, {"out": ["-", str(taken)]}]
    for count, mistake in enumerate(mistakes, 1):
        config(**good | changes | mistake)
        run.process.send_signal(signal.SIGHUP)
        run.logged("the old configuration stays", times=count)
        run.next_record(is_plain_demo)
    assert not receiver.received and taken.read_text() == "precious"

    config(**good | changes | {"source": "picam"})
    run.process.send_signal(signal.SIGHUP)
    run.next_record(lambda record: record["face"] and record["left"]["x"] < record["right"]["x"] < 250)
    until(lambda: receiver.received)
    assert run.stop(signal.SIGINT) == 0
    assert [json.loads(line)["seq"] for line in recording.read_text().splitlines()] == list(range(len(run.records)))


def test_a_reload_waits_for_a_camera_that_is_slow_to_close(track, config):
    run = track("--config", config(source="picam"), env=pi_camera(close_s=1.5))
    run.next_record()
    config(source="picam", size="320x240")
    run.process.send_signal(signal.SIGHUP)
    assert "reloaded" in run.logged("configuration")
    run.next_record(lambda record: record["face"] and record["left"]["x"] < 250)


def test_sigterm_works_while_a_video_waits_for_a_full_pipe(tmp_path, scene):
    clip = write_video(tmp_path / "clip.avi", [scene.frame(0)[:32, :32]] * 400)
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    command = [*PUPILEDGE, "track", clip, "--annotate", tmp_path / "drawn.avi"]
    with subprocess.Popen(command, stdout=writing, env=environment()) as process:
        assert select.select([reading], [], [], 60)[0]
        time.sleep(0.5)
        assert process.poll() is None
        process.terminate()
        assert process.wait(10) == 0
    os.close(writing)
    with os.fdopen(reading) as pipe:
        assert 0 < len([json.loads(line) for line in pipe]) < 400
    assert sorted(os.listdir(tmp_path)) == ["clip.avi", "drawn.avi"]


def test_the_last_frame_waits_for_a_paused_disk(tmp_path):
    script = """
import sys, time
from pupiledge.app.cli import main
from pupiledge.sinks.recording.recorder import Recorder
send, pauses = Recorder.send, [2]
Recorder.send = lambda *arguments: time.sleep(pauses.pop() if pauses else 0) or send(*arguments)
sys.exit(main(sys.argv[1:]))
"""
    recording = tmp_path / "a.jsonl"
    result = pupiledge("track", "demo", "--frames", 3, "--out", recording, program=(sys.executable, "-c", script))
    assert (result.returncode, len(recording.read_text().splitlines())) == (0, 3)


def test_closing_the_terminal_turns_the_camera_off():
    far, near = os.openpty()
    process = subprocess.Popen(
        [*PUPILEDGE, "track", "demo"],
        stdin=near,
        stdout=subprocess.PIPE,
        env=environment(),
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    try:
        process.stdout.readline()
        os.close(near)
        os.close(far)
        process.communicate(timeout=20)
        assert process.returncode == 0
    finally:
        process.kill()


def test_a_reload_that_replaces_the_tracker_marks_the_break_and_gives_a_new_id(track, tmp_path):
    config = tmp_path / "pupiledge.toml"
    config.write_text('source = "demo"')
    run = track("--config", config)
    run.next_record(lambda record: record["id"] == 1)
    config.write_text('source = "demo"\nfaces = 2')
    run.process.send_signal(signal.SIGHUP)
    run.next_record(lambda record: record["id"] == 2)
    assert run.stop() == 0
    assert [id for id, _ in itertools.groupby(record["id"] for record in run.records)] == [1, None, 2]
