"""The runtime on Python for Windows, under Wine. docs/start/windows-and-macos.md lists what is not checked."""

import json
import os
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import cv2
import pytest

from support import CHECKOUT, running, wire
from support.guides import commands
from support.network_cameras import MjpegServer
from support.pages import errors, text
from support.processes import assert_same_eyes
from support.videos import decode, encode
from support.wine import on_drive_z


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def clip(scene, tmp_path_factory):
    return encode(tmp_path_factory.mktemp("clips") / "Zoë 眼.mp4", [scene.frame(k / 30) for k in range(40)])


def seqs(records):
    return [record["seq"] for record in records]


def test_with_no_compiler_it_installs_runs_on_numpy_and_says_so(without_compiler):
    _, done = without_compiler
    assert [record["face"] for record in wire.read_json(done.stdout)] == [True, True]
    assert "Running on NumPy" in done.stderr


@pytest.mark.parametrize("kernel", ["", "plain"])
def test_the_extension_gives_linuxs_results(wine, reference, kernel):
    done = wine.run(*wine.python, on_drive_z(CHECKOUT / "tests/platforms/trace_demo.py"), PUPILEDGE_KERNEL=kernel)
    trace = json.loads(done.stdout)
    assert (trace["kernel"], trace["differences"]) == (kernel or reference["kernel"], [])
    assert_same_eyes(trace, reference)


@pytest.mark.parametrize(
    "check", ["library", "webcam", "reader_leaves", "abandoned_scratch", "file_in_use", "stop_ends_a_long_step"]
)
def test_from_inside(wine, check):
    assert wine.run(*wine.python, on_drive_z(Path(__file__).with_name("inside.py")), check).stdout == b"done\r\n"


def test_a_window_gets_the_clicks_and_the_keys(wine):
    done = wine.run(*wine.python, on_drive_z(Path(__file__).with_name("inside.py")), "pointer_and_keys")
    assert done.stdout == b"done\r\n"
    wine.pupiledge("track", "demo", "--frames", 30, "--out", "mouse:?follow=head", "--out", "keys:?long_blink=space")


def test_a_stop_ends_a_blocked_call(wine):
    done = wine.run(*wine.python, on_drive_z(Path(__file__).with_name("inside.py")), "stop_ends_a_blocked_call")
    assert done.stdout == b"blocked\r\n"


def test_a_videos_records_are_linuxs_to_the_byte(wine, clip, tmp_path):
    running.pupiledge("track", clip, "--out", "linux.csv", "--out", "linux.jsonl")
    outputs = ("--out", r"C:\on c.csv", "--out", f"Z:{tmp_path}/a.jsonl", "--out", "-", "--annotate", "marked.mp4")
    done = wine.pupiledge("track", on_drive_z(clip), *outputs)
    assert (wine.drive_c / "on c.csv").read_bytes() == Path("linux.csv").read_bytes()
    assert done.stdout == Path("a.jsonl").read_bytes() == Path("linux.jsonl").read_bytes()
    assert len(decode(tmp_path / "marked.mp4")) == done.stdout.count(b"\n") == 40


def test_video_on_standard_input(wine, scene, tmp_path):
    video = encode(tmp_path / "a.ts", [scene.frame(k / 30) for k in range(10)]).read_bytes()
    assert seqs(wire.read_json(wine.pupiledge("track", "-", input=video).stdout)) == list(range(10))


def test_the_guides_commands_for_files(wine, clip, scene):
    for name in ("videos", "photos"):
        os.mkdir(name)
    for name in ("a", "眼"):
        shutil.copy(clip, f"videos/{name}.mp4")
        Path(f"photos/{name}.jpg").write_bytes(cv2.imencode(".jpg", scene.frame(0))[1])
    guide = commands("windows-and-macos.md")
    (many,), (locate,), (summary,) = ([w for w in guide if kind in " ".join(w)] for kind in ("*.mp4", "*.jpg", "*.csv"))
    assert wine.pupiledge(*many).stdout.count(b" done ") == 2
    assert wine.pupiledge(*many).stdout.count(b" skipped ") == 2
    assert len(wire.read_csv(Path("results/眼.csv").read_bytes())) == 40
    wine.pupiledge(*summary)
    assert "眼" in Path("report.html").read_text()
    located = wire.read_json(wine.pupiledge(*locate, "--annotate", "marked", "--labels", "labels.csv").stdout)
    assert [(record["file"], record["face"]) for record in located] == [
        (r"photos\a.jpg", True),
        (r"photos\眼.jpg", True),
    ]
    assert sorted(os.listdir("marked")) == ["a.jpg", "眼.jpg"]


