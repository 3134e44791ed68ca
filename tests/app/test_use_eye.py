import signal

import pytest

from pupiledge import track as tracked
from support.heads import at_dot
from support.running import pi_camera, pupiledge, write_video

BLINK = (0.5, 1, 1, 1, 1, 0.5)


def test_an_eye_that_never_shuts_turns_blinks_into_winks_unless_the_other_is_chosen(renderer, tmp_path):
    pictures = {lids: renderer.render(at_dot(0.5, 0.3, closure=(0, lids)))[0] for lids in {0, *BLINK}}
    clip = write_video(tmp_path / "clip.avi", [pictures[lids] for lids in ((0,) * 25 + BLINK) * 2 + (0,) * 10])
    (config := tmp_path / "mine.toml").write_text('use-eye = "Left"')

    def blinks(*options):
        records = pupiledge("track", clip, *options).records
        return [event["kind"] for record in records for event in record["events"]].count("blink")

    assert (blinks("--config", config), blinks("--config", config, "--use-eye", "both")) == (2, 0)
    assert [event.kind for _, sample in tracked(clip, use_eye="left") for event in sample.events].count("blink") == 2


def test_a_reload_takes_up_the_other_eye(track, tmp_path):
    (config := tmp_path / "mine.toml").write_text("")
    run = track("picam", "--config", config, env=pi_camera())
    assert run.next_record(lambda record: record["face"])["id"] == 1
    config.write_text('use_eye = "right"')
    run.process.send_signal(signal.SIGHUP)
    assert run.next_record(lambda record: record["id"] == 2)["gaze"]  # a new tracker gives a new id


@pytest.mark.parametrize("command", ["track", "calibrate"])
def test_an_eye_that_nobody_has_is_refused(command):
    result = pupiledge(command, "demo", "--use-eye", "middle")
    assert result.returncode == 2 and "--use-eye: expected one of both, right, left" in result.stderr
