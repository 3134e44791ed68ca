import logging
import re
import signal

import pytest

from pupiledge import Calibration, Gaze, Sample, Tracker
from pupiledge.app.kept_calibration import KeptCalibration
from pupiledge.app.settings import Settings
from support import CHECKOUT
from support.guides import commands
from support.running import pi_camera, pupiledge

DOTS = [(0, 0), (1, 0), (0, 1), (1, 1)]


def save(path, **made_with):
    path.parent.mkdir(exist_ok=True)
    samples = [Sample(True, None, None, gaze=Gaze(-30 * x, 20 * y, True)) for x, y in DOTS]
    Calibration.fit(samples, DOTS, **made_with).save(path)
    return path


@pytest.mark.parametrize(
    ("made_with", "cause"),
    [({"rotate": 90}, "another rotation (rotate = 90)"), ({"mirrored_source": True}, "mirrored_source = true")],
)
def test_another_rotation_or_mirroring_is_refused_by_name(tmp_path, made_with, cause):
    path = save(tmp_path / "mine.json", **made_with)
    refused = pupiledge("track", "demo", "--frames", 1, "--calibration", path)
    assert refused.returncode == 2 and cause in refused.stderr and not refused.records
    # With the page there to make a new one, a service must still start.
    served = pupiledge("track", "demo", "--frames", 1, "--calibration", path, "--preview-address", 0)
    assert cause in served.stderr and served.records[0]["screen"] is None


def test_the_default_file_is_for_cameras_alone(tmp_path):
    save(tmp_path / "calibration.json")
    env = pi_camera() | {"STATE_DIRECTORY": tmp_path}
    screens = [pupiledge("track", source, "--frames", 5, env=env).records[-1]["screen"] for source in ("picam", "demo")]
    assert screens[0] and not screens[1]
    flipped = pupiledge("track", "picam", "--frames", 5, "--mirrored-source", env=env)
    assert "other mirroring" in flipped.stderr and flipped.records[-1]["screen"] is None


def test_a_reload_takes_up_a_new_file_and_keeps_the_person(track, tmp_path):
    run = track("picam", env=pi_camera() | {"STATE_DIRECTORY": tmp_path})
    assert run.next_record(lambda record: record["face"])["screen"] is None
    save(tmp_path / "calibration.json")
    run.process.send_signal(signal.SIGHUP)
    assert run.next_record(lambda record: record["screen"])["id"] == 1


def test_calibrate_refuses_at_once_what_it_could_not_finish(tmp_path):
    (notes := tmp_path / "notes.json").write_text('{"mine": 1}')
    for options, cause in [
        (("--calibration", notes), "not a calibration"),
        (("--calibration", tmp_path / "no/mine.json"), "there is no folder"),
        (("--model", CHECKOUT / "tests/released/37460e1"), "needs a bundle that gives gaze"),
    ]:
        result = pupiledge("calibrate", "demo", "--frames", 1, "--preview-address", 0, *options)
        assert result.returncode == 2 and cause in result.stderr
    assert notes.read_text() == '{"mine": 1}'


def test_calibrate_may_replace_a_damaged_calibration(tmp_path):
    path = save(tmp_path / "mine.json")
    path.write_text(path.read_text()[:60])
    result = pupiledge("calibrate", "demo", "--frames", 1, "--preview-address", 0, "--calibration", path)
    assert result.returncode == 0 and "damaged" in result.stderr and not result.records


@pytest.mark.parametrize("guide", ["pointer.md", "study.md"])
def test_the_guides_command_prints_the_link_to_calibrate_at(guide):
    [words] = [words for words in commands(guide) if words[0] == "calibrate" and "--dots" not in words]
    result = pupiledge(*words, "--frames", 1, "--preview-address", 0, env=pi_camera())
    assert result.returncode == 0 and re.search(r"http://127\.0\.0\.1:\d+/calibrate\n", result.stderr)


def test_the_log_says_that_a_calibration_of_another_model_is_less_exact(caplog):
    released = CHECKOUT / "tests/released/fcd2d92"
    for model, is_told in ((released / "free.npz", False), (None, True)):
        kept = KeptCalibration(Settings(calibration=released / "calibration-free.json"), Tracker(model))
        with caplog.at_level(logging.INFO):
            kept.apply()
        assert kept.tracker.calibration and ("made with another model" in caplog.text) == is_told
