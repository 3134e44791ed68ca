import csv
import subprocess

import cv2
import numpy as np
import pytest

from pupiledge_export.datasets import plain_csv
from pupiledge_export.datasets.checking import Labels
from support.running import PUPILEDGE, environment, pupiledge, pupils, status_with_no_reader


@pytest.fixture
def album(tmp_path, scene):
    folder = tmp_path / "album"
    (folder / "more").mkdir(parents=True)
    cv2.imwrite(str(folder / "=1+1.png"), scene.frame(0))
    cv2.imwrite(str(folder / "blank.pgm"), np.zeros((1, 1), np.uint8))
    cv2.imwrite(str(folder / "more/Later, café.JPG"), cv2.cvtColor(scene.frame(1), cv2.COLOR_GRAY2BGR))
    (folder / "notes.txt").write_text("not a picture")
    (folder / "._hidden.jpg").write_text("what macOS leaves on a memory card")
    return folder


def test_a_bad_picture_is_reported_and_the_rest_go_on(album, scene):
    (album / "broken.jpg").write_bytes((album / "more/Later, café.JPG").read_bytes()[:200])
    result = pupiledge("locate", "absent.png", "album", cwd=album.parent)
    assert result.returncode == 1
    assert [line.split(":")[0] for line in result.stderr.splitlines()[2:]] == ["absent.png", "album/broken.jpg"]
    assert [(record["seq"], record["file"], record["face"]) for record in result.records] == [
        (0, "album/=1+1.png", True),
        (1, "album/blank.pgm", False),
        (2, "album/more/Later, café.JPG", True),
    ]
    assert np.abs(pupils(result.records[2]) - scene.pupils(1)).max() < 4


def test_labels_are_what_training_reads(album):
    result = pupiledge("locate", album, "--labels", album / "labels.csv", "--out", "-", "--out", album / "out.csv")
    assert result.returncode == 0
    header, first, blank, later = csv.reader((album / "labels.csv").read_text("utf-8").splitlines())
    assert ",".join(header) == (
        "file,right_x,right_y,left_x,left_y,right_outer_x,right_outer_y,right_inner_x,right_inner_y,"
        "left_inner_x,left_inner_y,left_outer_x,left_outer_y"
    )
    assert (first[0], blank, later[0]) == ("./=1+1.png", ["blank.pgm"] + [""] * 12, "more/Later, café.JPG")
    points = np.array(first[1:], float).reshape(6, 2)
    assert points[:2] == pytest.approx(pupils(result.records[0]), abs=0.011)
    assert list(points[:, 0].argsort()) == [2, 0, 3, 4, 1, 5]
    assert len((album / "out.csv").read_text("utf-8").splitlines()) == 4


def test_corrected_labels_are_not_overwritten_unasked(album):
    labels = album.parent / "labels.csv"
    labels.write_text("an afternoon's work")
    result = pupiledge("locate", album, "--labels", labels)
    assert (result.returncode, result.records, labels.read_text()) == (2, [], "an afternoon's work")
    assert pupiledge("locate", album, "--labels", labels, "--out", labels, "--overwrite").returncode == 2
    assert pupiledge("locate", album, "--labels", labels, "--overwrite").returncode == 0
    assert "album/blank.pgm" in labels.read_text("utf-8")


def test_labels_are_written_even_if_nobody_reads_the_records(album):
    assert status_with_no_reader("locate", album, "--labels", album / "labels.csv") == 0
    assert len((album / "labels.csv").read_bytes().splitlines()) == 4


