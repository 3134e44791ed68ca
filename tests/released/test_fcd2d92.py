"""Files that release 0.2.0 (fcd2d92) wrote, and the examples of its manual. They must keep working, so never write
them again. That release still called itself 0.1.0, as its receipt shows.

`free.npz` is one of its two models; the other is not for commercial use, and is not kept here.
Each calibration was fitted to what its model tracked of `at_dot(x, y)`,
for x in 0.1, 0.37, 0.63 and 0.9 and y in 0.1, 0.5 and 0.9: the last 10 of 20 frames at 30 fps for each dot.
`sitting.mp4` is a render of that scene, with a drawn skin and background; it shows no real person.
`recording.*`, `osc.bin` and `chosen-*.bin` are one run on it, with the free model
and its calibration. `sitting.csv` and its receipt come from a batch, `stills.csv` from `locate`, and `camera.csv` from
the demo. The examples that are not run here are the same as those of 37460e1, or as today's for Dask.
"""

import csv
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import pupiledge
from pupiledge import Calibration, Tracker
from pupiledge.app import selftest
from pupiledge.app.batch import plan_videos, track_video
from pupiledge.app.cli import main
from pupiledge.app.settings import load_settings
from pupiledge.model import bundle
from pupiledge.receiving.decoding import StreamDecoder, decode_datagram
from pupiledge.records import chosen
from pupiledge_export.rendering.scene import Person, Scene
from support import wire

FILES = Path(__file__).with_name("fcd2d92")
EXAMPLES = dict(re.findall(r"## (.*?)\n\n```python\n(.*?)```", (FILES / "examples.md").read_text(), re.S))
SENT = wire.read_json((FILES / "recording.jsonl").read_bytes())
CHOSEN = "t,face,state,gaze,screen,counts"
DOT_AT_FRAME = {14: (0.25, 0.3), 29: (0.5, 0.5), 159: (0.75, 0.7)}
EVENTS = {"blink": 1, "long_blink": 1, "wink_left": 1, "wink_right": 0, "fixation": 4, "dwell": 1}


def at_dot(x, y):
    """The calibrated person, looking at a screen of 34 by 21 cm under the camera."""
    return Scene(Person(seed=2, skin_tone=0.2), position=(0, 0, 0.45), target=(0.34 * (0.5 - x), 0.01 + 0.21 * y, 0))


def tracked(**options):
    return [sample for _, sample in pupiledge.track(FILES / "sitting.mp4", **options)]


@pytest.mark.parametrize(
    ("name", "model", "most_offset"),
    [("free", FILES / "free.npz", 0.025), ("free", None, 1 / 8), ("default", None, 1 / 6)],
)
def test_a_calibration_still_points_at_the_dots_also_when_saved_again(tmp_path, name, model, most_offset):
    """Each model has its own offset for a person, so with another model all points are shifted, and about alike."""
    Calibration.load(FILES / f"calibration-{name}.json").save(tmp_path / "again.json")
    for path in (FILES / f"calibration-{name}.json", tmp_path / "again.json"):
        calibration = Calibration.load(path)
        assert calibration.grid == (8, 6)
        samples = tracked(model=model, calibration=calibration)
        misses = np.array([np.subtract(samples[frame].screen, dot) for frame, dot in DOT_AT_FRAME.items()])
        assert abs(misses).max() < most_offset and abs(misses - misses.mean(axis=0)).max() < 0.05


def test_a_calibration_fits_its_person_drawn_afresh(renderer):
    tracker = Tracker(FILES / "free.npz", calibration=Calibration.load(FILES / "calibration-free.json"))
    picture, _ = renderer.render(at_dot(0.75, 0.3))
    samples = [tracker.update(picture, number / 30) for number in range(20)]
    assert samples[-1].screen[:2] == pytest.approx((0.75, 0.3), abs=0.025)


def test_the_free_bundle_gives_the_same_results_also_when_saved_again(tmp_path):
    bundle.save(bundle.load(FILES / "free.npz"), tmp_path / "model.npz")
    for model in (FILES / "free.npz", tmp_path):
        assert selftest.differences(Tracker(model)) == []
        samples = tracked(model=model)
        for frame in DOT_AT_FRAME:
            new, old = samples[frame], SENT[frame]
            assert new.left[:2] == pytest.approx((old["left"]["x"], old["left"]["y"]), abs=0.3)
            assert new.gaze[:2] == pytest.approx((old["gaze"]["yaw"], old["gaze"]["pitch"]), abs=0.7)
            assert new.head.distance == pytest.approx(old["head"]["distance"], abs=0.005)


def summed_up(name, folder):
    assert main(["summary", str(FILES / name), "--out", str(folder / "summary")]) == 0
    with (folder / "summary.csv").open(encoding="utf-8-sig") as table:
        return next(row for row in csv.DictReader(table) if row["scope"] == "all")


