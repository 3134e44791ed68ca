"""The shipped model on rendered people whom it has not seen: their skins are drawn, not photographed."""

from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.errors import UsageError
from pupiledge_export.rendering.scene import Camera, Light
from support.heads import PEOPLE, looking, pupil_error
from support.running import pupiledge, write_video
from support.scenes import noisy

everyone = pytest.mark.parametrize("person", PEOPLE, ids=["light", "medium", "dark"])


@pytest.fixture(scope="module")
def see(renderer):
    tracker = Tracker()
    return lambda scene: tracker.locate(renderer.render(scene)[0])


@pytest.fixture
def film(renderer):
    """`film((scene, frames), ...)` gives the samples of a noisy stream at 30 fps."""

    def play(*shots):
        tracker, rng = Tracker(), np.random.default_rng(0)
        frames = [frame for scene, count in shots for frame in [renderer.render(scene)[0]] * count]
        return [tracker.update(noisy(frame, rng, 2), number / 30) for number, frame in enumerate(frames)]

    return play


def off(angles, truth):
    return np.linalg.norm(np.subtract(angles[:2], truth[:2]))


@everyone
def test_gaze_follows_the_eyes_in_both_axes(see, person):
    truth = np.array([(yaw, pitch) for yaw in (-20, 0, 20) for pitch in (-14, 0, 18)])
    misses = [see(looking(person, *gaze)).gaze[:2] for gaze in truth] - truth
    assert np.linalg.norm(misses.mean(axis=0)) < 7
    assert np.linalg.norm(misses - misses.mean(axis=0), axis=1).mean() < 4


@everyone
def test_gaze_follows_neither_the_brows_nor_the_head_nor_the_place_in_the_frame(see, person):
    changes = [
        {"expression": {"browInnerUp": 1, "browOuterUp": 1}},
        *({"head": turn} for turn in ((20, 0, 0), (-20, 0, 0), (0, 15, 0), (0, -15, 0), (0, 0, 20))),
        *({"position": (x, 0.05, 0.45)} for x in (-0.15, 0.15)),
    ]
    shifts = [off(see(replace(person, **change)).gaze, see(person).gaze) for change in changes]
    assert max(shifts) < 8 and np.mean(shifts) < 4.5


@everyone
def test_head_pose(see, person):
    turns = np.array([(0, 0, 0), (20, 0, 0), (-40, 0, 0), (0, 20, 0), (0, -20, 0), (10, 0, 25)])
    found = np.array([see(looking(person, *turn[:2] / 2, head=tuple(turn))).head[:3] for turn in turns])
    assert abs(found[0]).max() < 10
    errors = abs(found - found[0] - turns)[1:].max(axis=1)
    assert errors.mean() < 5 and errors.max() < 13, errors


@pytest.mark.parametrize(("fov", "focal"), [(62, 533), (90, 320)])
def test_the_heads_place_comes_from_the_field_of_view(renderer, fov, focal):
    picture, labels = renderer.render(replace(PEOPLE[0], position=(0.12, -0.06, 0.45), camera=Camera(focal=focal)))
    head = Tracker(fov=fov).locate(picture).head
    assert (head.bearing, head.elevation) == pytest.approx((14.9, 7.3), abs=0.7)
    assert head.distance == pytest.approx(labels.distance, rel=0.12)
    assert (head.x, head.y) == pytest.approx(labels.pupils.mean(axis=0), abs=3)


@pytest.mark.parametrize("fov", [0, 180, float("nan"), "62", None])
def test_an_impossible_field_of_view_is_refused(fov):
    with pytest.raises(UsageError, match="fov must be from 1 to 179"):
        Tracker(fov=fov)


@everyone
@pytest.mark.parametrize("closure", [(1, 0), (0, 1)])
def test_one_open_eye_gives_the_gaze(see, person, closure):
    both, one = (see(looking(person, 18, 5, closure=lids)) for lids in ((0, 0), closure))
    assert [one.right.state, one.left.state] == ["shut" if lid else "open" for lid in closure]
    assert one.gaze.valid and off(one.gaze, both.gaze) < 8


@everyone
@pytest.mark.parametrize(
    "change",
    [{"mask": True}, {"hand": (0, 11)}, {"camera": Camera((640, 360), 2150)}],
    ids=["mask", "hand", "close-up"],
)
def test_a_face_of_which_little_but_the_eyes_shows_is_tracked(renderer, film, person, change):
    scene = replace(person, **change)
    sample = film((scene, 4))[-1]
    assert pupil_error(sample, renderer.render(scene)[1]) < 0.05
    assert sample.left.valid and sample.right.valid


