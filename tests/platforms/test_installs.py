"""Installs into fresh environments, used from outside the checkout."""

import json
import subprocess
import sys

import pytest

from support.processes import CHECKOUT, assert_same_eyes, run, trace_demo
from support.videos import blank, decode, encode, packet_places, set_display_matrix

FOR_EVALUATE = ("scipy", "tqdm", "matplotlib")  # the rest of the export extra would replace the old OpenCV
WRITE_MEDIA = """
import cv2
from pupiledge.sources.demo import DemoScene
scene = DemoScene()
cv2.imwrite("still.png", scene.frame(0))
video = cv2.VideoWriter("clip.avi", cv2.VideoWriter_fourcc(*"MJPG"), 30, (640, 480))
for frame in range(10):
    video.write(cv2.cvtColor(scene.frame(frame / 30), cv2.COLOR_GRAY2BGR))
video.release()
print(cv2.__version__)
"""


class Environment:
    def __init__(self, folder, *requirements):
        run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
        self.python, self.command = folder / "venv/bin/python", folder / "venv/bin/pupiledge"
        self.pip("install", *requirements)

    def pip(self, *arguments, **variables):
        return run(sys.executable, "-m", "pip", "--python", self.python, *arguments, **variables).stdout

    def versions(self):
        return {entry["name"]: entry["version"] for entry in json.loads(self.pip("list", "--format=json"))}


def assert_faces(records, count):
    assert [json.loads(line)["face"] for line in records.splitlines()] == [True] * count


@pytest.mark.parametrize("numpy", ["numpy==1.24.2", "numpy>=2"])
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_the_demo_runs_on_numpy_alone(tmp_path, dist, reference, way, numpy):
    if numpy == "numpy==1.24.2" and sys.version_info >= (3, 12):
        pytest.skip("NumPy 1.24.2 needs Python 3.11")
    environment = Environment(tmp_path, numpy)
    before = environment.versions()
    environment.pip("install", dist["wheel"] if way == "wheel" else f"git+{CHECKOUT.as_uri()}")
    after = environment.versions()
    assert after.keys() == {"numpy", "pupiledge", "pyserial"}
    assert after["numpy"] == before["numpy"]

    done = run(environment.command, "track", "demo", "--frames", 5)
    assert_faces(done.stdout, 5)
    assert "not built" not in done.stderr
    if way == "wheel":  # git installs the last commit, which may differ from the working tree
        trace = trace_demo(environment.python)
        assert trace["kernel"] == reference["kernel"] != "numpy"
        assert_same_eyes(trace, reference)


def test_with_no_compiler_it_runs_on_numpy_and_says_so(tmp_path, dist):
    environment = Environment(tmp_path, "numpy")
    environment.pip("install", "--no-cache-dir", dist["archive"], CC=tmp_path / "no-compiler")
    track = run(environment.command, "track", "demo", "--frames", 2)
    assert_faces(track.stdout, 2)
    info = run(environment.command, "info")
    for said in (track.stderr, info.stdout + info.stderr):
        assert "not built" in said and "numpy" in said.lower()


@pytest.mark.parametrize(
    ("version", "requirements"),
    [
        ("4.6.", ["opencv-python-headless==4.6.*", "numpy<2", "av==12.*"]),
        ("5.", ["opencv-python-headless==5.*"]),
    ],
    ids=["old", "new"],
)
def test_pictures_and_video_with_old_and_new_libraries(tmp_path, dist, version, requirements):
    environment = Environment(tmp_path, f"{dist['wheel']}[video]", *requirements, *FOR_EVALUATE)
    assert run(environment.python, "-c", WRITE_MEDIA, cwd=tmp_path).stdout.startswith(version)

    def pupiledge(*arguments):
        return run(environment.command, *arguments, cwd=tmp_path).stdout

    assert_faces(pupiledge("locate", "still.png", "--annotate", "marked.png", "--labels", "labels.csv"), 1)
    assert_faces(pupiledge("locate", "marked.png"), 1)
    assert_faces(pupiledge("track", "clip.avi", "--annotate", "marked.mp4"), 10)
    assert len(pupiledge("track", "marked.mp4").splitlines()) == 10
    figures = json.loads(pupiledge("evaluate", "labels.csv", "--conditions", "--json", "--report", "report.html"))
    assert figures["own"]["shipped"]["e<=0.025"] == 100


def test_video_with_debians_own_pyav_and_pillow(tmp_path, dist, scene, tool):
    """The service on a Pi uses these: PyAV 10 and Pillow 9.4 in Debian 12."""
    run(tool("dpkg"), "--status", "python3-av", "python3-pil", "python3-numpy")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", dist["wheel"])

    def track(*arguments):
        command = ["/usr/bin/python3", "-m", "pupiledge", "track", *arguments]
        return subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": "site"}, capture_output=True, text=True)

    phone = encode(tmp_path / "phone.mp4", [scene.frame(k / 30).T for k in range(10)])
    set_display_matrix(phone, 0, 1, 1, 0)
    done = track(phone, "--annotate", "marked.mp4", "--save-frames", "frames")
    assert (done.returncode, len(decode(tmp_path / "marked.mp4"))) == (0, 10)
    assert_faces(done.stdout, 10)
    blank(phone, *packet_places(phone)[-1])
    damaged = track(phone)
    assert damaged.returncode == 1 and "is damaged at" in damaged.stderr
    assert_faces(damaged.stdout, 9)
