import random
import re

import av
import pytest

from pupiledge import PupiledgeError
from support.running import pupiledge
from support.videos import blank, encode, packet_places, read_all, textures

KINDS = {
    "h264.mp4": ("libx264", {"movflags": "faststart"}),
    "fragments.mp4": ("libx264", {"movflags": "frag_keyframe+empty_moov"}),
    "hevc.mov": ("libx265", {"movflags": "faststart", "pixels": "yuv420p10le"}),
    "h264.mkv": ("libx264", {"cluster_time_limit": "400"}),
    "vp9.webm": ("libvpx-vp9", {"cluster_time_limit": "400"}),
    "recorder.webm": ("libvpx-vp9", {"live": "1", "cluster_time_limit": "400"}),
    "mjpeg.avi": ("mjpeg", {}),
    "h264.avi": ("libx264", {}),
    "h264.ts": ("libx264", {}),
}
EVERY_TIME = [k / 30 for k in range(90)]


def make(folder, name, **more):
    codec, options = KINDS[name]
    return encode(folder / name, textures(90), codec, **options, **more)


@pytest.fixture(params=KINDS)
def clip(request, tmp_path):
    return make(tmp_path, request.param)


@pytest.fixture
def play(source, caplog):
    def times_and_places(path, **spec):
        video = source(str(path), **spec)
        times = [frame.t for frame in read_all(video)]
        assert video.failed == bool(caplog.text)
        return times, [float(place) for place in re.findall(r"([\d.]+) s\b", caplog.text)]

    return times_and_places


def test_a_healthy_file_gives_every_frame_at_its_time(clip, play):
    assert play(clip) == (pytest.approx(EVERY_TIME, abs=1e-3), [])


@pytest.mark.parametrize("name", ["h264.mp4", "h264.mkv", "h264.ts", "mjpeg.avi"])
def test_a_varying_rate_and_longer_sound_are_no_loss(tmp_path, play, name):
    ticks = [*range(45), *range(45, 45 * 7, 6)]
    times, places = play(make(tmp_path, name, ticks=ticks, sound_s=13))
    assert (times, places) == (pytest.approx([tick / 30 for tick in ticks], abs=0.034 if "avi" in name else 1e-3), [])


def test_a_file_trimmed_between_key_frames_is_no_loss(tmp_path, play):
    with av.open(make(tmp_path, "h264.mp4")) as whole, av.open(tmp_path / "trimmed.mp4", "w") as trimmed:
        stream = trimmed.add_stream_from_template(whole.streams.video[0])
        for packet in list(whole.demux())[:-1]:
            shift = round(20 / 30 / packet.time_base)  # the muxer hides what comes before 0 with an edit list
            packet.pts, packet.dts, packet.stream = packet.pts - shift, packet.dts - shift, stream
            trimmed.mux(packet)
    assert play(tmp_path / "trimmed.mp4") == (pytest.approx(EVERY_TIME[:70], abs=1e-3), [])


def test_joined_recordings_share_one_clock(tmp_path, play):
    path = make(tmp_path, "h264.ts")
    path.write_bytes(path.read_bytes() * 2)
    assert play(path)[0] == pytest.approx([k / 30 for k in range(180)], abs=1e-3)


@pytest.mark.parametrize("frame", [3, 40, 85])
def test_damage_is_placed_and_costs_at_most_the_frames_up_to_the_next_key_frame(clip, play, frame):
    start, size = packet_places(clip)[frame]
    blank(clip, start, 188 if clip.suffix == ".ts" else size)
    times, places = play(clip)
    assert min(abs(place - frame / 30) for place in places) < 0.2
    assert all(abs(place - frame / 30) < 0.7 for place in places)
    assert len(times) >= (89 if clip.stem == "mjpeg" else 70)
    if frame < 60:
        assert times[-20:] == pytest.approx(EVERY_TIME[-20:], abs=1e-3)


def test_half_a_jpeg_is_not_passed_off_as_a_frame(tmp_path, play):
    path = make(tmp_path, "mjpeg.avi")
    start, size = packet_places(path)[30]
    blank(path, start + size // 2, size // 2)
    assert play(path, fps=30) == (pytest.approx(EVERY_TIME[:30] + EVERY_TIME[31:]), [1.0])


def test_broken_chunk_headers_do_not_shift_an_avis_clock(tmp_path, play):
    path = make(tmp_path, "mjpeg.avi")
    (start, _), _, (end, _) = packet_places(path)[30:33]
    blank(path, start - 8, end - start)
    assert play(path) == (pytest.approx(EVERY_TIME[:30] + EVERY_TIME[32:]), [1.0, 1.03])


@pytest.mark.parametrize("how", ["cut", "zeroed"])
def test_a_lost_end_is_placed(clip, play, how):
    end = packet_places(clip)[50][0] + 5
    clip.write_bytes(clip.read_bytes()[:end].ljust(clip.stat().st_size if how == "zeroed" else 0, b"\0"))
    times, places = play(clip)
    assert 48 <= len(times) <= 51 and min(abs(place - 50 / 30) for place in places) < 0.2


@pytest.mark.parametrize(("name", "header"), [("h264.mp4", 0), ("mjpeg.avi", 8), ("h264.mkv", 3)])
def test_a_cut_between_two_frames_is_told(tmp_path, play, caplog, name, header):
    path = make(tmp_path, name)
    path.write_bytes(path.read_bytes()[: packet_places(path)[80][0] - header])
    assert len(play(path)[0]) == 80 and f"{name} is cut short" in caplog.text


def test_a_broken_chain_of_fragments_is_told(tmp_path, play):
    path = make(tmp_path, "fragments.mp4")
    blank(path, path.read_bytes().rfind(b"moof") - 4, 16)
    times, places = play(path)
    assert (len(times), places) == (75, [2.47])


def test_a_lost_start_is_placed(tmp_path, play):
    path = make(tmp_path, "h264.ts")
    path.write_bytes(path.read_bytes()[packet_places(path)[5][0] :])
    times, places = play(path)
    assert len(times) == 75 and max(places) < 0.4


def test_an_mp4_that_lost_its_index_is_refused(tmp_path, source):
    path = encode(tmp_path / "clip.mp4", textures(30))
    path.write_bytes(path.read_bytes()[: packet_places(path)[20][0]])
    with pytest.raises(PupiledgeError, match=r"clip\.mp4 is cut short, and no frame"):
        source(str(path))


def test_any_damage_gives_rising_times_or_a_refusal(clip, source):
    rng, whole, played = random.Random(clip.name), clip.read_bytes(), 0
    for _ in range(15):
        content = bytearray(whole)
        at = int(len(whole) * rng.random() ** 3)  # mostly in the headers
        content[at : at + 30] = rng.randbytes(30)
        clip.write_bytes(content[: rng.choice([None, rng.randrange(len(whole))])])
        try:
            times = [frame.t for frame in read_all(source(str(clip)))]
        except PupiledgeError as error:
            assert clip.name in str(error)
        else:
            played += 1
            assert times == sorted(set(times)) and times[0] >= 0
    assert played


def test_a_loss_gives_status_1_and_one_line(tmp_path):
    path = make(tmp_path, "mjpeg.avi")
    blank(path, *packet_places(path)[30])
    result = pupiledge("track", path.name, cwd=tmp_path)
    assert (result.returncode, len(result.records)) == (1, 89)
    assert result.stderr == "mjpeg.avi is damaged at 1.00 s: frames are missing or spoilt there\n"