@everyone
def test_eyes_behind_dark_lenses_are_hidden(film, person):
    sample = film((replace(person, glasses="dark"), 4))[-1]
    assert [(eye.state, eye.valid) for eye in (sample.left, sample.right)] == [("hidden", False)] * 2
    assert not sample.gaze.valid


def of_the_lids(samples):
    return [event.kind for sample in samples for event in sample.events if event.kind not in ("fixation", "dwell")]


@pytest.mark.parametrize(
    ("changes", "frames", "kinds"),
    [
        ({"closure": (1, 1)}, 40, ["long_blink", "closure"]),
        ({"closure": (1, 0)}, 12, ["wink_right"]),
        ({"closure": (0, 1)}, 12, ["wink_left"]),
        ({"hand": (3.5, 0)}, 8, []),
        ({"hand": (0, 0)}, 8, []),
        ({"hand": (0, 0)}, 45, []),
    ],
    ids=str,
)
@everyone
def test_long_blinks_winks_and_a_covering_hand(film, person, changes, frames, kinds):
    assert of_the_lids(film((person, 20), (replace(person, **changes), frames), (person, 10))) == kinds


@everyone
def test_a_downward_look_is_open_and_no_blink(film, person):
    samples = film((person, 10), (looking(person, 0, 28), 8), (person, 5))
    assert all(s.left.state == s.right.state == "open" for s in samples) and not of_the_lids(samples)
    assert samples[17].gaze.valid and samples[17].gaze.pitch > samples[9].gaze.pitch + 20


@everyone
@pytest.mark.parametrize("pitch", [15, 25])
def test_nor_is_a_glance_down_that_is_as_quick_as_one(film, person, pitch):
    assert not of_the_lids(film((person, 30), (looking(person, 0, pitch), 5), (person, 5)))


@everyone
def test_a_blink_is_told_once_and_does_not_throw_the_gaze(film, person):
    lids = [(0, 15), (0.6, 1), (1, 3), (0.6, 1), (0, 6)]
    samples = film(*((looking(person, 15, -5, closure=(lid, lid)), count) for lid, count in lids))
    [blink] = [event for sample in samples for event in sample.events if event.kind != "fixation"]
    assert blink.kind == "blink" and 0.47 < blink.start < 0.53 and 0.09 < blink.duration < 0.18
    assert [(s.left.state, s.right.state, s.gaze.valid) for s in samples[16:19]] == [("shut", "shut", False)] * 3
    assert max(off(sample.gaze, samples[14].gaze) for sample in samples[15:]) < 2


def test_gaze_is_steady_at_rest_and_follows_a_glance_at_once(film):
    gazes = np.array([sample.gaze[:2] for sample in film((PEOPLE[0], 40), (looking(PEOPLE[0], 20, 0), 15))])
    assert np.diff(gazes[10:40], axis=0).std() < 0.15
    assert off(gazes[41], gazes[-1]) < 2 < 15 < off(gazes[41], gazes[39])


@everyone
def test_light_may_change_on_every_frame(film, person):
    lights = [Light(key=(-60, -20), exposure=1.5), Light(key=(60, -20), exposure=0.3)]
    samples = film(*((replace(person, light=light), 1) for light in lights * 6))
    assert all(sample.id == 1 and sample.gaze.valid for sample in samples) and not of_the_lids(samples)


def test_the_gap_goes_on_rising_in_a_stare(see):
    usual, stare = (see(looking(PEOPLE[0], 0, -10, expression={"eyeWide": wide})).left for wide in (0, 1))
    assert stare.gap > max(usual.gap + 0.04, 0.35) and stare.openness == 1


def test_track_gives_the_same_angles_from_a_turned_camera_and_negates_them_in_a_mirror(renderer, tmp_path):
    picture, _ = renderer.render(looking(PEOPLE[0], 20, 10, head=(15, 0, 10), position=(0.1, 0, 0.45)))
    [upright] = pupiledge("track", write_video(tmp_path / "upright.avi", [picture]), "--fov", 70).records
    turned = write_video(tmp_path / "turned.avi", [np.rot90(picture)])
    [mirrored] = pupiledge("track", turned, "--rotate", 90, "--mirror", "--fov", 70).records
    assert upright["gaze"]["yaw"] > 10 and upright["head"]["bearing"] == pytest.approx(14.5, abs=0.7)
    for part, negated in (("gaze", ["yaw"]), ("head", ["yaw", "roll", "bearing"])):
        expected = upright[part] | {name: -upright[part][name] for name in negated}
        assert mirrored[part] == pytest.approx(expected | ({"x": 639 - expected["x"]} if part == "head" else {}))
