import shutil
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

from pupiledge import Tracker
from pupiledge.engine.native import NativeKernels
from pupiledge.errors import FrameError
from support import CHECKOUT
from support.scenes import AXIS, PORTRAIT, PUPILS, ROOM, covered, error, noisy, placed, pupils_of, shut


def play(frames, fps=30, tracker=None, **options):
    tracker = tracker or Tracker(**options)
    return [tracker.update(frame, number / fps) for number, frame in enumerate(frames)]


@pytest.fixture
def searches(monkeypatch):
    """Grows each time that the detector searches for a face of any size, and not just for a nearer one."""
    calls, scanner = [], NativeKernels.scanner

    def counting(kernels, detector):
        scan = scanner(kernels, detector)

        def counted(frame, threshold, part, *spared):
            if part & 1:
                calls.append((threshold, part))
            return scan(frame, threshold, part, *spared)

        return counted

    monkeypatch.setattr(NativeKernels, "scanner", counting)
    return calls


def dance(count):
    turns = np.linspace(0, 2 * np.pi, count)
    return [placed(320 + 200j + 90 * np.exp(1j * t), 70 + 25 * np.sin(t), 35 * np.sin(2 * t)) for t in turns]


def test_a_moving_face_is_followed_with_one_search(searches):
    frames, pupils = zip(*dance(90), strict=True)
    assert max(map(error, play(frames), pupils)) < 0.04
    assert len(searches) == 1


@pytest.mark.parametrize("eyes", ["sdm", "svr"])
def test_the_least_move_shows_in_its_own_frame(eyes):
    nudged = cv2.warpAffine(PORTRAIT, np.array([[1, 0, 0.3], [0, 1, 0]]), PORTRAIT.shape[::-1])
    still, moved = (play([PORTRAIT] * 20 + [last], eyes=eyes)[-1] for last in (PORTRAIT, nudged))
    assert moved.head.x > still.head.x


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_a_bad_frame_in_a_stream_is_refused_and_changes_nothing(backend):
    tracker, samples = Tracker(backend=backend), []
    for number in range(6):
        samples.append(tracker.update(PORTRAIT, number / 30))
        for wrong in (PORTRAIT.view(np.int8), PORTRAIT / 255, np.dstack([PORTRAIT] * 5), PORTRAIT[0], None):
            with pytest.raises(FrameError):
                tracker.update(wrong, (number + 0.5) / 30)
    assert samples == play([PORTRAIT] * 6)


@pytest.mark.parametrize("shape", [(), (0,), (0, 0)])
def test_an_empty_first_frame_is_refused(shape):
    with pytest.raises(FrameError):
        Tracker().update(np.zeros(shape, np.uint8), 0.0)


