import sys

import numpy as np
import pytest

from pupiledge.sources.video.containers import mp4_matrix
from support.videos import brightness, encode, read_all, set_display_matrix, textures

RAMP = np.tile(np.linspace(0, 255, 322).round().astype(np.uint8), (50, 1))
UPRIGHT = np.kron(np.arange(6, dtype=np.uint8).reshape(2, 3) * 50, np.ones((16, 16), np.uint8))


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "full_range"),
    [
        ("limited.mkv", "ffv1", "yuv420p", False),
        ("full.mkv", "ffv1", "yuv420p", True),
        ("deep.mkv", "ffv1", "yuv420p10le", False),
        ("deep_full.mkv", "ffv1", "yuv420p10le", True),
        ("grey.mkv", "ffv1", "gray", False),
        ("packed.avi", "rawvideo", "yuyv422", False),
        ("rgb.mov", "png", "rgb24", False),
        ("jpeg.avi", "mjpeg", "yuvj422p", False),
    ],
)
def test_every_pixel_format_keeps_its_levels_at_an_odd_size(tmp_path, source, name, codec, pixels, full_range):
    ramp = RAMP[:49, : 322 if pixels == "yuyv422" else 321]
    path = encode(tmp_path / name, [ramp], codec, pixels=pixels, full_range=full_range)
    frame = source(str(path)).read(0)
    assert frame.grey.dtype == np.uint8 and frame.studio_levels == (name == "limited.mkv")
    assert np.abs(brightness(frame) - ramp).max() <= (3 if codec == "mjpeg" else 1)


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((1, 0, 0, 1), UPRIGHT),
        ((0, 1, -1, 0), np.rot90(UPRIGHT)),  # a phone held upright
        ((-1, 0, 0, -1), np.rot90(UPRIGHT, 2)),
        ((0, -1, 1, 0), np.rot90(UPRIGHT, 3)),
        ((-1, 0, 0, 1), np.fliplr(UPRIGHT)),
        ((1, 0, 0, -1), np.flipud(UPRIGHT)),
        ((0, 1, 1, 0), UPRIGHT.T),
        ((0, -1, -1, 0), np.rot90(UPRIGHT, 2).T),
    ],
)
def test_every_display_matrix_is_obeyed(tmp_path, source, matrix, stored):
    path = encode(tmp_path / "phone.mp4", [stored] * 2)
    set_display_matrix(path, *matrix)
    errors = [np.abs(brightness(frame) - UPRIGHT).mean() for frame in read_all(source(str(path)))]
    assert len(errors) == 2 and max(errors) < 3
    assert mp4_matrix(str(path), 1) == tuple(entry << 16 for entry in matrix)


@pytest.mark.parametrize(("suffix", "codec"), [("h264", "libx264"), ("mjpeg", "mjpeg")])
def test_after_a_change_of_size_frames_keep_the_first_size_and_their_shape(tmp_path, source, suffix, codec):
    parts = [UPRIGHT, UPRIGHT.repeat(2, 0).repeat(2, 1), UPRIGHT[:, :32]]
    streams = [encode(tmp_path / f"part.{suffix}", [part], codec).read_bytes() for part in parts]
    (tmp_path / f"all.{suffix}").write_bytes(b"".join(streams))
    greys = np.array([brightness(frame) for frame in read_all(source(str(tmp_path / f"all.{suffix}"), fps=30))])
    assert (
        np.abs(greys.clip(0, 255) - [UPRIGHT, UPRIGHT, np.pad(parts[2], ((0, 0), (8, 8)))]).mean(axis=(1, 2)).max() < 3
    )


def test_motion_jpeg_is_the_same_with_either_decoder(tmp_path, source, monkeypatch):
    simplejpeg, calls = pytest.importorskip("simplejpeg"), []
    path = encode(tmp_path / "clip.avi", textures(5, (49, 67)), "mjpeg")
    decode_jpeg = simplejpeg.decode_jpeg
    monkeypatch.setattr(simplejpeg, "decode_jpeg", lambda *a, **k: calls.append(decode_jpeg(*a, **k)) or calls[-1])
    quick = read_all(source(str(path)))
    monkeypatch.setitem(sys.modules, "simplejpeg", None)
    for one, other in zip(quick, read_all(source(str(path))), strict=True):
        assert one.t == other.t and np.abs(one.grey.astype(int) - other.grey).max() <= 1
    assert len(calls) == 4
