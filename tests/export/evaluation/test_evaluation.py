"""Scoring, with a locator whose errors are known: it finds two dots and adds an offset."""

from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from pupiledge.errors import PupiledgeError
from pupiledge_export.datasets import LabelledFace, split_by_subject
from pupiledge_export.evaluation import curves
from pupiledge_export.evaluation.conditions import CONDITIONS
from pupiledge_export.evaluation.figures import least_confident_tenth, summarise
from pupiledge_export.evaluation.report import report
from pupiledge_export.evaluation.scoring import Results, evaluate
from pupiledge_export.evaluation.tables import markdown
from pupiledge_export.evaluation.validation import set_aside

PUPILS = np.array([[110.0, 90], [210, 90]])  # 100 px apart, so a pixel is an error of 0.01


def dots(pupils=PUPILS, shape=(240, 320)):
    grey = np.full(shape, 60, np.uint8)
    for x, y in pupils.astype(int):
        grey[y - 8 : y + 9, x - 8 : x + 9] = 255
    return grey


class Dots:
    def __init__(self, left_offset=0):
        self.left_offset = left_offset

    def locate(self, grey):
        grey = cv2.blur(grey, (3, 3))
        centres = cv2.connectedComponentsWithStats(np.uint8(grey > (np.median(grey) + grey.max()) / 2))[3][1:]
        if len(centres) != 2:
            return SimpleNamespace(face=False)
        (right_x, right_y), (left_x, left_y) = sorted(centres.tolist())
        left = SimpleNamespace(x=left_x + self.left_offset, y=left_y)
        return SimpleNamespace(face=True, right=SimpleNamespace(x=right_x, y=right_y), left=left)


def face(path, grey, label_offset=0, dataset="own", **tags):
    cv2.imwrite(str(path), grey)
    return LabelledFace(path, dataset, path.name, PUPILS + np.array([[0, label_offset], [0, 0]]), tags=tags)


def shares(figures):
    return [figures[name] for name in ("found", "e<=0.025", "e<=0.05", "e<=0.1", "e<=0.25")]


def test_the_worse_eye_counts_and_a_missed_face_fails(tmp_path):
    faces = [face(tmp_path / f"{offset}.png", dots(), offset, glasses="no") for offset in (1, 4, 8, 20)]
    faces.append(face(tmp_path / "blank.png", dots(PUPILS[:0]), glasses="yes"))
    evaluation = evaluate({"exact": Dots(), "off": Dots(left_offset=7)}, faces)
    summary = summarise(evaluation)
    assert shares(summary["exact"]) == [80, 20, 40, 60, 80]
    assert shares(summary["off"]) == [80, 0, 0, 60, 80]
    assert shares(summary["exact"]["tags"]["glasses"]["no"]) == [100, 25, 50, 75, 100]
    assert shares(summary["exact"]["tags"]["glasses"]["yes"]) == [0] * 5
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in markdown(evaluation).splitlines()]
    assert ["all", "off", "5", "80.00", "0.00", "0.00", "60.00", "80.00"] in rows


def test_bioid_is_also_scored_as_published(tmp_path):
    figures = summarise(evaluate({"it": Dots()}, [face(tmp_path / "a.png", dots(), 2.2, "bioid")]))["it"]
    assert (figures["e<=0.025"], figures["unshifted"]["e<=0.025"]) == (100, 0)


def test_an_unreadable_picture_is_a_miss_and_stops_nothing(tmp_path, caplog):
    faces = [face(tmp_path / f"{name}.png", dots()) for name in "ab"]
    faces[0].path.write_bytes(b"not a picture")
    evaluation = evaluate({"it": Dots()}, faces)
    assert (evaluation.unreadable, summarise(evaluation)["it"]["found"]) == (1, 50)
    assert "a.png" in caplog.text
    assert "the picture cannot be read" in report([evaluation])


@pytest.mark.parametrize("condition", CONDITIONS, ids=lambda condition: condition.name)
def test_labels_move_with_the_picture(condition):
    pupils = PUPILS + 400
    grey, moved = condition.apply(dots(pupils, (700, 1000)), pupils, 0)
    sample = Dots().locate(grey)
    across, down = moved[1] - moved[0]
    np.testing.assert_allclose([[sample.right.x, sample.right.y], [sample.left.x, sample.left.y]], moved, atol=0.4)
    number = condition.name.split()[0]
    if condition.group == "roll":
        assert np.degrees(np.arctan2(-down, across)) == pytest.approx(int(number))
    elif condition.group == "eye distance":
        assert across == pytest.approx(int(number))
    else:
        assert grey[:400].mean() == pytest.approx(60 / int(number[2:]), abs=0.2)
        assert grey[:400].std() == pytest.approx(int(condition.name.split()[-1]), rel=0.05)