def test_an_interrupt_at_any_moment_leaves_the_tracker_usable():
    """In another process, since a tracker that stayed locked would hang this one."""
    script = """
import itertools, signal
from pupiledge import Tracker
from pupiledge.sources.demo import DemoScene

tracker, frame, clock = Tracker(), DemoScene().frame(0), itertools.count()
signal.signal(signal.SIGALRM, signal.default_int_handler)
for number in range(1000):
    try:
        signal.setitimer(signal.ITIMER_REAL, 1e-4 + number * 3e-7)
        while True:
            tracker.update(frame, next(clock) / 120)
    except KeyboardInterrupt:
        tracker.reset() if number % 10 == 0 else None
tracker.reset()
assert tracker.update(frame, 0).face
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_a_dwell_is_told_in_the_frame_that_reaches_it(fps):
    [(number, dwell)] = [(k, e) for k, sample in enumerate(play([PORTRAIT] * 2 * fps, fps)) for e in sample.events]
    assert dwell == ("dwell", 0, pytest.approx(1, abs=1.01 / fps)) and number / fps == dwell.duration


def test_following_from_the_last_frame_is_as_exact_as_a_whole_fit_and_seldom_needs_one():
    engine, whole = Tracker().engine, []

    def counted(frame, *starts):
        whole.append(starts)
        return engine.fit_eyes(frame, *starts)

    frames = [frame for frame, _ in dance(900)[:200]]
    samples = play(frames, backend=engine._replace(fit_eyes=counted), smoothing=False)
    stills = map(Tracker().locate, frames[::8])
    assert len(whole) < 50
    assert (
        np.mean([error(sample, pupils_of(still)) for sample, still in zip(samples[::8], stills, strict=True)]) < 0.008
    )


@pytest.mark.parametrize("backend", ["native", "numpy", "onnx"])
def test_colour_arrays_and_pil_images_give_what_their_grey_gives(backend):
    colour = np.dstack([PORTRAIT // 2, PORTRAIT, 255 - (255 - PORTRAIT) // 3])[20:340, 160:480]
    grey, image = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY), Image.fromarray(colour[..., ::-1].copy())
    tracker = Tracker(backend=backend)

    def both(picture):
        tracker.reset()
        return [sample._replace(id=0) for sample in (tracker.locate(picture), *play([picture] * 3, tracker=tracker))]

    wanted = both(grey)
    assert wanted[-1].face and both(image) == both(np.asarray(image.convert("L")))
    for same in (colour, cv2.cvtColor(colour, cv2.COLOR_BGR2BGRA), grey[..., None], np.asfortranarray(grey)):
        assert both(same) == wanted


def test_a_nearer_face_is_searched_for_less_often_while_the_picture_stays_the_same():
    engine, scans = Tracker().engine, []

    def counted(*arguments):
        scans.append(arguments)
        return engine.scan(*arguments)

    play([PORTRAIT] * 150, backend=engine._replace(scan=counted))
    assert 3 <= len(scans) <= 4  # the first frame, and one every two seconds


def test_numpy_and_native_give_the_same_stream():
    frames = [ROOM] * 2 + [frame for frame, _ in dance(60)[:16]] + [covered(0), ROOM]
    native = play(frames, backend="native")
    assert play(frames, backend="numpy") == native
    assert sum(sample.face for sample in native) >= 15


def test_a_steady_eye_is_steady_and_a_step_is_followed_at_once():
    rng, moved = np.random.default_rng(0), np.roll(PORTRAIT, 10, axis=1)
    frames = [noisy(picture[:330, 160:480], rng) for picture in [PORTRAIT] * 300 + [moved] * 3]
    smooth, raw = (np.array([pupils_of(s) for s in play(frames, smoothing=on)]) for on in (True, False))
    rest = smooth[10:300].mean(axis=0)
    assert abs(smooth[10:300] - rest).max() < 0.005 * abs(AXIS)
    assert np.diff(smooth[10:300], axis=0).std() < np.diff(raw[10:300], axis=0).std() / 4
    assert abs(smooth[300:] - rest - 10).max() < 0.01 * abs(AXIS)


@pytest.mark.parametrize("hide", [shut, covered])
@pytest.mark.parametrize("index", [0, 1])
def test_valid_drops_for_the_hidden_eye_alone_and_recovers_with_no_search(searches, hide, index):
    samples = play([PORTRAIT] * 3 + [hide(index)] * 40 + [PORTRAIT])
    valid = np.array([(sample.right.valid, sample.left.valid) for sample in samples])
    assert valid[:, index].tolist() == [True] * 3 + [False] * 40 + [True]
    assert valid[:, 1 - index].all()
    assert error(samples[-1]) < 0.03
    assert len(searches) == 1


def test_a_blink_of_both_eyes_keeps_the_face(searches):
    samples = play([PORTRAIT, *[shut(0, picture=shut(1))] * 40, PORTRAIT])
    assert [(s.face, s.left.valid, s.right.valid) for s in samples[1:]] == [(True, False, False)] * 40 + [(True,) * 3]
    assert len(searches) == 1


def test_an_eye_that_leaves_the_frame_is_not_valid():
    scenes = [placed(complex(x, 200), 70) for x in range(120, 0, -4)]
    samples = play(frame for frame, _ in scenes)
    outside = [sample for sample, (_, pupils) in zip(samples, scenes, strict=True) if pupils[0].real < -2]
    assert samples[0].right.valid and outside
    assert not any(sample.face and sample.right.valid for sample in outside)


@pytest.mark.parametrize("fps", [5, 12, 30, 120])
@pytest.mark.parametrize("absence", range(1, 7))
def test_a_face_that_leaves_is_dropped_at_once_and_found_again_in_time(fps, absence):
    back, pupils = placed(150 + 300j, 34)
    absence += round(1.1 * fps)  # the user is waited for first
    samples = play([PORTRAIT] * 2 + [ROOM] * absence + [back] * (1 + int(0.2 * fps)), fps)
    assert not any(sample.face for sample in samples[2 : 2 + absence])
    assert error(samples[-1], pupils) < 0.05


def test_a_still_room_is_seldom_searched_and_a_moving_one_more_often(searches):
    play([ROOM] * 300)
    still = len(searches)
    play([np.roll(ROOM, 4 * number, axis=1) for number in range(300)])
    assert 5 <= still <= 9 and len(searches) - still >= 30


def test_a_room_that_comes_to_rest_is_searched_as_a_still_is_but_not_over_and_over(searches):
    generous = Tracker().bundle.thresholds.still_hit
    play([np.roll(ROOM, 9 * min(number, 5), axis=1) for number in range(11)])
    assert [threshold for threshold, _ in searches].count(generous) == 1
    searches.clear()
    play([np.roll(ROOM, 9 * (number // 6), axis=1) for number in range(90)])
    assert [threshold for threshold, _ in searches].count(generous) == 3


@pytest.mark.parametrize("fps", [15, 30, 120])
def test_the_smallest_face_is_found_at_once_in_a_room_that_was_still(fps):
    small, pupils = placed(150 + 300j, 34)
    entered = ROOM.copy()
    entered[250:380, 100:200] = small[250:380, 100:200]
    assert error(play([ROOM] * (fps + 3) + [entered], fps)[-1], pupils) < 0.06


def test_a_face_that_fades_in_is_found_soon_after_it_can_be():
    frames = [cv2.addWeighted(PORTRAIT, share, ROOM, 1 - share, 0) for share in np.linspace(0, 1, 90)]
    first = [sample.face for sample in play(frames)].index(True)
    assert not Tracker().update(frames[first - 21], 0).face  # two quick searches earlier


def test_a_jump_is_followed_in_the_same_frame():
    far, pupils = placed(PUPILS.mean() + 90 + 50j, 80)
    samples = play([PORTRAIT, PORTRAIT, far])
    assert error(samples[-1], pupils) < 0.04 and samples[-1].id == 1


@pytest.mark.parametrize("t", [0.0, -5.0, 1e12, float("nan"), float("inf")])
def test_an_odd_timestamp_or_frame_size_does_no_harm(t):
    tracker = Tracker()
    tracker.update(PORTRAIT, 0.0)
    assert error(tracker.update(np.roll(PORTRAIT, 3, axis=1), t), PUPILS + 3) < 0.03
    assert error(tracker.update(PORTRAIT[:400, :500], 1.0)) < 0.03
    assert not tracker.update(PORTRAIT[:1, :1], 2.0).face


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_the_frame_is_not_kept(backend):
    tracker = Tracker(backend=backend, faces=2)
    for call in (tracker.locate, lambda frame: tracker.update(frame, 0.0), lambda frame: tracker.update(frame, 0.03)):
        frame = PORTRAIT.copy()
        watched = weakref.ref(frame)
        assert call(frame).face
        del frame
        assert watched() is None


def test_threads_that_share_a_tracker_take_turns():
    tracker = Tracker()
    expected = tracker.locate(PORTRAIT)
    with ThreadPoolExecutor(4) as threads:
        stills = [threads.submit(tracker.locate, PORTRAIT) for _ in range(60)]
        frames = [threads.submit(tracker.update, PORTRAIT, number / 30) for number in range(300)]
        assert all(still.result() == expected for still in stills)
        assert max(error(frame.result()) for frame in frames) < 0.03


def test_a_field_added_to_the_sample_and_a_changed_number_reach_every_back_end(tmp_path):
    package = shutil.copytree(CHECKOUT / "edge/pupiledge", tmp_path / "pupiledge")
    for name, old, new in (
        ("records/sample.py", "    id: int", "    lean: float = 0.5\n    id: int"),
        ("vision/readout.py", "eye_distance_m=0.063", "eye_distance_m=0.63"),
    ):
        (package / name).write_text((package / name).read_text().replace(old, new, 1))
    script = """
from pupiledge import Tracker
from pupiledge.sources.demo import DemoScene

for backend in ("native", "numpy", "onnx"):
    tracker = Tracker(backend=backend)
    *_, last = (tracker.update(DemoScene((320, 240)).frame(0), t) for t in (0, 0.03))
    print(last.lean, last.id, 3 < last.head.distance < 5)
"""
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "0.5 1 True\n" * 3
