import sys

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image

from pupiledge import PupiledgeError
from pupiledge.system import pictures
from pupiledge.system.pictures import SUFFIXES, read_grey

UPRIGHT = np.kron(np.arange(6, dtype=np.uint8).reshape(2, 3) * 50, np.ones((32, 32), np.uint8))
pillow_heif.register_heif_opener()


@pytest.mark.parametrize("suffix", sorted(SUFFIXES))
def test_every_suffix_is_read_and_refused_when_cut(tmp_path, suffix):
    path = tmp_path / f"picture{suffix}"
    Image.fromarray(UPRIGHT).convert("RGB").save(path)
    assert np.abs(read_grey(path).astype(int) - UPRIGHT).mean() < 2
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(PupiledgeError, match=rf"picture\{suffix}: .*damaged"):
        read_grey(path)


@pytest.mark.parametrize("suffix", [".jpg", ".heic", ".avif"])
def test_a_phones_photograph_is_turned_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(UPRIGHT)).save(tmp_path / f"photo{suffix}", exif=exif.tobytes())
    assert np.abs(read_grey(tmp_path / f"photo{suffix}").astype(int) - UPRIGHT).mean() < 2


def test_a_missing_heic_decoder_is_named(tmp_path, monkeypatch):
    Image.fromarray(UPRIGHT).save(tmp_path / "photo.heic")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(PupiledgeError, match=r"photo\.heic: .*pip install .pillow-heif"):
        read_grey(tmp_path / "photo.heic")


def test_deep_and_transparent_pictures_become_grey_bytes(tmp_path):
    cv2.imwrite(str(tmp_path / "deep.png"), np.full((3, 5, 4), 0x8080, np.uint16))
    grey = read_grey(tmp_path / "deep.png")
    assert grey.dtype == np.uint8 and grey.shape == (3, 5) and abs(int(grey[0, 0]) - 128) <= 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"<html>", "not a picture"),
        (b"P5 9000 1 255\n" + bytes(9000), "larger than the limit of 8192x8192"),
        (b"P5 60000 60000 255\n", "larger than the limit of 8192x8192"),
        (bytes(20_000), "larger than the limit of"),
    ],
    ids=["empty", "foreign", "wide", "huge", "heavy"],
)
def test_an_unusable_picture_is_named_with_its_cause(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(pictures, "MAX_FILE_BYTES", 10_000)
    (tmp_path / "bad.pgm").write_bytes(content)
    with pytest.raises(PupiledgeError, match=rf"bad\.pgm: .*{cause}"):
        read_grey(tmp_path / "bad.pgm")


@pytest.mark.parametrize("progressive", [0, 1])
def test_a_jpeg_cut_short_is_refused_even_if_opencv_decodes_it(tmp_path, scene, monkeypatch, progressive):
    picture = cv2.imencode(".jpg", scene.frame(0), [cv2.IMWRITE_JPEG_PROGRESSIVE, progressive])[1].tobytes()
    thumbnail = cv2.imencode(".jpg", scene.frame(0)[:8, :8])[1].tobytes()
    whole = picture[:2] + b"\xff\xe1" + (len(thumbnail) + 2).to_bytes(2) + thumbnail + picture[2:]
    path = tmp_path / "photo.jpg"
    path.write_bytes(whole + b"a phone's video clip \xff\xda")
    assert read_grey(path).shape == (480, 640)
    monkeypatch.setattr(cv2, "imdecode", lambda *_: scene.frame(0))  # as lenient as 4.6
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(PupiledgeError, match=r"photo\.jpg: .*cut short"):
        read_grey(path)
