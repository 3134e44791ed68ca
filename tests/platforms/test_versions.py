"""Videos, network cameras and batches, with the oldest supported libraries and with the newest of everything."""

import subprocess
from urllib.request import urlopen

import pytest

from support.network_cameras import MjpegServer, RtspServer
from support.processes import Environment, assert_faces, run
from support.running import until
from support.serving import WebClient, port_in
from support.videos import blank, decode, encode, packet_places, set_display_matrix


@pytest.fixture(scope="module", params=["oldest", "newest"])
def environment(request, tmp_path_factory, dist):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "newest":  # as a new user installs it: from the source, with whatever pip chooses
        return Environment(folder, f"{dist['archive']}[video,web]", python=request.getfixturevalue("newest_python"))
    python = request.getfixturevalue("debian_python")
    debian = Environment(folder, dist["wheel"], "opencv-python-headless==4.6.*", python=python, system_packages=True)
    series = {name.lower(): version.rsplit(".", 1)[0] for name, version in debian.versions().items()}
    assert (series["numpy"], series["av"], series["pillow"]) == ("1.24", "10.0", "9.4"), "as in Debian 12, on a Pi"
    assert series["wsproto"] == "1.2"
    return debian


@pytest.fixture
def pupiledge(environment, tmp_path):
    return lambda *arguments: run(environment.command, *arguments, cwd=tmp_path).stdout


def test_a_video_and_pictures(environment, pupiledge, tmp_path, scene):
    phone = encode(tmp_path / "phone.mp4", [scene.frame(k / 30).T for k in range(10)])
    set_display_matrix(phone, 0, 1, 1, 0)
    phone.write_bytes(phone.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandler"))
    assert_faces(
        pupiledge("track", phone, "--annotate", "marked.mp4", "--save-frames", "frames", "--save-count", 1), 10
    )
    assert len(decode(tmp_path / "marked.mp4")) == 10
    assert_faces(pupiledge("locate", "frames", "--annotate", "drawn"), 1)

    plain = encode(tmp_path / "plain.mp4", [scene.frame(k / 30) for k in range(10)])
    blank(plain, *packet_places(plain)[-1])
    damaged = subprocess.run([environment.command, "track", plain], capture_output=True, text=True)
    assert damaged.returncode == 1 and "is damaged at" in damaged.stderr
    assert_faces(damaged.stdout, 9)


@pytest.mark.parametrize("kind", [MjpegServer, RtspServer])
def test_a_network_camera(pupiledge, tmp_path, kind):
    server = kind(tmp_path)
    try:
        assert '"face":true' in pupiledge("track", server.url(), "--frames", 10).splitlines()[-1]
    finally:
        server.stop()


def test_a_batch(pupiledge, tmp_path, scene):
    frames = [scene.frame(k / 30) for k in range(10)]
    videos = encode(tmp_path / "a.mkv", frames), encode(tmp_path / "b.avi", frames, "mjpeg")
    pupiledge("track", *videos, "--jobs", 2, "--out", "{name}.jsonl")
    for name in "ab":
        assert_faces((tmp_path / f"{name}.jsonl").read_text(), 10)


def test_the_doctor_decodes_a_frame(environment):
    said = subprocess.run([environment.command, "doctor", "demo"], capture_output=True, text=True).stdout
    assert said.count("decodes a frame") == 2, said


def test_the_web_server_and_its_installed_files(environment, track):
    run = track("demo", "--out", "ws://127.0.0.1:0", program=[environment.command])
    client = WebClient(port := port_in(run.logged("listening on")), origin="http://localhost:8000")
    client.send({"mark": "größer"})
    until(lambda: client.next()["marks"] == ["größer"])
    for name in ("", "pupiledge.js", "pupiledge-jspsych.js"):
        assert b"Pupiledge" in urlopen(f"http://127.0.0.1:{port}/{name}").read()
    assert run.stop() == 0
