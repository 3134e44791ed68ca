import json
import re
from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Calibration, Gaze, PupiledgeError, Sample, Tracker
from pupiledge.model import bundle
from pupiledge.records.sample import NO_FACE
from support import CHECKOUT
from support.heads import at_dot
from support.running import pupiledge, write_video
from support.scenes import noisy

DOTS = [(x, y) for y in (0.05, 0.5, 0.95) for x in (0.05, 0.35, 0.65, 0.95)]
MANUAL = (CHECKOUT / "docs/guides/calibration.md").read_text()
OTHER_DOTS = [(0.2, 0.25), (0.8, 0.3), (0.5, 0.75), (0.15, 0.8)]


def gazing(x, y, valid=True):
    return Sample(True, None, None, gaze=Gaze(22 - 40 * x, 3 + 25 * y, valid))


@pytest.fixture(scope="module")
def calibration(renderer):
    tracker, rng = Tracker(), np.random.default_rng(0)
    frames = [picture for dot in DOTS for picture in [renderer.render(at_dot(*dot))[0]] * 8]
    samples = [tracker.update(noisy(frame, rng, 2), number / 30) for number, frame in enumerate(frames)]
    return Calibration.fit(samples, np.repeat(DOTS, 8, axis=0))


@pytest.mark.parametrize(
    ("changes", "limit"),
    [({}, 0.06), ({"position": (0.04, 0.01, 0.47), "head": (6, 0, 0)}, 0.13), ({"closure": (1, 0)}, 0.2)],
)
def test_a_rendered_person_points_at_dots_that_were_not_fitted(renderer, calibration, changes, limit):
    tracker = Tracker(calibration=calibration)
    samples = [tracker.locate(renderer.render(at_dot(*dot, **changes))[0]) for dot in OTHER_DOTS]
    assert [sample.screen for sample in samples] == [calibration.point(sample) for sample in samples]
    assert np.hypot(*np.subtract([sample.screen for sample in samples], OTHER_DOTS).T).mean() < limit


def test_the_point_is_steady_at_rest_and_follows_a_glance_at_once(renderer, calibration):
    tracker, rng = Tracker(calibration=calibration), np.random.default_rng(1)
    frames = [picture for dot in OTHER_DOTS[:2] for picture in [renderer.render(at_dot(*dot))[0]] * 30]
    points = np.array([tracker.update(noisy(frame, rng), number / 30).screen for number, frame in enumerate(frames)])
    assert np.diff(points[10:30], axis=0).std() < 0.004
    assert np.hypot(*(points[31] - points[-1])) < 0.05


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"(?s)```python\n(.*?)```", (CHECKOUT / "docs/reference/gaze.md").read_text() + MANUAL):
        exec(example, {"samples": [gazing(*dot) for dot in DOTS], "targets": DOTS})
    assert re.fullmatch(r"(\S+ ){2}0\.\d+\nScreen\(x=0\.0[45].*\n", capsys.readouterr().out)
    assert Calibration.load("calibration.json").point(gazing(0.5, 0.5)) == pytest.approx((0.5, 0.5))


def test_unusable_samples_and_a_glance_away_are_left_out():
    samples = [gazing(*dot) for dot in DOTS] + [NO_FACE, gazing(5, 5, valid=False), gazing(0.9, 0.9), gazing(np.nan, 0)]
    calibration = Calibration.fit(samples, DOTS + [DOTS[0]] * 4)
    assert calibration.point(gazing(0.3, 1.2)) == pytest.approx((0.3, 1.2), abs=0.002)
    assert calibration.point(NO_FACE) is calibration.point(gazing(0.5, 0.5, valid=False)) is None


