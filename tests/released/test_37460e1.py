"""Files that release 37460e1 wrote, and the examples of its manual. They must keep working, so never write them again.

Its bundle is that release's model, cut to the first and last stage of each cascade. Its records are what it gave with
that bundle for `frames()`, and for the demo's first frame as a still.
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.app.settings import load_settings
from pupiledge.model import bundle
from pupiledge.receiving.decoding import StreamDecoder, decode_datagram
from pupiledge.records import binary, csv_rows, json_lines, lines, osc
from pupiledge.records.record import Record
from pupiledge.sources.demo import DemoScene
from pupiledge.system.pictures import write_picture
from pupiledge_export.datasets import read_faces
from pupiledge_export.recipe import recipe_from
from support import wire

FILES = Path(__file__).with_name("37460e1")
EXAMPLES = dict(re.findall(r"## (.*?)\n\n```python\n(.*?)```", (FILES / "examples.md").read_text(), re.S))
OSC_SIZE = 188
SCENE = DemoScene()


def frames():
    return [SCENE.frame(number / 30) for number in range(20)] + [np.zeros((480, 640), np.uint8)] * 2


def saved(name):
    return (FILES / name).read_bytes()


def datagrams():
    return [saved("osc.bin")[at : at + OSC_SIZE] for at in range(0, len(saved("osc.bin")), OSC_SIZE)]


def holds(new, old):
    """Whether `new` has all that `old` has."""
    return all(holds(new[key], value) for key, value in old.items()) if isinstance(old, dict) else new == old


@pytest.fixture(scope="module")
def records():
    tracker = Tracker(FILES)
    return [Record(seq, seq / 30, tracker.update(frame, seq / 30)) for seq, frame in enumerate(frames())]


@pytest.mark.parametrize(("name", "module"), [("lines.bin", lines), ("binary.bin", binary)])
def test_flashed_receivers_get_the_same_bytes(records, name, module):
    assert b"".join(map(module.encode, records)) == saved(name)


def test_the_formats_that_grow_begin_as_they_did(records):
    rows = [csv_rows.header(stills=False), *map(csv_rows.encode, records)]
    for new, old in zip(rows, saved("recording.csv").splitlines(), strict=True):
        assert new.startswith(old + b",")
    for record, line, datagram in zip(records, saved("recording.jsonl").splitlines(), datagrams(), strict=True):
        assert holds(json.loads(json_lines.encode(record)), json.loads(line))
        assert osc.encode(record).startswith(datagram)


def test_listen_reads_lines_binary_and_json():
    sent = wire.read_json(saved("recording.jsonl"))
    streams = [StreamDecoder().feed(saved(name)) for name in ("lines.bin", "binary.bin")]
    streams += [map(decode_datagram, saved("recording.jsonl").splitlines())]
    for stream in streams:
        for received, record in zip(stream, sent, strict=True):
            got = json.loads(received.json)
            assert got["seq"] == record["seq"] and bool(got["left"]) == record["face"]
            assert not record["face"] or got["left"]["x"] == pytest.approx(record["left"]["x"], abs=0.051)


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_the_bundle_gives_the_same_pupils_also_when_saved_again(tmp_path, backend):
    bundle.save(bundle.load(FILES), tmp_path / "model.npz")
    for folder in (FILES, tmp_path):
        assert selftest.differences(Tracker(folder, backend)) == []
        for seq, old in enumerate(wire.read_json(saved("stills.jsonl"))):
            sample = Tracker(folder, backend, eyes=old["file"]).locate(SCENE.frame(0))
            assert holds(json.loads(json_lines.encode(Record(seq, 0, sample, old["file"]))), old)


def test_the_bundle_gives_no_gaze_but_tells_the_eyes_state(records):
    sample = records[0].sample
    assert (sample.gaze, sample.head, sample.left.state) == (None, None, "open")
    assert sample.left.gap == pytest.approx(0.35 * sample.left.openness)


def test_the_bundles_recipe_is_still_understood():
    assert len(recipe_from(bundle.load(FILES).recipe).eye.stages) == 2


def test_the_configuration_means_the_same():
    settings = load_settings({}, FILES / "pupiledge.toml")
    assert settings.out == ("serial:/dev/serial0?baud=115200", "udp://127.0.0.1:5005")
    assert (settings.capture.size, settings.fps, settings.frames, settings.save_count) == ((640, 480), 30, 1000, 100)
    assert (settings.served_at, settings.backend, settings.smoothing) == (("127.0.0.1", 8080), "native", True)


@pytest.fixture
def labelled(tmp_path):
    shutil.copy(FILES / "labels.csv", tmp_path)
    write_picture(tmp_path / "portrait.png", SCENE.frame(0))
    return tmp_path


def test_the_label_file_is_read(labelled):
    (face,) = read_faces(labelled / "labels.csv")
    np.testing.assert_allclose(face.pupils, SCENE.pupils(0), atol=3)
    assert face.corners.shape == (4, 2)


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("README.md, example 1", r"36\d\.\d+ 16\d\.\d+\n"),
        ("docs/evaluation.md, example 1", r"(?s).*pupiledge.*100\.0.*mine.*100\.0.*"),
        ("docs/tracking.md, example 1", r"(36\d\.\d+ 1[67]\d\.\d+\n){3}"),
        ("docs/tracking.md, example 2", r"(Record\(seq=\d, .*face=True.*\n){3}"),
    ],
)
def test_the_examples_run(labelled, monkeypatch, capsys, name, printed):
    monkeypatch.chdir(labelled)
    exec(EXAMPLES[name], {"grey": SCENE.frame(0), "my_tracker": Tracker(FILES)})
    assert re.fullmatch(printed, capsys.readouterr().out)


def test_the_example_receiver_hears_todays_records():
    with wire.udp_receiver() as free:
        port = free.getsockname()[1]
    code = EXAMPLES["docs/wire-formats.md, example 1"].replace("5005", str(port))
    track = [sys.executable, "-m", "pupiledge", "track", "demo", "--frames", "600", "--out", f"udp://127.0.0.1:{port}"]
    with (
        subprocess.Popen([sys.executable, "-u", "-c", code], stdout=subprocess.PIPE) as receiver,
        subprocess.Popen(track) as sender,
    ):
        heard = wire.wait_for(lambda: wire.drain(receiver.stdout.fileno(), quiet=0.01))
        receiver.kill()
        sender.kill()
    assert all(abs(float(value)) < 0.2 for value in heard.splitlines()[0].split())
