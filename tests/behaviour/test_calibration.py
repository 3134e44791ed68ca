import json
import re
from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Calibration, PupiledgeError, Tracker
from pupiledge.behaviour.calibration_file import READINGS, may_be_replaced
from pupiledge.model import bundle
from support import CHECKOUT
from support.desks import DOTS, OTHER_DOTS, Desk, gazing, with_gazes
from support.heads import at_dot
from support.running import pupiledge, write_video
from support.scenes import noisy

RELEASED = CHECKOUT / "tests/released/fcd2d92"
MANUAL = (CHECKOUT / "docs/guides/calibration.md").read_text()


@pytest.fixture(scope="module")
def calibration(renderer):
    tracker, rng = Tracker(), np.random.default_rng(0)
    frames = [picture for dot in DOTS for picture in [renderer.render(at_dot(*dot))[0]] * 8]
    samples = [tracker.update(noisy(frame, rng, 2), number / 30) for number, frame in enumerate(frames)]
    return Calibration.fit(samples, np.repeat(DOTS, 8, axis=0))


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({}, 0.06),
        ({"position": (0, 0, 0.6)}, 0.09),
        ({"position": (0.08, 0.03, 0.4), "head": (6, 0, 10)}, 0.12),
        ({"closure": (1, 0)}, 0.09),
        ({"closure": (0, 1)}, 0.09),
    ],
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


def test_a_narrow_eye_that_is_called_shut_still_counts_but_a_winking_one_does_not(renderer):
    picture, model = renderer.render(at_dot(0.5, 0.9, closure=(0.15, 0)))[0], bundle.load()
    between = np.mean([eye.gap for eye in Tracker().locate(picture)[1:3]])
    narrow = Tracker(replace(model, thresholds=replace(model.thresholds, shut_gap=between))).locate(picture)
    wink = Tracker().locate(renderer.render(at_dot(0.5, 0.5, closure=(1, 0)))[0])
    assert narrow.right.state == wink.right.state == "shut"
    assert [[own.valid for own in sample.gazes] for sample in (narrow, wink)] == [[True, True], [False, True]]


def test_the_manuals_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"(?s)```python\n(.*?)```", (CHECKOUT / "docs/reference/gaze.md").read_text() + MANUAL):
        exec(example, {"samples": [gazing(*dot) for dot in DOTS], "targets": DOTS})
    assert re.fullmatch(r"(\S+ ){2}0\.\d+\nScreen\(x=0\.0[45].*\n", capsys.readouterr().out)
    assert Calibration.load("calibration.json").point(gazing(0.5, 0.5)) == pytest.approx((0.5, 0.5))


def test_track_reports_the_same_point_from_the_saved_file_with_or_without_a_mirror(renderer, calibration, tmp_path):
    picture = renderer.render(at_dot(*OTHER_DOTS[0]))[0]
    calibration.save(tmp_path / "mine.json")
    sample = Tracker(calibration=tmp_path / "mine.json").locate(picture)
    assert sample.screen == calibration.point(sample)
    clip, options = write_video(tmp_path / "clip.avi", [picture]), ["--calibration", tmp_path / "mine.json"]
    [plain], [mirrored] = (pupiledge("track", clip, *options, flag).records for flag in ("--no-mirror", "--mirror"))
    assert plain["screen"] == mirrored["screen"] == pytest.approx(sample.screen._asdict(), abs=0.05)


def changed(**parts):
    return lambda text: json.dumps(json.loads(text) | parts)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:40], "damaged"),
        (lambda text: "[]", "not a calibration"),
        (changed(both=[[0, 0]] * 3), "damaged"),
        (changed(left=7), "damaged"),
        (changed(pose=[float("nan")] * 6), "damaged"),
        (changed(place=[[0, 0], [0, 0, 0], [0, 0, 0], [0, 0, 0]]), "damaged"),
        (changed(row="middle"), "damaged"),
        (changed(error=[1]), "damaged"),
        (changed(format="a bundle"), "not a calibration"),
        (changed(version=1), "damaged"),
        (changed(version=3), "from a newer pupiledge"),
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
    with pytest.raises(PupiledgeError, match="is a folder"):
        calibration.save(tmp_path)
    with pytest.raises(PupiledgeError, match="cannot read the calibration: No such file"):
        Tracker(calibration=tmp_path / "mine.json")
    with pytest.raises(PupiledgeError, match="needs a bundle that gives gaze"):
        Tracker(CHECKOUT / "tests/released/37460e1", calibration=calibration)