@pytest.mark.parametrize(
    ("samples", "targets", "cause"),
    [
        ([], [], "0 of 0 samples have a valid gaze"),
        ([NO_FACE] * 12, DOTS, "0 of 12 samples have a valid gaze"),
        ([gazing(*dot) for dot in DOTS[:4]], DOTS[:4], "one row or column"),
        ([gazing(0.5, 0.5)] * 12, DOTS, "the gaze hardly moves"),
        ([gazing(*xy) for xy in np.random.default_rng(0).normal(0, 0.03, (360, 2))], DOTS * 30, "hardly moves"),
        ([NO_FACE], DOTS, "1 samples and 12 targets"),
        ([NO_FACE], [(960, 540)], "not pixels"),
        ([NO_FACE], [(float("nan"), 0)], "fractions of the screen"),
        ([NO_FACE], [0.5], "two numbers"),
    ],
)
def test_what_cannot_give_a_calibration_is_named(samples, targets, cause):
    with pytest.raises(PupiledgeError, match=cause):
        Calibration.fit(samples, targets)


def test_track_reports_the_same_point_from_the_saved_file_with_or_without_a_mirror(renderer, calibration, tmp_path):
    picture = renderer.render(at_dot(*OTHER_DOTS[0]))[0]
    calibration.save(tmp_path / "mine.json")
    sample = Tracker(calibration=tmp_path / "mine.json").locate(picture)
    assert sample.screen == calibration.point(sample)
    clip, options = write_video(tmp_path / "clip.avi", [picture]), ["--calibration", tmp_path / "mine.json"]
    [plain], [mirrored] = (pupiledge("track", clip, *options, flag).records for flag in ("--no-mirror", "--mirror"))
    assert plain["screen"] == mirrored["screen"] == pytest.approx(sample.screen._asdict(), abs=0.05)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:40], "damaged"),
        (lambda text: "[]", "not a calibration"),
        (lambda text: json.dumps(json.loads(text) | {"by_gaze": [[0, 0], [float("nan"), 1]]}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"by_appearance": [[0, 0]] * 3}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"version": 2}), "from a newer pupiledge"),
    ],
)
def test_a_bad_file_is_named(tmp_path, spoil, cause):
    path = tmp_path / "mine.json"
    Calibration.fit([gazing(*dot) for dot in DOTS], DOTS).save(path)
    path.write_text(spoil(path.read_text()))
    with pytest.raises(PupiledgeError, match=rf"mine\.json: .*{cause}"):
        Calibration.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_means_the_same(tmp_path, encoding):
    path, calibration = tmp_path / "mine.json", Calibration.fit([gazing(*dot) for dot in DOTS], DOTS)
    calibration.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), encoding, newline="\r\n")
    assert Calibration.load(path).point(gazing(0.2, 0.7)) == calibration.point(gazing(0.2, 0.7))


def test_a_missing_folder_or_file_and_a_bundle_with_no_gaze_are_named(tmp_path):
    calibration = Calibration.fit([gazing(*dot) for dot in DOTS], DOTS)
    with pytest.raises(PupiledgeError, match="cannot save the calibration: No such file"):
        calibration.save(tmp_path / "no" / "mine.json")
    with pytest.raises(PupiledgeError, match="cannot read the calibration: No such file"):
        Tracker(calibration=tmp_path / "mine.json")
    with pytest.raises(PupiledgeError, match="needs a bundle that gives gaze"):
        Tracker(CHECKOUT / "tests/released/37460e1", calibration=calibration)


def test_another_model_is_refused_by_name(renderer, calibration, tmp_path):
    shipped = bundle.load()
    other = replace(shipped, eye=replace(shipped.eye, stages=shipped.eye.stages[1:]), vectors={})
    calibration.save(tmp_path / "mine.json")
    with pytest.raises(PupiledgeError, match=f"made with another model .{shipped.fingerprint}"):
        Tracker(other, calibration=tmp_path / "mine.json")
    picture = renderer.render(at_dot(0.5, 0.5))[0]
    ours, theirs = Tracker().locate(picture), Tracker(other).locate(picture)
    with pytest.raises(PupiledgeError, match="another model"):
        calibration.point(theirs)
    with pytest.raises(PupiledgeError, match="different models"):
        Calibration.fit([ours, theirs], DOTS[:2])
