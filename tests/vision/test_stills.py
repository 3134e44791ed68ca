import numpy as np
import pytest
from PIL import Image

from pupiledge import Sample, Tracker
from pupiledge.errors import FrameError, UsageError
from support.scenes import AXIS, PORTRAIT, PUPILS, ROOM, covered, error, placed, pupils_of, shut, with_eye


@pytest.fixture(scope="module")
def tracker():
    return Tracker()


def test_the_subjects_left_eye_is_on_the_pictures_right(tracker):
    sample = tracker.locate(PORTRAIT)
    assert error(sample) < 0.03
    assert sample.left.x > sample.right.x
    assert sample.left.valid and sample.right.valid


@pytest.mark.parametrize(
    ("eye_distance", "size"),
    [(30, (160, 120)), (30, (1920, 1080)), (43, (457, 333)), (200, (480, 560)), (400, (1280, 1080))],
)
@pytest.mark.parametrize("roll", [-30, 0, 30])
def test_faces_of_any_size_and_roll(tracker, eye_distance, size, roll):
    picture, pupils = placed(complex(size[0] * 0.5, size[1] * 0.36), eye_distance, roll, size)
    assert error(tracker.locate(picture), pupils) < 0.05


def test_coordinates_count_from_the_centre_of_the_first_pixel(tracker):
    mirrored = pupils_of(tracker.locate(PORTRAIT[:, ::-1]))
    assert abs(639 - mirrored[::-1].conj() - pupils_of(tracker.locate(PORTRAIT))).max() < 0.4


def test_the_largest_face_is_taken(tracker):
    small, _ = placed(160 + 150j, 45, size=(320, 480))
    large, pupils = placed(160 + 200j, 60, size=(320, 480))
    assert error(tracker.locate(np.hstack([large, small])), pupils) < 0.05
    assert error(tracker.locate(np.hstack([small, large])), pupils + 320) < 0.05


@pytest.mark.parametrize(("index", "moved", "still"), [(0, "right", "left"), (1, "left", "right")])
def test_moving_one_pupil_moves_that_eyes_fields_alone(tracker, index, moved, still):
    before, true_shifts, shifts = tracker.locate(PORTRAIT), [], []
    width = np.hypot(*np.subtract(*before.corners[2 * index : 2 * index + 2]))
    for seed in range(8):
        picture, pupil = with_eye(index, lambda eye, seed=seed: eye.slide_iris(np.random.default_rng(seed)))
        after = tracker.locate(picture)
        assert getattr(after, moved).x == pytest.approx(pupil.real, abs=0.03 * abs(AXIS))
        assert getattr(after, still)[:4] == pytest.approx(getattr(before, still)[:4], abs=0.3)
        assert getattr(after, still).u == pytest.approx(getattr(before, still).u, abs=0.01)
        true_shifts.append(((pupil - PUPILS[index]) / (width * AXIS / abs(AXIS))).real)
        shifts.append(getattr(after, moved).u)
    assert np.polyfit(true_shifts, shifts, 1)[0] == pytest.approx(1, abs=0.25)


def test_openness_follows_the_lid(tracker):
    openness = [tracker.locate(shut(1, share)).left.openness for share in (0, 0.35, 0.7, 1)]
    assert openness == sorted(openness, reverse=True)
    assert openness[0] > 0.7 and openness[-1] < 0.25


def test_a_covered_eye_is_neither_valid_nor_trusted(tracker):
    sample = tracker.locate(covered(0))
    assert not sample.right.valid and sample.right.confidence < 0.2
    assert sample.left.valid and sample.left.confidence > 0.8
    assert error(sample) < 0.2


def test_a_still_keeps_no_state():
    tracker = Tracker()
    first = tracker.locate(PORTRAIT)
    tracker.update(placed(300 + 200j, 70)[0], 0.0)
    assert tracker.locate(PORTRAIT) == first


def test_strides_and_read_only_arrays_change_nothing(tracker):
    padded = np.random.default_rng(0).integers(0, 256, (720, 700), np.uint8)
    padded[:480, :640] = PORTRAIT
    padded.flags.writeable = False
    views = (padded[:480, :640], np.asfortranarray(PORTRAIT), PORTRAIT.repeat(2, axis=1)[:, ::2], ROOM[::-1])
    assert all(tracker.locate(view) == tracker.locate(PORTRAIT) for view in views)


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_no_face_where_there_is_none(backend):
    tracker, rng = Tracker(backend=backend), np.random.default_rng(0)
    blanks = [np.zeros(shape, np.uint8) for shape in [(1, 1), (1, 900), (900, 1), (40, 40)]]
    for picture in [*blanks, ROOM, rng.integers(0, 256, (240, 320), np.uint8)]:
        assert tracker.locate(picture) == tracker.update(picture, 0.0) == Sample(False, None, None)


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (np.zeros((3, 9, 9), np.uint8), "3 or 4 channels last"),
        (Image.new("I;16", (9, 9)), "8 bits a channel"),
        (np.zeros((9, 9)), "float64"),
        (np.zeros((0, 9), np.uint8), "9x0"),
        (np.zeros((2, 8193), np.uint8), "8192"),
        (None, "NoneType"),
    ],
)
def test_what_is_no_picture_is_named(tracker, frame, cause):
    with pytest.raises(FrameError, match=cause):
        tracker.locate(frame)
    with pytest.raises(FrameError, match=cause):
        tracker.update(frame, 0.0)


@pytest.mark.parametrize("option", ["backend", "eyes"])
def test_an_unknown_option_is_named(option):
    with pytest.raises(UsageError, match=f"{option} must be one of"):
        Tracker(**{option: "best"})