@pytest.mark.parametrize("name", ["recording.csv", "recording.jsonl"])
def test_a_recording_sums_up_as_it_did(tmp_path, name):
    total = summed_up(name, tmp_path)
    assert {kind: int(total[f"{kind}_count"]) for kind in EVENTS} == EVENTS
    then = {"records": 165, "tracked_s": 5.3, "blink_mean_s": 0.1667, "screen_x_mean": 0.5064, "gaze_yaw_sd": 5.4846}
    assert {column: float(total[column]) for column in then} == pytest.approx(then, abs=1e-3)


@pytest.mark.parametrize(("name", "faces"), [("sitting.csv", 160), ("stills.csv", 1), ("camera.csv", 10)])
def test_the_other_kinds_of_recording_are_read_whole(tmp_path, name, faces):
    assert int(summed_up(name, tmp_path)["records_with_face"]) == faces


def osc_datagrams():
    """Each is stored after its length."""
    with (FILES / "osc.bin").open("rb") as file:
        while length := int.from_bytes(file.read(4)):
            yield file.read(length)


@pytest.mark.parametrize("name", ["chosen-lines.bin", "chosen-binary.bin", "osc.bin", "recording.jsonl"])
def test_listen_reads_every_format(name):
    content = (FILES / name).read_bytes()
    if name.startswith("chosen"):
        stream = StreamDecoder(chosen.choose_fields(CHOSEN)).feed(content)
    else:
        stream = map(decode_datagram, osc_datagrams() if name == "osc.bin" else content.splitlines())
    for received, sent in zip(stream, SENT, strict=True):
        got = json.loads(received.json)
        assert (got["seq"], got["face"], got["counts"]) == (sent["seq"], sent["face"], sent["counts"])
        if sent["screen"]:
            assert got["screen"] == pytest.approx(sent["screen"], abs=2e-4)
            assert got["gaze"] == pytest.approx(sent["gaze"], abs=0.011)


def test_a_batch_knows_the_result_by_its_receipt_and_keeps_it(tmp_path):
    for name in ("sitting.mp4", "sitting.csv", ".sitting.csv.receipt"):
        shutil.copy(FILES / name, tmp_path)
    (job,) = plan_videos([str(tmp_path / "sitting.mp4")], out=str(tmp_path / "{name}.csv"), model=FILES / "free.npz")
    (message,) = track_video(job).messages
    assert "was made by another release of pupiledge" in message
    assert (tmp_path / "sitting.csv").read_bytes() == (FILES / "sitting.csv").read_bytes()


def test_the_configuration_means_the_same():
    settings = load_settings({}, FILES / "pupiledge.toml")
    assert settings.out == ("serial:/dev/serial0?baud=115200", "udp://127.0.0.1:5005")
    assert (settings.capture.size, settings.fps, settings.fov, settings.faces) == ((640, 480), 30, 62, 1)
    assert (settings.long_blink, settings.wink, settings.fixation, settings.dwell) == (1, 0.2, 0.1, 1)
    assert settings.calibration == Path("/var/lib/pupiledge/calibration.json")


def printed_by(name, capsys, **names):
    exec(EXAMPLES[name].replace('"usb:0"', repr(str(FILES / "sitting.mp4"))), names)
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("README.md, example 1", r"(-?\d\S* \d\S* \(.*\)\n){80,}"),
        ("docs/events.md, example 1", r"(?s).*dwell \d\S* 0\.5\d*\n.*"),
        ("docs/gaze.md, example 1", r"-?\d\.\d+ -?\d+\.\d+ 0\.[34]\d+\n"),
        ("docs/tracking.md, example 1", r"(\d\S* 27\d\.\d+ 1[67]\d\.\d+\n){3}"),
    ],
)
def test_the_examples_run(capsys, name, printed):
    assert re.fullmatch(printed, printed_by(name, capsys))


def test_the_example_of_a_calibration_runs(tmp_path, monkeypatch, capsys, renderer):
    monkeypatch.chdir(tmp_path)
    targets = [(0.1, 0.1), (0.9, 0.1), (0.5, 0.5), (0.1, 0.9), (0.9, 0.9)]
    samples = [Tracker().locate(renderer.render(at_dot(*dot))[0]) for dot in targets]
    printed = printed_by("docs/calibration.md, example 1", capsys, samples=samples, targets=targets)
    assert [float(number) for number in re.findall(r"=([-.\d]+)", printed)] == pytest.approx(targets[0], abs=0.08)
    assert Calibration.load("calibration.json").point(samples[-1])[:2] == pytest.approx(targets[-1], abs=0.08)


def test_the_examples_of_rendering_run(tmp_path, monkeypatch, egl):
    monkeypatch.chdir(tmp_path)
    assert main(["render", "--out", "renders", "--count", "1"]) == 0
    for number in (1, 2):
        exec(EXAMPLES[f"docs/rendering.md, example {number}"], names := {})
        assert names["picture"].dtype == np.uint8 and names["picture"].std() > 5