def test_conditions_are_scored_against_the_moved_labels(tmp_path):
    figures = summarise(evaluate({"it": Dots()}, [face(tmp_path / "a.png", dots(), 4)], CONDITIONS))["it"]
    scored = [shares(each) for group in figures["conditions"].values() for each in group.values()]
    assert scored == [[100, 0, 100, 100, 100]] * len(CONDITIONS)


def test_least_confident_tenth():
    truth = np.tile(PUPILS, (11, 1, 1))
    found, confidence = truth.copy(), np.linspace(0, 1, 22).reshape(11, 2)
    found[[0, 1, 5], 0, 0] += 6
    found[10], confidence[10] = np.nan, np.nan
    counts = least_confident_tenth(Results(truth, found, confidence))
    assert counts == {"eyes": 20, "errors": 3, "in_least_confident_tenth": 1}


def test_validation_keeps_what_every_model_set_aside():
    faces = [LabelledFace(number, dataset, str(number)) for dataset in ("muct", "bioid") for number in range(40)]
    recipes = {name: {"seed": seed, "validation_share": 0.5} for seed, name in enumerate("ab")}
    first, second = (set(split_by_subject(faces[:40], 0.5, seed)[1]) for seed in (0, 1))
    assert set(set_aside(faces, recipes)) == (first & second) | set(faces[40:])
    assert set_aside(faces, {"a": recipes["a"] | {"labelling": {"rooms": 1}}}) == faces
    with pytest.raises(PupiledgeError, match="no subject here was set aside"):
        set_aside(faces[:40], {"a": {"seed": 0, "validation_share": 0}})


def test_the_curve_never_reaches_the_missed_faces():
    (line,) = curves.plot("title", {"a": np.array([0.01, 0.06, 0.06, np.inf])}).axes[0].lines
    assert np.interp([0.005, 0.05, 0.07, 0.125], *line.get_data()).tolist() == [0, 25, 75, 75]


@pytest.mark.filterwarnings("error")
def test_names_on_the_plot_stay_text_and_the_plot_repeats_itself():
    names = ["a & <b>", r"$\\nonsense$", "_hidden", "\u76ee", "caf\udce9\x1b"]
    svg, again = (curves.error_curves("<title>", dict.fromkeys(names, np.array([0.01]))) for _ in range(2))
    assert svg == again and svg.startswith("<svg")
    texts = {element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")}
    assert {"<title>", *names[:-1], "caf??"} <= texts


def test_the_report_in_a_browser(tmp_path, browser):
    markup = "\"'><img src=x onerror=alert(1)>&amp;"
    faces = [face(tmp_path / "good.png", dots()), face(tmp_path / f"{markup}.png", dots(), 9)]
    faces.append(face(tmp_path / "blank.png", dots(PUPILS[:0])))
    (tmp_path / "report.html").write_text(report([evaluate({markup: Dots()}, faces)]), encoding="utf-8")

    browser.get((tmp_path / "report.html").as_uri())
    assert not browser.find_elements("css selector", "img, script")
    assert markup in browser.find_element("css selector", "td:nth-child(2)").text
    assert [caption.text for caption in browser.find_elements("tag name", "figcaption")] == [
        f"{markup}.png\nerror 0.090",
        "good.png\nerror 0.000",
        "blank.png\nno face found",
    ]
    good = browser.find_elements("css selector", "figure svg")[1]
    shot = cv2.imdecode(np.frombuffer(good.screenshot_as_png, np.uint8), cv2.IMREAD_COLOR).astype(int)
    shot = shot[2:-2, 2:-2]  # the edges may catch the white page
    white, marks = shot.min(axis=2) > 200, np.ptp(shot, axis=2) > 100
    for half in np.array_split(np.stack([white, marks]), 2, axis=2):
        (dot_start, dot_end), (mark_start, mark_end) = ((np.argwhere(m).min(0), np.argwhere(m).max(0)) for m in half)
        np.testing.assert_allclose((dot_start + dot_end) / 2, (mark_start + mark_end) / 2, atol=1.5)
