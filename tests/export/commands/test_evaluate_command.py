"""`pupiledge evaluate` with the shipped model, on frames of the demo."""

import json
import re
import time
from pathlib import Path

import cv2
import pupiledge_models
import pytest

from pupiledge import Tracker
from pupiledge.app.cli import main
from pupiledge.model import bundle
from pupiledge.sources.demo import DemoScene
from pupiledge_export.datasets import read_faces, split_by_subject
from support import CHECKOUT
from support.pages import DESKTOP, PHONE, layout_faults


@pytest.fixture
def bioid(tmp_path):
    scene = DemoScene()
    for index in range(3):
        cv2.imwrite(str(tmp_path / f"BioID_000{index}.pgm"), scene.frame(index))
        (right_x, right_y), (left_x, left_y) = scene.pupils(index)
        (tmp_path / f"BioID_000{index}.eye").write_text(f"#LX LY RX RY\n{left_x} {left_y} {right_x} {right_y}\n")
    return tmp_path


def test_two_models_as_json_and_a_report(bioid, capsys):
    other = str(Path(pupiledge_models.__file__).with_name("default"))
    options = ["--model", "shipped", "--model", other, "--json", "--report", str(bioid / "report.html")]
    assert main(["evaluate", str(bioid), str(bioid / "BioID_0000.eye"), *options]) == 0
    figures = json.loads(capsys.readouterr().out)["bioid"]
    assert figures["shipped"] == figures[other]
    assert [figures["shipped"][name] for name in ("pictures", "found", "e<=0.1")] == [3, 100, 100]
    assert (bioid / "report.html").read_text().count("<figure>") == 6
    fingerprint = bundle.load().fingerprint
    assert figures["shipped"]["fingerprint"] == fingerprint
    assert f"shipped ({fingerprint})" in (bioid / "report.html").read_text()


def test_the_report_tells_how_it_was_made_holds_no_absolute_path_and_fits_any_screen(bioid, browser):
    old, page, dates = CHECKOUT / "tests/released/37460e1", bioid / "report.html", [time.strftime("%Y-%m-%d")]
    assert main(["evaluate", str(bioid), "--model", "shipped", f"--model={old}", "--report", str(page)]) == 0
    assert str(bioid.parent) not in page.read_text() and "released" not in page.read_text()
    for width in (PHONE, DESKTOP):
        assert layout_faults(browser, page, width) == []
    words = browser.find_element("tag name", "body").text
    assert any(f"Made on {date}" in words for date in [*dates, time.strftime("%Y-%m-%d")])
    assert "a missed face fails at every limit" in words and "The pupil method was sdm" in words
    command = f"pupiledge evaluate {bioid.name} --model shipped --model 37460e1 --report report.html"
    assert browser.find_element("tag name", "pre").text == command


def test_a_headline_leads_and_off_centre_is_explained(bioid, capsys):
    (bioid / "off_centre.txt").write_text("BioID_0001\n")
    (bioid / "BioID_0001.eye").write_text("#LX LY RX RY\n300 20 200 20\n")
    assert main(["evaluate", str(bioid), "--report", str(bioid / "report.html")]) == 0
    for words in (capsys.readouterr().out, (bioid / "report.html").read_text().partition("<h2>")[2]):
        assert words.index("66.7%") < words.index("off centre, it is 0.0%") < words.index("Share of pictures")
        assert "The group off_centre holds" in words


def test_a_bad_picture_fails_the_run_after_the_table(bioid, capsys, caplog):
    (bioid / "BioID_0001.pgm").write_bytes(b"P5")
    assert main(["evaluate", str(bioid)]) == 1
    table = capsys.readouterr().out
    assert "66.67" in table and "labels as published" in table
    assert "BioID_0001.pgm" in caplog.text


def test_validation_follows_the_bundles_recipe(tmp_path, capsys):
    scene = DemoScene()
    rows = ["file,right_x,right_y,left_x,left_y"]
    for index in range(20):
        cv2.imwrite(str(tmp_path / f"{index}.pgm"), scene.frame(index))
        rows.append(",".join([f"{index}.pgm", *(str(value) for pupil in scene.pupils(index) for value in pupil)]))
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    old = str(CHECKOUT / "tests/released/37460e1")  # it learnt from labelled sets
    recipe = bundle.load(old).recipe
    expected = split_by_subject(read_faces(tmp_path), recipe["validation_share"], recipe["seed"])[1]
    assert main(["evaluate", str(tmp_path), "--validation", "--json", "--model", old]) == 0
    assert json.loads(capsys.readouterr().out)["own"][old]["pictures"] == len(expected) < 20


def test_renders_are_scored_in_degrees_and_by_skin_tone(egl, tmp_path, capsys):
    assert main(["render", "--out", str(tmp_path / "renders"), "--count", "40", "--seed", "5", "--jobs", "1"]) == 0
    capsys.readouterr()
    assert main(["evaluate", str(tmp_path), "--json", "--report", str(tmp_path / "report.html")]) == 0
    figures = json.loads(capsys.readouterr().out)["renders"]["shipped"]
    assert figures["pictures"] < figures["gaze"]["pictures"] < figures["head"]["pictures"] == 40
    assert figures["gaze"]["median_error"] < 9 and figures["head"]["median_error"] < 9  # a guess of 0 is 20 off
    assert sum(tone["pictures"] for tone in figures["head"]["tags"]["skin tone"].values()) == 40
    assert "Gaze: faces found" in (tmp_path / "report.html").read_text()


def test_a_file_of_angles_alone_is_scored_and_a_missed_face_counts(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "face.png"), DemoScene().frame(0))
    cv2.imwrite(str(tmp_path / "wall.png"), DemoScene().frame(0) * 0)
    yaw, pitch = Tracker().locate(DemoScene().frame(0)).head[:2]
    rows = ["File;Head Yaw;Head Pitch", f"face.png;{yaw + 4:.3f};{pitch:.3f}", "wall.png;-30;0"]
    (tmp_path / "labels.csv").write_text("\n".join(rows).replace(".", ",").replace(",png", ".png"))
    assert main(["evaluate", str(tmp_path), "--json", "--report", str(tmp_path / "report.html")]) == 0
    figures = json.loads(capsys.readouterr().out)["own"]["shipped"]
    assert figures.keys() == {"head", "fingerprint"}
    assert [figures["head"][name] for name in ("found", "yaw_error", "pitch_error")] == [50, 17, 0]
    assert main(["evaluate", str(tmp_path), "--model", str(CHECKOUT / "tests/released/37460e1")]) == 0
    assert re.search(r"37460e1 \(\w{8}\) gave none", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("file,gaze_yaw\na.png,3", "the header lacks gaze_pitch"),
        ("file,gaze_yaw,gaze_pitch\na.png,3,", "line 2: give both gaze_yaw and gaze_pitch"),
        ("file,head_yaw,head_pitch\na.png,3,120", "head_pitch: 120 is not from -90 to 90 degrees"),
    ],
)
def test_a_mistake_in_the_angles_is_named(tmp_path, caplog, rows, message):
    (tmp_path / "labels.csv").write_text(rows)
    assert main(["evaluate", str(tmp_path / "labels.csv")]) == 1
    assert message in caplog.text


@pytest.mark.parametrize(
    ("name", "message"),
    [("BioID_0000.eye", "must end in .html"), ("no/a.html", "no folder"), ("taken.html", "is a folder")],
)
def test_a_bad_report_path_is_refused_at_once(bioid, caplog, name, message):
    (bioid / "taken.html").mkdir()
    assert main(["evaluate", str(bioid), "--report", str(bioid / name)]) == 2
    assert message in caplog.text
