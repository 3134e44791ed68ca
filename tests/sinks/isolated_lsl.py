"""Run by test_lsl.py in a network namespace with only loopback: the guide's commands reach pylsl's own inlets."""

import contextlib
import os
import signal
import tempfile
import time
from pathlib import Path

import numpy as np
import pylsl

from pupiledge.records.record import Record
from pupiledge.records.sample import Event
from pupiledge.sinks import Outputs, parse_destination
from pupiledge.sources.demo import DemoScene
from sinks.clock import Clock
from support import CHECKOUT, guides, wire
from support.running import Running, write_video

assert len(Path("/proc/net/route").read_text().splitlines()) <= 1, "this is not an empty namespace"
assert "ResolveScope = machine" in Path(os.environ["LSLAPICFG"]).read_text()
DOCTOR, CAMERA, VIDEO = guides.commands("lsl.md")


def inlet(name):
    (found,) = pylsl.resolve_byprop("name", name, timeout=wire.PATIENCE_S)
    opened = pylsl.StreamInlet(found)
    info = opened.info(wire.PATIENCE_S)
    opened.open_stream(wire.PATIENCE_S)
    return opened, info


def pull(opened, count):
    pairs = [opened.pull_sample(wire.PATIENCE_S) for _ in range(count)]
    assert all(values for values, _ in pairs)
    return [values for values, _ in pairs], np.array([stamp for _, stamp in pairs])


def columns(stream, count):
    rows, stamps = pull(stream[0], count)
    return dict(zip(stream[1].get_channel_labels(), np.array(rows).T, strict=True)), stamps


def a_camera_with_two_faces():
    with Outputs(["lsl:two faces"], fps=30, live=True) as outputs:
        numbers, (markers, markers_info) = inlet("two faces"), inlet("two faces-events")
        info, t = numbers[1], time.monotonic() - 0.05
        assert (info.type(), info.nominal_srate(), markers_info.type()) == ("Gaze", 30, "Markers")
        assert markers_info.nominal_srate() == 0
        assert info.desc().child("synchronization").child_value("can_drop_samples") == "true"
        at = info.get_channel_labels().index("right_x")
        assert (info.get_channel_types()[at], info.get_channel_units()[at]) == ("PupilX", "pixels")
        assert info.as_xml().count("<eye>right</eye>") == 9
        other = wire.record().sample._replace(id=3, events=(Event("dwell", t - 1, 1.0),))
        user = other._replace(id=1, events=(Event("blink", t - 0.25, 0.25),), others=(other,))
        outputs.send(Record(7, t, user, marks=("=é 1",)))
    got, stamps = columns(numbers, 2)  # sent just before closing
    assert [list(got[label]) for label in ("seq", "id", "user")] == [[7, 7], [1, 3], [1, 0]]
    assert got["events_blink"][0] == 0.25 and np.isnan([got["events_blink"][1], *got["screen_x"]]).all()
    assert abs(stamps - t).max() < 1e-3
    kinds, stamps = pull(markers, 3)
    assert kinds == [["blink"], ["=é 1"], ["dwell/3"]] and abs(stamps - (t - 0.25, t, t - 1)).max() < 1e-3
    assert not pylsl.resolve_byprop("name", "two faces", timeout=0.2), "closing ends the stream"


def the_demo_with_a_version_1_bundle():
    running = Running(*CAMERA[1:], "demo", "--model", CHECKOUT / "tests/released/37460e1/model.npz")
    try:
        got, stamps = columns(inlet("eyes"), 5)
        assert abs(pylsl.local_clock() - stamps[-1]) < 1 and np.ptp(stamps - got["t"]) < 1e-6
        assert np.isnan(got["gaze_yaw"]).all() and got["face"].all()
        assert running.stop(signal.SIGINT) == 0
    finally:
        running.kill()
    assert sum("gaze and head are NaN" in line for line in running.log) == 1


def the_study_guide():
    [words] = [words for words in guides.commands("study.md") if "lsl:eyes" in words]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        running = Running(*words[1:], "demo")
        try:
            got, _ = columns(inlet("eyes"), 5)
            assert running.stop(signal.SIGINT) == 0
        finally:
            running.kill()
        recorded = wire.read_csv(Path("p01.csv").read_bytes())[int(got["seq"][0])]
    assert abs(recorded["gaze"]["yaw"] - got["gaze_yaw"][0]) < 0.01


def a_video_waits_for_its_receiver():
    scene = DemoScene((320, 240))
    video = write_video(Path(os.environ["LSLAPICFG"]).with_name("a.avi"), [scene.frame(n / 30) for n in range(20)])
    began, running = pylsl.local_clock(), Running(video, *VIDEO[2:], "--out", "-")
    try:
        running.logged("waiting up to 60 s")
        got, stamps = columns(inlet("eyes"), 20)
        assert running.process.wait(wire.PATIENCE_S) == 0
    finally:
        running.kill()
    assert began < stamps[0] < pylsl.local_clock() and np.ptp(stamps - got["t"]) < 1e-6
    for part, name in (("left", "x"), ("gaze", "yaw"), ("head", "distance")):
        assert abs(got[f"{part}_{name}"] - [record[part][name] for record in running.records]).max() < 0.01


def a_video_is_paced_for_a_receiver_and_goes_on_without_one():
    clock = Clock()
    with Outputs(["lsl:nobody"], fps=30, live=False, clock=clock) as outputs:
        for seq in range(1000):
            outputs.send(wire.record(seq))
        assert 15 <= clock.slept < 15.1
        late = inlet("nobody")
        for seq in range(1000, 3000):
            outputs.send(wire.record(seq))
        assert 16 <= clock.slept < 16.1
        assert list(columns(late, 2000)[0]["seq"]) == list(range(1000, 3000))


def the_doctor():
    assert str(next(parse_destination(DOCTOR[-1]).check(30))).startswith("ok      lsl:eyes: pylsl has loaded liblsl 1.")


a_camera_with_two_faces()
the_demo_with_a_version_1_bundle()
the_study_guide()
a_video_waits_for_its_receiver()
a_video_is_paced_for_a_receiver_and_goes_on_without_one()
the_doctor()