def test_sigterm_ends_it_cleanly_and_it_says_what_is_missing(album):
    command = [*PUPILEDGE, "locate", *[album] * 2000, "--labels", album / "labels.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment()) as process:
        process.stdout.readline()
        process.terminate()
        assert b"labels.csv is not written" in process.communicate(timeout=60)[1]
    assert process.returncode == 0


def test_a_drawing_in_another_format_does_not_become_a_folder(album):
    result = pupiledge("locate", album / "=1+1.png", "--annotate", album / "drawn.bmp")
    assert result.returncode == 2 and not (album / "drawn.bmp").exists()


def test_drawings_follow_the_folder_and_are_not_read_back(album):
    for _ in range(2):
        result = pupiledge("locate", album, "--annotate", album / "drawn", "--overwrite")
        assert (result.returncode, len(result.records)) == (0, 3)
    drawn = sorted(str(path.relative_to(album / "drawn")) for path in (album / "drawn").rglob("*.*"))
    assert drawn == ["=1+1.png", "blank.pgm.png", "more/Later, café.JPG"]
    x, y = pupils(result.records[0])[0].round().astype(int)
    blue, green, _ = cv2.imread(str(album / "drawn/=1+1.png"))[y, x].astype(int)
    assert green > blue + 50


def test_drawings_never_replace_the_pictures(album):
    picture = album / "=1+1.png"
    original = picture.read_bytes()
    for arguments in ([album, "--annotate", album], [picture, "--annotate", picture]):
        assert pupiledge("locate", *arguments, "--overwrite").returncode == 2
    assert picture.read_bytes() == original


def test_a_folder_with_no_pictures_is_an_error(tmp_path):
    result = pupiledge("locate", tmp_path)
    assert result.returncode == 1 and "no pictures in this folder" in result.stderr


def test_without_opencv_the_extra_is_named(tmp_path, album):
    (tmp_path / "cv2.py").write_text("raise ModuleNotFoundError(\"No module named 'cv2'\")")
    result = pupiledge("locate", album, env={"PYTHONPATH": tmp_path})
    assert result.returncode == 1 and result.stderr.count('pip install "pupiledge[video]"') == 1


def test_what_is_left_out_is_counted_and_named(album):
    for name in [*(f"{k}.xml" for k in range(8)), "raw.dng"]:
        (album / name).touch()
    result = pupiledge("locate", ".", cwd=album)
    assert (result.returncode, len(result.records)) == (0, 3)
    assert result.stderr.splitlines() == [
        "left out, as hidden: 1 (._hidden.jpg)",
        "left out, as not a known kind of picture: "
        "10 (0.xml, 1.xml, 2.xml, 3.xml, 4.xml, notes.txt, raw.dng, 3 more .xml)",
    ]


def test_links_are_followed_once_and_numbers_sort_by_value(tmp_path):
    names = ["top/frame2.png", "top/Frame3.jfif", "top/frame10.png", "top/day9/a.png", "top/day10/a.png"]
    for name in [*names, "elsewhere/b.png", "beside.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1].tofile(tmp_path / name)
    for link, target in {"linked": "../elsewhere", "again": "day9", "day9/loop": "..", "up": "..", "gone": "x"}.items():
        (tmp_path / "top" / link).symlink_to(target)
    result = pupiledge("locate", "top", cwd=tmp_path)
    assert [record["file"] for record in result.records] == [*names, "top/linked/b.png"]
    assert "3 (top/again, top/up, top/day9/loop)" in result.stderr
    assert result.returncode == 1 and "top/gone: a broken link" in result.stderr


def test_an_invalid_eye_is_no_label_and_training_reads_the_rest(tmp_path, scene):
    covered = scene.frame(0).copy()
    x, y = np.round(scene.pupils(0)[0]).astype(int)
    covered[y - 15 : y + 15, x - 25 : x + 25] = 180
    cv2.imwrite(str(tmp_path / "covered.png"), covered)
    cv2.imwrite(str(tmp_path / "open.png"), scene.frame(0))
    result = pupiledge("locate", ".", "--labels", "labels.csv", cwd=tmp_path)
    assert [result.records[0][side]["valid"] for side in ("right", "left")] == [False, True]
    assert result.returncode == 0 and "1 (covered.png)" in result.stderr
    plain_csv.read(tmp_path / "labels.csv", labels := Labels())
    assert (len(labels.faces(tmp_path)), labels.unlabelled) == (1, 1)


def test_further_faces_get_records_but_no_labels(tmp_path, scene):
    smaller = np.pad(cv2.resize(scene.frame(0), (480, 360)), ((0, 120), (0, 0)))
    cv2.imwrite(str(tmp_path / "two.png"), np.hstack([scene.frame(0), smaller]))
    result = pupiledge("locate", "two.png", "--faces", 2, "--labels", "labels.csv", cwd=tmp_path)
    assert [record["left"]["x"] > 640 for record in result.records] == [False, True]
    _, row = csv.reader((tmp_path / "labels.csv").read_text().splitlines())
    assert float(row[1]) == pytest.approx(result.records[0]["right"]["x"], abs=0.011)
