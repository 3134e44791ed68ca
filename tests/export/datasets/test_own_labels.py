"""The user's own labels: CSV as spreadsheets save it, and COCO keypoints as CVAT exports them."""

import json
import random

import cv2
import numpy as np
import pytest

from pupiledge_export.datasets import LabelError, read_faces

HEADER = "file,right_x,right_y,left_x,left_y"
CORNERS = ",right_outer_x,right_outer_y,right_inner_x,right_inner_y,left_inner_x,left_inner_y,left_outer_x,left_outer_y"
CLEAN = f"{HEADER},subject\nin/a.png,100.5,50.25,160.125,51,ann\nin/b.png,1100.5,60,1170,61,\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "ab":
        cv2.imwrite(str(tmp_path / f"in/{name}.png"), np.zeros((120, 1280), np.uint8))
    return tmp_path


def read_csv(folder, text, encoding="utf-8"):
    (folder / "labels.csv").write_bytes(text.encode(encoding))
    return read_faces(folder)


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": "file;right_x;right_y;left_x;left_y;subject\n"
    "in/a.png;100,5;50,25;160,125;51;ann\nin/b.png;1.100,5;60;1170;61;\n",
    "quoted commas": CLEAN.replace("50.25", '"50,25"').replace("1100.5", '"1,100.5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
    "letter case": CLEAN.replace(HEADER, "File, Right X ,RIGHT_Y,left-x,leftY").replace("ann", "Ann"),
    "spaces in numbers": CLEAN.replace("1170", "1\u00a0170"),
    "title and empty rows": "sep=,\nMy rig; left, right\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
    "other columns": "".join(f"note,{line},\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("style", SAVED)
def test_csv_as_people_save_it(folder, style):
    first, second = read_csv(folder, SAVED[style])
    assert (first.path, first.subject, second.subject) == (folder / "in/a.png", "ann", "in/b.png")
    assert first.pupils.tolist() == [[100.5, 50.25], [160.125, 51]]
    assert second.pupils.tolist() == [[1100.5, 60], [1170, 61]]
    assert first.corners is None


def test_accents_stored_the_other_way(folder):
    picture = (folder / "in/a.png").rename(folder / "caf\u00e9.png")
    assert read_csv(folder, f"{HEADER}\ncafe\u0301.png,100,50,160,50")[0].path == picture


def test_corners_and_unlabelled_pictures(folder, caplog):
    rows = f"{HEADER}{CORNERS}\nin/a.png,100,50,160,51,88,50,112,51,148,52,172,53\nin/b.png{',' * 12}\n"
    (face,) = read_csv(folder, rows)
    assert face.corners.tolist() == [[88, 50], [112, 51], [148, 52], [172, 53]]
    assert "no labels: 1" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("in/b.png,160,50,100,50", "left and right are swapped"),
        ("in/b.png,50,20,51,90", "x and y swapped"),
        ("in/b.png,100,50,160,50,112,50,88,50,148,50,172,50", "corners are swapped"),
        ("in/b.png,100,90,160,50,88,50,112,50,148,50,172,50", "right pupil is not between its corners"),
        ("in/b.png,100,118,160,120", r"left at \(160, 120\) is outside b.png, which is 1280x120"),
        ("in/b.png,0.4,0.5,0.6,0.5", "must be in pixels"),
        ("in/b.png,100,50,160,", "no value for left_y"),
        ("in/b.png,100,50,160,50,88,50", "no value for right_inner_x"),
        ("in/b.png,100,50,1x0,50", "left_x: '1x0' is not a number"),
        ("in/b.png,100,50,inf,50", "'inf' is not a number"),
        ('in/b.png,"1,100",50,1170,50', "1,100 can be read in two ways"),
        ("in/b.png" + ",100" * 13, "more cells than the header"),
        ("in/c.png,100,50,160,50", "c.png: No such file"),
        ("in/../in/a.png,100,50,160,50", "already labelled .*line 2"),
        ('in/b.png,"1,100,5",50,1170,50', "'1,100,5' is not a number"),
        (HEADER, "'right_x' is not a number"),
        (",100,50,160,50", "no file name"),
    ],
)
def test_a_bad_row_is_named(folder, row, message):
    with pytest.raises(LabelError, match=rf"labels.csv, line 4\b.*{message}"):
        read_csv(folder, f"{HEADER}{CORNERS}\nin/a.png,100,50,160,50\n\n{row}\n")


