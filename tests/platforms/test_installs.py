"""Installs into fresh environments, used from outside the checkout."""

import json
import sys

import pytest

from support.processes import CHECKOUT, Environment, assert_faces, assert_same_eyes, run, trace_demo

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


def test_pictures_video_and_evaluate_with_older_libraries_from_pip(tmp_path, dist):
    older = "opencv-python-headless==4.6.*", "numpy<2", "av==12.*"
    environment = Environment(tmp_path, f"{dist['wheel']}[video]", *older, *FOR_EVALUATE)
    assert run(environment.python, "-c", WRITE_MEDIA, cwd=tmp_path).stdout.startswith("4.6.")

    def pupiledge(*arguments):
        return run(environment.command, *arguments, cwd=tmp_path).stdout

    assert_faces(pupiledge("locate", "still.png", "--annotate", "marked.png", "--labels", "labels.csv"), 1)
    assert_faces(pupiledge("locate", "marked.png"), 1)
    assert_faces(pupiledge("track", "clip.avi", "--annotate", "marked.mp4"), 10)
    assert len(pupiledge("track", "marked.mp4").splitlines()) == 10
    figures = json.loads(pupiledge("evaluate", "labels.csv", "--conditions", "--json", "--report", "report.html"))
    assert [scores["e<=0.025"] for scores in figures["own"].values()] == [100]
