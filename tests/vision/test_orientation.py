import csv
import os
import select
import tty

import numpy as np
import pytest

from pupiledge.records import binary, json_lines, osc
from pupiledge.vision.orientation import Orientation
from support.running import pupiledge, pupils, until, write_video
from support.wire import read_lines

SHIFT = 5


def with_left_pupil_moved(scene):
    """Only the iris of the subject's left eye moves, towards the picture's right."""
    frame = scene.frame(0).copy()
    x, y = map(round, scene.pupils(0)[1])
    frame[y - 5 : y + 8, x - 11 + SHIFT : x + 9 + SHIFT] = scene.frame(0)[y - 5 : y + 8, x - 11 : x + 9]
    return frame


@pytest.mark.parametrize("mirror", [False, True])
def test_moving_the_left_pupil_moves_left_in_every_format(tmp_path, scene, inbox, mirror):
    clip = write_video(tmp_path / "clip.avi", [scene.frame(0)] * 4 + [with_left_pupil_moved(scene)] * 4)
    far, near = os.openpty()
    tty.setraw(near)
    sockets = {json_lines: inbox(), binary: inbox(), osc: inbox()}
    destinations = [
        "-",
        tmp_path / "out.csv",
        f"serial:{os.ttyname(near)}",
        f"udp://{sockets[json_lines].place}",
        f"udp://{sockets[binary].place}?format=binary",
        f"osc://{sockets[osc].place}",
    ]
    options = [f"--out={destination}" for destination in destinations]
    result = pupiledge("track", clip, "--no-smoothing", "--mirror" if mirror else "--no-mirror", *options)

    # Each track is a row per record of left x, left u, right x, right u.
    fields = [(side, name) for side in ("left", "right") for name in "xu"]
    tracks = [[[record[side][name] for side, name in fields] for record in result.records]]
    with (tmp_path / "out.csv").open() as file:
        tracks.append([[float(row[f"{side}_{name}"]) for side, name in fields] for row in csv.DictReader(file)])
    serial = b""
    while select.select([far], [], [], 0.2)[0]:
        serial += os.read(far, 4096)
    os.close(far)
    os.close(near)
    tracks.append([[line[side][name] for side, name in fields] for line in read_lines(serial)])
    decoded = []
    for wire, receiver in sockets.items():
        until(lambda receiver=receiver: len(receiver.received) == 8)
        decoded.append([wire.decode(datagram).sample for datagram in receiver.received])
    tracks += [[[getattr(getattr(s, side), name) for side, name in fields] for s in samples] for samples in decoded]

    towards_right = -1 if mirror else 1
    for track in map(np.array, tracks):
        left_x, left_u, right_x, right_u = (track[-1] - track[2]) * towards_right
        assert left_x > SHIFT / 2 and left_u > 0.04
        assert abs(right_x) < 1 and abs(right_u) < 0.03
        assert (track[2, 0] - track[2, 2]) * towards_right > 60
    expected = [(639 - x if mirror else x, y) for x, y in scene.pupils(0)]
    assert np.abs(pupils(result.records[2]) - expected).max() < 4


@pytest.mark.parametrize(("rotate", "mirrored"), [(90, False), (180, False), (270, True)])
def test_a_turned_or_mirrored_source_gives_the_upright_records(tmp_path, scene, rotate, mirrored):
    frames = [scene.frame(k / 30) for k in range(3)]
    filmed = [np.rot90(frame[:, ::-1] if mirrored else frame, rotate // 90) for frame in frames]
    options = ["--rotate", rotate, *["--mirrored-source"] * mirrored]
    turned = pupiledge("track", write_video(tmp_path / "turned.avi", filmed), *options).records
    assert turned == pupiledge("track", write_video(tmp_path / "upright.avi", frames)).records
    assert turned[-1]["face"]


def test_rotation_is_clockwise():
    assert Orientation(rotate=90).upright(np.array([[1, 2], [3, 4]])).tolist() == [[3, 1], [4, 2]]


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4)])
@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
def test_every_orientation_is_a_view_of_what_numpy_gives(rotate, mirrored, shape):
    picture = np.arange(np.prod(shape)).reshape(shape)
    turned, upright = np.rot90(picture, -rotate // 90), Orientation(rotate, mirrored).upright(picture)
    assert np.array_equal(upright, np.fliplr(turned) if mirrored else turned) and np.shares_memory(upright, picture)
