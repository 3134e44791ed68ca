import numpy as np

from pupiledge import Eye, Sample
from pupiledge.loop import Status, View
from pupiledge.records.record import Record
from pupiledge.records.sample import NO_FACE
from pupiledge.system.pictures import read_grey
from pupiledge.viewers.frame_saver import FrameSaver
from support.running import pupiledge, write_video


def face(u=0.0, x=20.0, openness=0.9, valid=True):
    return Sample(True, Eye(x + 40, 30, u, 0, openness, 0.9, valid), Eye(x, 30, u, 0, openness, 0.9, valid))


def offer(saver, samples):
    picture = np.zeros((64, 128), np.uint8)
    for seq, sample in enumerate(samples):
        saver.show(View(picture, picture, Record(seq, seq / 30, sample), Status("tracking", 30, 0)))


def kept(folder):
    return sorted(int(path.stem.rpartition("_")[2]) for path in folder.glob("*_*.png"))


def test_a_long_stare_does_not_crowd_out_later_glances(tmp_path):
    (tmp_path / "mine.png").write_text("precious")
    gaze = [*np.random.default_rng(0).normal(0, 0.004, 300), *np.linspace(-0.2, 0.2, 60), *[0.0] * 100]
    offer(FrameSaver(tmp_path, 8), map(face, gaze))
    chosen = sorted(gaze[seq] for seq in kept(tmp_path))
    assert len(chosen) == 8 and np.diff(chosen).min() > 0.02 and chosen[-1] - chosen[0] > 0.3
    assert (tmp_path / "mine.png").read_text() == "precious"


def test_blinks_blur_repeats_and_empty_frames_are_left_out(tmp_path):
    doubtful = face(0.2, x=40, valid=False)
    samples = [face(), face(), NO_FACE, face(0.1, openness=0.1, valid=False), face(x=40), doubtful, face(x=100)]
    offer(FrameSaver(tmp_path, 10), samples)
    assert kept(tmp_path) == [0, 5]


def test_a_failed_write_is_reported_once_and_tracking_goes_on(tmp_path, caplog):
    saver = FrameSaver(tmp_path / "gone", 5)
    (tmp_path / "gone").rmdir()
    offer(saver, [face(0), face(0.1)])
    assert saver.failed and caplog.text.count("no more frames are saved") == 1


def test_saved_frames_are_unmarked_and_unmirrored(tmp_path, scene):
    frames = [scene.frame(k / 10) for k in range(30)]
    clip = write_video(tmp_path / "clip.avi", frames, fps=10)
    result = pupiledge("track", clip, "--mirror", "--save-frames", tmp_path / "frames", "--save-count", 6)
    assert result.returncode == 0
    paths = sorted((tmp_path / "frames").iterdir())
    assert len(paths) == 6 and kept(tmp_path / "frames")[-1] > 15
    for seq, path in zip(kept(tmp_path / "frames"), paths, strict=True):
        assert np.array_equal(read_grey(path), frames[seq])
