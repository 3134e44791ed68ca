import cv2
import numpy as np
import pytest

from pupiledge import PupiledgeError
from pupiledge.sources.replay import Replay
from pupiledge.sources.video import VideoSource
from pupiledge.sources.video.decoding import Decoder
from support.videos import blank, brightness, encode, packet_places

GREYS = [np.full((48, 64), 20 * k + 20, np.uint8) for k in range(10)]


class Player:
    """A replay on a clock that moves only when it sleeps, or when a test moves it."""

    def __init__(self, path):
        self.now = 50.0
        self.replay = Replay("a", lambda quiet: VideoSource(str(path), quiet=quiet), lambda: self.now, self.wait)

    def wait(self, seconds):
        self.now += seconds

    def next(self):
        frame = self.replay.read(10)
        return round(brightness(frame).mean() / 20) - 1, round(frame.t * 30, 1)


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mjpeg")])
def test_a_file_plays_at_its_pace_in_a_loop_and_a_slow_reader_misses_frames(tmp_path, name, codec):
    player = Player(encode(tmp_path / name, GREYS, codec))
    assert [player.next() for _ in range(25)] == [(k % 10, k) for k in range(25)]
    assert player.now == pytest.approx(50 + 24 / 30) and player.replay.read(0.01) is None
    player.wait(15 / 30)
    assert (player.next(), player.next(), player.replay.dropped) == ((9, 39), (0, 40), 14)
    assert not player.replay.failed


def test_an_uneven_rate_is_kept(tmp_path):
    player = Player(encode(tmp_path / "a.mkv", GREYS[:4], "ffv1", ticks=[0, 1, 20, 21]))
    assert player.next() == (0, 0)
    player.wait(10 / 30)
    assert [player.next() for _ in range(3)] == [(1, 1), (2, 20), (3, 21)]


def test_looking_ahead_leaves_the_shown_frame_alone(tmp_path):
    player = Player(encode(tmp_path / "a.avi", GREYS, "mjpeg"))
    player.next()
    player.wait(3.7 / 30)
    assert (player.next(), player.next()) == ((3, 3), (4, 4))


def test_a_file_that_decodes_too_slowly_does_not_fall_ever_further_behind(tmp_path, monkeypatch):
    player, decode = Player(encode(tmp_path / "a.mkv", GREYS, "ffv1")), Decoder._decode
    monkeypatch.setattr(Decoder, "_decode", lambda self, packet: player.wait(0.1) or decode(self, packet))
    times = [player.next()[1] / 30 for _ in range(12)]
    assert min(np.diff(times)) > 0 and max(np.diff(times)) < 1 and player.now - 50 - times[-1] < 1


def test_damage_is_told_once(tmp_path, caplog):
    blank(path := encode(tmp_path / "a.mov", GREYS, "mjpeg"), *packet_places(path)[4])
    player = Player(path)
    assert [player.next()[1] for _ in range(18)] == [k for k in range(20) if k % 10 != 4]
    assert player.replay.failed and caplog.text.count("is damaged") == 1


def test_pictures_are_replayed_too(tmp_path, source):
    for k in range(2):
        cv2.imwrite(str(tmp_path / f"{k}.png"), GREYS[k])
    replay = source(f"replay:{tmp_path}/%d.png", fps=100)
    frames = [replay.read(10) for _ in range(5)]
    assert replay.live and all(frame.grey[0, 0] == 20 + round(frame.t * 100) % 2 * 20 for frame in frames)
    (tmp_path / "bad0.png").touch()
    with pytest.raises(PupiledgeError, match="no frame of it"):
        source(f"replay:{tmp_path}/bad%d.png", fps=100).read(10)