def test_a_rendered_eye_that_never_moves_is_left_out_and_cannot_be_chosen(renderer):
    tracker, staring = Tracker(), renderer.render(at_dot(0.5, 0.5))[0]

    def look(dot):  # the person's left eye is in the picture's right half
        return tracker.locate(np.hstack([renderer.render(at_dot(*dot))[0][:, :320], staring[:, 320:]]))

    calibration = Calibration.fit(map(look, DOTS), DOTS)
    misses = np.subtract([calibration.point(look(dot)) for dot in OTHER_DOTS], OTHER_DOTS)
    assert calibration.eyes == "right" and np.hypot(*misses.T).mean() < 0.07
    assert Tracker(calibration=calibration, use_eye="right").locate(staring).screen
    with pytest.raises(PupiledgeError, match='the right eye alone, and cannot be used with use_eye = "left"'):
        Tracker(calibration=calibration, use_eye="left")


@pytest.mark.parametrize("dots", [DOTS, DOTS[4:8]], ids=["grid", "row"])
def test_the_file_keeps_all_that_was_learnt(tmp_path, dots):
    looks = [with_gazes(sample, None, sample.gazes[1]) for sample in map(Desk().look, dots)]
    (made := Calibration.fit(looks, dots, rotate=90)).save(tmp_path / "mine.json")
    read, sample = Calibration.load(tmp_path / "mine.json"), Desk().look((0.3, 0.3), moved=(0.05, 0, 0.1))
    assert (read.error, read.grid, read.eyes, read.rotate) == (made.error, made.grid, "left", 90)
    assert all(read.point(each) == made.point(each) for each in (sample, sample._replace(head=None, gazes=())))


@pytest.mark.parametrize(("made_with", "used_with"), [("1998d98c", "new"), ("new", "9b49ba4f"), ("new", "newer")])
def test_it_outlives_a_change_of_model(tmp_path, made_with, used_with):
    def read(sample, model):
        gain, offset = READINGS.get(model, (1, 0))
        gazes = (np.multiply(own[:2], gain) + offset if own.valid else None for own in sample.gazes)
        return with_gazes(sample, *gazes)._replace(model=model)

    calibration = Calibration.fit([read(Desk().look(dot), made_with) for dot in DOTS], DOTS)
    calibration.save(tmp_path / "mine.json")
    calibration, both = Calibration.load(tmp_path / "mine.json"), Desk().look((0.2, 0.9))
    for eyes in (both.gazes, (both.gazes[0], None), (None, both.gazes[1])):
        then, now = (read(with_gazes(both, *eyes), model) for model in (made_with, used_with))
        assert calibration.point(now) == pytest.approx(calibration.point(then))
        assert calibration.point(then._replace(model=None)) == pytest.approx(calibration.point(then))


@pytest.mark.parametrize("name", ["default", "free"])
def test_a_file_of_version_1_gives_the_points_that_it_gave(name):
    path = RELEASED / f"calibration-{name}.json"
    stored, calibration = json.loads(path.read_text()), Calibration.load(path)
    assert stored["model"] in READINGS
    assert calibration.error is None and calibration.eyes == "both"
    look = np.random.default_rng(0).integers(0, 60, 512, np.uint8)
    sample = Desk().look((0.2, 0.7))._replace(appearance=(look.tobytes(),))
    offset, gain, *weights = np.array(stored["by_appearance"])
    assert calibration.point(sample) == pytest.approx(offset + gain * sample.gaze[:2] + look @ weights, abs=1e-5)
    offset, gain = np.array(stored["by_gaze"])
    for one in (with_gazes(sample, None, (5, 9)), with_gazes(sample, (5, 9), None), gazing(17 / 40, 6 / 25)):
        assert calibration.point(one) == pytest.approx(offset + gain * (5, 9))


def test_a_file_of_version_1_with_no_appearance_and_no_grid_opens(tmp_path):
    old = (RELEASED / "calibration-free.json").read_text()
    (tmp_path / "mine.json").write_text(changed(by_appearance=None, grid=None)(old))
    calibration, (offset, gain) = Calibration.load(tmp_path / "mine.json"), np.array(json.loads(old)["by_gaze"])
    sample = Desk().look((0.2, 0.7))
    assert calibration.grid is None and calibration.point(sample) == pytest.approx(offset + gain * sample.gaze[:2])


@pytest.mark.parametrize(
    ("content", "is_replaced"),
    [(b" \n", True), ('{"format": "pupiledge calibration", "ver'.encode("utf-16"), True), (b"my notes", False)],
)
def test_only_a_calibration_or_an_empty_file_may_be_replaced(tmp_path, content, is_replaced):
    (tmp_path / "mine.json").write_bytes(content)
    assert may_be_replaced(tmp_path / "mine.json") == is_replaced and not may_be_replaced(tmp_path)
