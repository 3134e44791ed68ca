import csv
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from pupiledge import Calibration
from pupiledge.app.batch import calibrate_video, plan_calibrations, plan_videos, track_video
from pupiledge.app.cli import main
from pupiledge.app.dot_file import check_length, read_dot_log
from pupiledge.errors import PupiledgeError
from pupiledge_export.rendering.scene import Camera
from support.heads import at_dot
from support.videos import encode

DOTS = [(0.5, 0.5), (0.1, 0.1), (0.9, 0.9), (0.5, 0.1), (0.1, 0.9), (0.9, 0.1), (0.1, 0.5), (0.5, 0.9), (0.9, 0.5)]


def log_text(dots=DOTS, start=0.0, unit=1):
    return "t,x,y\n" + "".join(f"{(start + number) * unit},{x},{y}\n" for number, (x, y) in enumerate(dots))


@pytest.fixture(scope="module")
def video(renderer, tmp_path_factory):
    """A second for each dot at 10 fps. The eyes are a quarter of a second late."""
    pictures = [renderer.render(replace(at_dot(*dot), camera=Camera((320, 240))))[0] for dot in DOTS]
    frames = [pictures[0]] * 3 + [picture for picture in pictures for _ in range(10)]
    return encode(tmp_path_factory.mktemp("dots") / "anna.mp4", frames, ticks=range(0, 3 * len(frames), 3))


@pytest.fixture(autouse=True)
def study(video, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    for name in ("anna", "ben"):
        shutil.copy(video, f"{name}.mp4")
    Path("anna.csv").write_text(log_text(start=-0.7))
    Path("ben.csv").write_text(log_text([*DOTS[3::-1], *DOTS[:3:-1]]))


def test_one_video_gives_a_calibration_that_is_replaced_only_when_asked(capsys, caplog):
    words = ["calibrate", "anna.mp4", "--dots", "{name}.csv", "--calibration", "anna.json"]
    assert main(words) == 0
    printed, saved = capsys.readouterr().out, Calibration.load("anna.json")
    assert f"Error: {saved.error:.1%}" in printed and saved.error < 0.1 and saved.id in printed
    assert float(re.search(r"Offset: (\S+) s", printed)[1]) == pytest.approx(0.7, abs=0.15)
    assert main(words) == 2 and "add --overwrite" in caplog.text
    assert main([*words[:3], "ben.csv", *words[4:], "--overwrite"]) == 1 and "this person's log" in caplog.text
    assert main([*words[:-1], "ben.csv", "--overwrite"]) == 2 and "is not a calibration" in caplog.text
    assert Calibration.load("anna.json").id == saved.id
    assert main(["track", "anna.mp4", "--frames", "1", "--calibration", "{name}.json", "--out", "one.csv"]) == 0
    assert saved.id in Path("one.csv").read_text()


def test_a_refused_participant_stops_nobody_and_gets_no_other_calibration():
    videos, own = ["anna.mp4", "ben.mp4"], "calibrations/{name}.json"
    calibrating = plan_calibrations(videos, dots="{name}.csv", calibration=own)
    tracking = plan_videos(videos, calibration=own, out="results/{name}.csv")
    anna, ben = map(calibrate_video, calibrating)
    assert (anna.status, ben.status) == ("done", "failed") and "this person's log" in ben.messages[0]
    again = calibrate_video(calibrating[0])
    assert (again.status, again.error, again.offset) == ("skipped", anna.error, anna.offset)

    tracked, refused = map(track_video, tracking)
    assert tracked.status == "done" and "its calibration is missing" in refused.messages[0]
    assert [path.name for path in Path("results").glob("[!.]*")] == ["anna.csv"]
    with open("results/anna.csv") as file:
        assert {row["calibration"] for row in csv.DictReader(file)} == {Calibration.load("calibrations/anna.json").id}

    Path("anna.csv").write_text(log_text(DOTS[:-1]))
    assert "other settings (dots)" in calibrate_video(calibrating[0]).messages[0]
    [afresh] = plan_calibrations("anna.mp4", dots="anna.csv", calibration=own, overwrite=True)
    assert calibrate_video(afresh).status == "done"
    assert "other settings (calibration)" in track_video(tracking[0]).messages[0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("calibrate anna.mp4 --dots anna.csv", "needs --calibration"),
        ("calibrate demo --dots anna.csv --calibration c.json", "already recorded"),
        ("calibrate anna.mp4 --dots anna.csv --calibration c.json --out r.csv", "--out does not go with --dots"),
        ("calibrate anna.mp4 ben.mp4 --dots {name}.csv --calibration c.json", "a calibration each"),
        ("calibrate anna.mp4 --calibration {name}.json", "need --dots"),
        ("track demo --calibration {name}.json", "not a video file"),
    ],
)
def test_options_that_do_not_go_together_are_refused(caplog, words, cause):
    assert main(words.split()) == 2 and cause in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (log_text(unit=1000), "seems to be in milliseconds"),
        (log_text(unit=30), "frame numbers"),
        (log_text(start=1.7e9), "some clock"),
        (log_text(DOTS * 2), "longer than the video"),
        (log_text(unit=1 / 60), "too short"),
        (log_text([(960, 540)]), "line 2: x is 960, .* not pixels"),
        (log_text(unit=-1), "line 3: t goes back"),
        (log_text([(0.5, "")]), "only one of x and y"),
        (log_text([("", "")]), "holds no dot"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_log_that_cannot_be_the_videos_is_refused_with_the_cause(text, cause):
    Path("log.csv").write_text(text)
    with pytest.raises(PupiledgeError, match=cause):
        check_length(read_dot_log(Path("log.csv")), 9.3, 30)
