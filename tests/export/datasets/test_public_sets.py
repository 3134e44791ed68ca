"""The public data sets' layouts, on generated files."""

import cv2
import numpy as np
import pytest

from pupiledge.errors import UsageError
from pupiledge_export.datasets import LabelError, LabelledFace, muct, read_faces, read_training_data, split_by_subject

MUCT_SHAPE = np.arange(1.0, 153).reshape(76, 2)
PTS_SHAPE = np.arange(1.0, 137).reshape(68, 2)


def write(path, text=None):
    """Write the text, or else a blank picture."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if text is None:
        cv2.imwrite(str(path), np.zeros((600, 800), np.uint8))
    else:
        path.write_text(text)
    return path


def write_muct(folder, names, shape=MUCT_SHAPE):
    for name in names:
        write(folder / "jpg" / f"{name}.jpg")
    mirrored = [f"ir{name[1:]}" for name in names]
    rows = [",".join([name, "0000", *map(str, shape.ravel())]) for name in names + mirrored]
    return write(folder / "muct-landmarks/muct76-opencv.csv", "\n".join(["name,tag,x00,y00", *rows]))


def write_pts(picture):
    body = "\r\n".join(f"{x} {y}" for x, y in PTS_SHAPE)
    return write(write(picture).with_suffix(".pts"), f"version: 1\r\nn_points:  68\r\n{{\r\n{body}\r\n}}")


def write_bioid(picture):
    return write(write(picture).with_suffix(".eye"), "#LX\tLY\tRX\tRY\r\n232\t110\t161\t111\r\n")


@pytest.mark.parametrize("start", ["", "muct-landmarks", "muct-landmarks/muct76-opencv.csv"])
def test_muct(tmp_path, start):
    write_muct(tmp_path, ["i247qa-fn", "i248rc-fg", "i001se-m2"])
    first, twin, oddly_named = read_faces(tmp_path / start)
    assert first.path.samefile(tmp_path / "jpg/i247qa-fn.jpg")
    assert first.subject == twin.subject != oddly_named.subject
    assert twin.tags == {"glasses": "yes", "sex": "female", "camera": "c"}
    assert oddly_named.tags["glasses"] == "unknown"
    np.testing.assert_array_equal(first.pupils, MUCT_SHAPE[[31, 36]])
    np.testing.assert_array_equal(first.corners, MUCT_SHAPE[[27, 29, 34, 32]])
    np.testing.assert_array_equal(first.landmarks[[36, 39, 42, 45]], first.corners)


def test_hidden_muct_points_are_not_averaged_in(tmp_path):
    shape = MUCT_SHAPE.copy()
    shape[[22, 31]] = 0
    (face,) = read_faces(write_muct(tmp_path, ["i000qa-fn"], shape))
    assert np.isnan(face.landmarks[19]).all() and np.isfinite(face.landmarks[24]).all()
    assert face.pupils is None


def test_muct_mapping_is_the_same_on_both_sides_of_the_face():
    def mirror(pairs):
        return dict(pairs) | {right: left for left, right in pairs}

    ibug = mirror([(n, 16 - n) for n in range(8)] + [(n, 43 - n) for n in range(17, 22)] + [(31, 35), (32, 34)])
    ibug |= mirror([(36, 45), (37, 44), (38, 43), (39, 42), (40, 47), (41, 46), (61, 63), (65, 67)])
    ours = mirror([(n, 14 - n) for n in range(7)] + [(n, n + 6) for n in range(15, 21)] + [(40, 42), (60, 62)])
    ours |= mirror([(n, n + 5) for n in range(27, 32)] + [(n, n + 4) for n in range(68, 72)] + [(63, 65)])
    for point, opposite in ibug.items():
        assert {ours.get(n, n) for n in muct.IBUG_FROM_MUCT[point]} == set(muct.IBUG_FROM_MUCT[opposite])


def test_300w(tmp_path):
    for name in ["afw/12_1.jpg", "afw/12_2.jpg", "lfpw/testset/image_0001.png", "lfpw/trainset/image_0001.png"]:
        write_pts(tmp_path / name)
    write(tmp_path / "pupils.csv", "image,right_x,right_y,left_x,left_y\nlfpw/trainset/image_0001.jpg,1,2,30,4\n")
    faces = read_faces(tmp_path)
    assert faces[0].subject == faces[1].subject
    assert len({face.subject for face in faces}) == 3
    np.testing.assert_array_equal(faces[0].landmarks, PTS_SHAPE - 1)
    assert [face.model_labelled for face in faces] == [False, False, False, True]
    (alone,) = read_faces(tmp_path / "lfpw/trainset")
    assert alone.subject == faces[3].subject
    assert alone.pupils.tolist() == [[1, 2], [30, 4]]


@pytest.mark.parametrize("suffix", [".pgm", ".webp"])
def test_bioid(tmp_path, suffix):
    write_bioid(tmp_path / f"BioID_0000{suffix}")
    write_bioid(tmp_path / f"BioID_0001{suffix}")
    write(tmp_path / "off_centre.txt", "BioID_0001\n")
    faces = read_faces(tmp_path)
    assert faces[0].pupils.tolist() == [[160.5, 110.5], [231.5, 109.5]]
    assert [face.tags["off_centre"] for face in faces] == ["no", "yes"]


def test_gi4e(tmp_path):
    names = ["001_01.png", "001_02.png", "002_01.png"]
    for name in names:
        write(tmp_path / "images" / name)
    row = "\t470\t301\t455\t302\t440\t303\t400\t304\t385\t305\t370\t306\t\r\n"
    labels = write(tmp_path / "labels/image_labels.txt", "".join(name + row for name in names))
    for start in (tmp_path, labels):
        faces = read_faces(start)
        assert [face.subject for face in faces] == ["001", "001", "002"]
        assert faces[0].pupils.tolist() == [[385, 305], [455, 302]]
        assert faces[0].corners.tolist() == [[370, 306], [400, 304], [440, 303], [470, 301]]
    write(labels, names[0] + row + names[1] + "\t1\t2\n")
    with pytest.raises(LabelError, match=r"image_labels.txt, line 2: expected 12 coordinates, found 2"):
        read_faces(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.pts", "version: 1\n{\n1 2\n", "a.pts: expected 68 points"),
        ("a.pts", "{\n1 2\n}", "a.pts: expected 136 coordinates, found 2"),
        ("a.eye", "#LX LY RX RY\n1 2 nan 4", "a.eye: 'nan' is not a number"),
        ("b.eye", "1 2 3 4", "b.eye: no picture of the same name"),
        ("muct76-opencv.csv", "name\ni000qa-fn,0,1,2", "line 2: expected 152 coordinates"),
        ("muct76-opencv.csv", "name\ni999qa-fn,0,1,2", "none of the pictures"),
        ("notes.txt", "", "found no labelled face"),
    ],
)
def test_malformed_labels_are_named(tmp_path, name, text, message):
    write(tmp_path / "a.png")
    write(tmp_path / "i000qa-fn.jpg")
    write(tmp_path / name, text)
    with pytest.raises(LabelError, match=message):
        read_faces(tmp_path)


def test_training_data_leaves_out_what_is_kept_for_scoring(tmp_path):
    write_muct(tmp_path / "muct", ["i000qa-fn"])
    write_pts(tmp_path / "300w/afw/1_1.jpg")
    write_bioid(tmp_path / "bioid/BioID_0000.pgm")
    for index in range(7):
        write(tmp_path / f"no_face/{index}.jpg")
    (tmp_path / "muct/loop").symlink_to(tmp_path)
    faces, face_free = read_training_data(tmp_path)
    assert [face.dataset for face in faces] == ["muct", "300w"]
    assert [path.stem for path in face_free] == ["1", "2", "4", "5"]


def people(dataset, count):
    return [LabelledFace(f"{subject}-{shot}", dataset, str(subject)) for subject in range(count) for shot in range(3)]


@pytest.mark.parametrize("seed", range(5))
def test_split_is_by_subject_and_ignores_other_data_sets(seed):
    first, second = people("first", 50), people("second", 200)
    training, validation = split_by_subject(first + second, 0.2, seed)
    assert (len(training), len(validation)) == (600, 150)
    assert not {(f.dataset, f.subject) for f in training} & {(f.dataset, f.subject) for f in validation}
    alone = split_by_subject(first[::-1], 0.2, seed)[1]
    assert alone[::-1] == [face for face in validation if face.dataset == "first"]
    assert set(alone) != set(split_by_subject(first, 0.2, seed + 1)[1])


@pytest.mark.parametrize(("subjects", "share", "set_aside"), [(2, 0.01, 1), (2, 0.99, 1), (1, 0.5, 0), (9, 0, 0)])
def test_split_of_a_tiny_set(subjects, share, set_aside):
    assert len(split_by_subject(people("tiny", subjects), share, 0)[1]) == 3 * set_aside


def test_split_refuses_a_percentage():
    with pytest.raises(UsageError, match="below 1"):
        split_by_subject(people("any", 5), 20, 0)
