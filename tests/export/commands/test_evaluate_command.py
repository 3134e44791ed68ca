"""`pupiledge evaluate` with the shipped model, on frames of the demo."""

import json
from pathlib import Path

import cv2
import pupiledge_models
import pytest

from pupiledge import Tracker
from pupiledge.app.cli import main
from pupiledge.sources.demo import DemoScene
from pupiledge_export.datasets import read_faces, split_by_subject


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
    recipe = Tracker().bundle.recipe
    expected = split_by_subject(read_faces(tmp_path), recipe["validation_share"], recipe["seed"])[1]
    assert main(["evaluate", str(tmp_path), "--validation", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["own"]["shipped"]["pictures"] == len(expected) < 20


@pytest.mark.parametrize(
    ("name", "message"),
    [("BioID_0000.eye", "must end in .html"), ("no/a.html", "no folder"), ("taken.html", "is a folder")],
)
def test_a_bad_report_path_is_refused_at_once(bioid, caplog, name, message):
    (bioid / "taken.html").mkdir()
    assert main(["evaluate", str(bioid), "--report", str(bioid / name)]) == 2
    assert message in caplog.text