def test_ctrl_c_stops_many_videos_and_leaves_no_unfinished_file(wine, scene, tmp_path):
    shutil.copy(encode(tmp_path / "a.avi", [scene.frame(k / 30) for k in range(300)], "mjpeg"), "b.avi")
    command = [*wine.program, "track", "a.avi", "b.avi", "--backend", "numpy", "--out", "out/{name}.csv"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    run = subprocess.Popen(command, env=running.environment(**wine.variables), **pipes)
    running.until(lambda: list(Path().glob("out/*")))
    run.send_signal(signal.SIGINT)
    assert b"stopped after 0 of 2" in run.communicate(timeout=running.PATIENCE_S)[1]
    assert run.returncode == 0 and not os.listdir("out")


def test_a_recording_is_readable_and_safe_while_it_grows_and_ctrl_c_ends_it(wine, start):
    run = start("track", "demo", "--out", "a.csv", "--out", "-")
    run.next_record()
    refused = wine.pupiledge("track", "demo", "--out", "a.csv", "--overwrite", status=2)
    assert "being recorded to already" in refused.stderr
    assert wine.run(*wine.python, "-c", "print(open('a.csv').read()[:4])").stdout == b"seq,\r\n"
    assert run.stop(signal.SIGINT) == 0
    assert seqs(wire.read_csv(Path("a.csv").read_bytes())) == seqs(run.records)
    assert "exists" in wine.pupiledge("track", "demo", "--out", "a.csv", status=2).stderr
    wine.pupiledge("track", "demo", "--out", "a.csv", "--overwrite", "--frames", 2)
    assert len(wire.read_csv(Path("a.csv").read_bytes())) == 2


def test_old_files_of_a_series_are_deleted(wine):
    wine.pupiledge("track", "demo", "--fps", 200, "--frames", 200, "--out", "a.jsonl?keep=100kB")
    files = list(Path().glob("*.jsonl"))
    assert 80_000 < sum(file.stat().st_size for file in files) <= 100_000 and not Path("a.jsonl").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["demo", "--out", "unused.csv", "--out", "at 12:30.csv"], 1, "cannot hold a colon"),
        (["demo", "--out", "COM1"], 2, "write serial:COM1"),
        (["demo", "--out", "udp://127.0.0.1:9?interface=lo"], 2, "only on Linux"),
        (["demo", "--out", "mouse:gadget"], 1, "only on Linux"),
        (["picam"], 2, "Linux only"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_file(wine, arguments, status, cause):
    assert cause in wine.pupiledge("track", *arguments, "--frames", 1, status=status).stderr
    assert not os.listdir()


def test_udp_from_track_to_listen(wine, start):
    with wire.udp_receiver() as receiver:
        address = wire.url(receiver)
    listener = start("listen", address, "--frames", 5)
    listener.logged("listening")
    wine.pupiledge("track", "demo", "--frames", 5, "--out", f"{address}?format=binary")
    assert listener.process.wait(running.PATIENCE_S) == 0
    running.until(lambda: len(listener.records) == 5)
    assert all(record["face"] for record in listener.records)


def test_a_serial_port_in_both_directions(wine, clip, start):
    wine.pupiledge("track", on_drive_z(clip), "--out", "serial:COM1?format=binary")
    sent = wire.drain(wine.cable)
    assert seqs(wire.read_binary(sent)) == list(range(40))
    listener = start("listen", "serial:com1", "--frames", 40)
    listener.logged("listening")
    os.write(wine.cable, sent)
    assert listener.process.wait(running.PATIENCE_S) == 0
    running.until(lambda: seqs(listener.records) == list(range(40)))
    live = wine.pupiledge("track", "demo", "--frames", 10, "--out", "serial:COM1", "--out", "serial:COM77")
    assert len(wire.read_lines(wire.drain(wine.cable))) >= 5
    assert "cannot open COM77 (No such file" in live.stderr


def test_a_network_camera(wine, tmp_path):
    camera = MjpegServer(tmp_path)
    try:
        records = wire.read_json(wine.pupiledge("track", camera.url(), "--frames", 5).stdout)
    finally:
        camera.stop()
    assert len({record["t"] for record in records}) == 5


def test_the_pages_in_a_browser(wine, start, browser):
    run = start("calibrate", "demo", "--preview-address", "0")
    link = run.link()
    for page in (link, link.removesuffix("calibrate")):
        browser.get(page)
        running.until(lambda: text(browser, "state") == "Tracking")
    assert not errors(browser)
    port = int(link.split(":")[2].partition("/")[0])
    assert "cannot listen" in wine.pupiledge("track", "demo", "--preview-address", port, status=1).stderr
    assert run.stop(signal.SIGINT) == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_state_is_kept_in_the_users_local_folder(wine):
    script = "from pupiledge.system.access import lasting_secret as s; print(s('page-secret'), s('page-secret'))"
    first, second = wine.run(*wine.python, "-c", script).stdout.split()
    (kept,) = wine.drive_c.glob("users/*/AppData/Local/pupiledge/page-secret")
    assert first == second == kept.read_bytes().strip()


def test_doctor(wine):
    outputs = ("--out", "serial:COM1", "--out", "serial:COM77", "--out", "眼.csv", "--out", "udp://127.0.0.1:9")
    said = wine.pupiledge("doctor", "demo", *outputs, status=1).stdout.decode("cp1252")
    for words in (
        "the same bits",
        "COM1 at 115200",
        "these are here: COM1",
        "are free in",
        "only on Linux",
        "1 problem ",
    ):
        assert words in said, said