def test_one_run_names_many_bad_rows(folder):
    with pytest.raises(LabelError, match=r"(?s)line 2:.*line 11:.*and 5 more$"):
        read_csv(folder, HEADER + "\nin/a.png,160,50,100,50" * 15)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("file,right_x,right_y,left_x\n", "utf-8", "line 1: the header lacks left_y"),
        (f"{HEADER},right_outer_x\n", "utf-8", "the header lacks right_outer_y"),
        (f"{HEADER},Left X\n", "utf-8", "more than one left_x"),
        ("", "utf-8", "is empty; it needs the columns file"),
        (HEADER, "utf-8", "found no labelled face"),
        (CLEAN, "utf-16", "save it as CSV UTF-8"),
    ],
)
def test_a_bad_file_is_named(folder, text, encoding, message):
    with pytest.raises(LabelError, match=message):
        read_csv(folder, text, encoding)


def cvat_export(folder):
    (folder / "images").mkdir()
    (folder / "in").rename(folder / "images/default")
    (folder / "annotations").mkdir()
    names = ["Left pupil", "nose", "right_pupil", "right_outer", "rightInner", "left_inner_corner", "left_outer"]
    points = [161, 51, 2, 9, 9, 2, 101, 50, 1, 88, 50, 2, 112, 50, 2, 148, 50, 2, 172, 50, 2]
    return {
        "categories": [{"id": 1, "name": "mug"}, {"id": 2, "name": "eyes", "keypoints": names, "skeleton": []}],
        "images": [{"id": 7, "file_name": "a.png"}, {"id": 8, "file_name": "b.png"}],
        "annotations": [
            {"id": 1, "image_id": 7, "category_id": 2, "keypoints": points, "attributes": {"subject": "ann"}},
            {"id": 2, "image_id": 8, "category_id": 1, "bbox": [0, 0, 5, 5]},
        ],
    }


def read_coco(folder, text):
    (folder / "annotations/person_keypoints_default.json").write_text(text)
    return read_faces(folder)


def test_coco(folder, caplog):
    document = cvat_export(folder)
    (face,) = read_coco(folder, json.dumps(document))
    assert (face.path, face.subject) == (folder / "images/default/a.png", "ann")
    assert face.pupils.tolist() == [[100.5, 49.5], [160.5, 50.5]]
    assert face.corners[:, 0].tolist() == [87.5, 111.5, 147.5, 171.5]
    assert "no labels: 1" in caplog.text
    document["annotations"][0]["keypoints"][11::3] = [0] * 4  # marked as outside, with the coordinates left in
    assert read_coco(folder, json.dumps(document))[0].corners is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("161, 51", "61, 51", r"annotation 1 \(a.png\): left and right are swapped"),
        ("161, 51, 2,", "", "each of 7 keypoints"),
        ('"image_id": 7', '"image_id": 9', "image 9 is not listed"),
        ("Left pupil", "1", "no skeleton has points named"),
        ('"images"', '"pictures"', "'images' is missing"),
        ("]}]}", "]}]", "line 1: not JSON"),
    ],
)
def test_bad_coco_is_named(folder, old, new, message):
    with pytest.raises(LabelError, match=f"person_keypoints_default.json.*{message}"):
        read_coco(folder, json.dumps(cvat_export(folder)).replace(old, new))


@pytest.mark.parametrize("layout", ["csv", "coco"])
def test_damaged_files_give_faces_or_a_label_error(folder, layout):
    read, text = (read_csv, CLEAN) if layout == "csv" else (read_coco, json.dumps(cvat_export(folder)))
    generator = random.Random(0)
    refused = 0
    for _ in range(300):
        start = generator.randrange(len(text))
        damage = generator.choice(["", '"', ",", "\n", "\0", "null", "[]", "1e999", "-", "é"])
        try:
            faces = read(folder, text[:start] + damage + text[start + generator.randrange(4) :])
        except LabelError:
            refused += 1
        else:
            assert all(np.isfinite(face.pupils).all() and face.path.is_file() for face in faces)
    assert 0 < refused < 300
