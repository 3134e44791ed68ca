import random

import pytest

from pupiledge.sources.network import jpeg_stream
from pupiledge.sources.network.jpeg_stream import JpegSplitter
from support.network_cameras import jpeg_of_now

JPEG = jpeg_of_now()
THUMBNAIL = b"\n\xff\xd8\xff\xda\x00\x02\xff\xd9"
WITH_THUMBNAIL = JPEG[:2] + b"\xff\xe1" + (len(THUMBNAIL) + 2).to_bytes(2) + THUMBNAIL + JPEG[2:]
HEADERS = [b"\r\n--b\r\nContent-Length: 7\r\n\r\n", b"--b\nContent-type: image/jpeg\n\n", b"\0\0\r\nb\r\n\r\n"]


@pytest.mark.parametrize("seed", range(20))
def test_pictures_come_out_whole_however_the_stream_is_framed_and_cut(seed):
    rng = random.Random(seed)
    sent = rng.choices([JPEG, WITH_THUMBNAIL, JPEG[:3000]], k=6)
    stream = b"".join(rng.choice(HEADERS) + picture for picture in sent)
    splitter, found, at = JpegSplitter(), [], 0
    while at < len(stream):
        step = rng.choice([1, 1, 2, 3, 50, 700, 40000][: 3 + seed % 5])
        found += splitter.feed(stream[at : at + step])
        at += step
    assert found == [picture for picture in sent if len(picture) > 3000]


def test_pictures_may_follow_each_other_with_nothing_between():
    assert JpegSplitter().feed(JPEG + WITH_THUMBNAIL + JPEG) == [JPEG, WITH_THUMBNAIL, JPEG]


def test_an_endless_picture_is_not_kept(monkeypatch):
    monkeypatch.setattr(jpeg_stream, "MAX_PICTURE_BYTES", 100_000)
    splitter = JpegSplitter()
    assert not splitter.feed(HEADERS[0] + JPEG[:-2]) + splitter.feed(bytes(100_000)) + splitter.feed(JPEG[-2:])
    assert splitter.feed(HEADERS[0] + JPEG) == [JPEG]
