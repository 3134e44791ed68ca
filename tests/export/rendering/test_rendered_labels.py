"""The labels, held against the pictures themselves wherever a picture can show them."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from pupiledge.errors import UsageError
from pupiledge_export.rendering.eyeball import Eyeball
from pupiledge_export.rendering.folder import VERSION
from pupiledge_export.rendering.geometry import rotation, target_at
from pupiledge_export.rendering.labels import HIDDEN, OPEN, SHUT
from pupiledge_export.rendering.renderer import Renderer
from pupiledge_export.rendering.scene import Camera, Light, Person, Scene
from pupiledge_export.rendering.variety import random_scene

PLAIN = Scene(Person(2, skin_tone=0.2), camera=Camera((256, 256), 720))
# With the lamps off, a bright pupil is all that shows of the head. The lamp behind it leaves no glint.
GLOWING = replace(
    PLAIN,
    camera=Camera((400, 300), 2000),
    light=Light(key=(180, 0), strengths=(1, 0, 0), exposure=1e-4, infrared="bright"),
    expression={"eyeWide": 1},
)


def looking(scene, yaw, pitch, **changes):
    return replace(scene, target=target_at(scene.position, yaw, pitch, 2), **changes)


def glow_centres(picture):
    _, _, stats, centres = cv2.connectedComponentsWithStats((picture > 100).astype(np.uint8))
    assert len(centres) == 3, stats
    return centres[1:][np.argsort(centres[1:, 0])]


@pytest.mark.parametrize(
    ("head", "gaze"),
    [((0, 0, 0), (0, 0)), ((10, 0, 0), (35, 0)), ((-25, 5, 15), (-30, 10)), ((0, -20, 0), (5, -28))],
)
def test_pupil_labels_are_where_the_pupils_show_through_the_cornea(renderer, head, gaze):
    picture, labels = renderer.render(looking(GLOWING, *gaze, head=head))
    assert np.abs(glow_centres(picture) - labels.pupils).max() < 0.35  # of 210 px between the eyes


def test_gaze_is_positive_to_the_right_and_down(renderer):
    ahead = glow_centres(renderer.render(looking(GLOWING, 0, 0))[0])
    for gaze in ((20, 0), (0, 12)):
        picture, labels = renderer.render(looking(GLOWING, *gaze))
        pupil_swing = 1.05 * np.sin(np.radians(gaze)) * 2000 / 60
        assert np.abs(glow_centres(picture) - ahead - pupil_swing).max() < 1.5
        assert labels.gaze == pytest.approx(gaze, abs=1e-3)


def test_head_angles_are_positive_to_the_right_down_and_clockwise(renderer):
    noses = {
        head: renderer.render(replace(PLAIN, head=head))[1].points[30] for head in ((0, 0, 0), (20, 0, 0), (0, 20, 0))
    }
    assert noses[20, 0, 0][0] > noses[0, 0, 0][0] + 8
    assert noses[0, 20, 0][1] > noses[0, 0, 0][1] + 5
    slopes = []
    for roll in (0, 15):
        across, down = np.diff(glow_centres(renderer.render(replace(GLOWING, head=(0, 0, roll)))[0]), axis=0)[0]
        slopes.append(np.degrees(np.arctan2(down, across)))
    assert slopes == pytest.approx([0, 15], abs=1.5)


def test_looking_into_the_lens_is_zero_gaze_anywhere_in_the_frame(renderer):
    _, labels = renderer.render(replace(PLAIN, position=(0.2, -0.1, 0.6), camera=Camera((320, 240), 300)))
    assert np.abs([labels.gaze, *labels.eye_gaze]).max() < 1e-3
    assert labels.pupils.mean(axis=0) == pytest.approx((159.5 + 100, 119.5 - 50), abs=0.5)


def test_the_eyes_are_parallel_on_a_far_target(renderer):
    _, labels = renderer.render(replace(PLAIN, target=(0, 0, -100)))
    assert labels.eye_gaze[:, 0] == pytest.approx((-3, 3), abs=0.5)  # each from its own line to the lens


@pytest.mark.parametrize("seed", range(4))
def test_the_eyeball_shows_between_the_lid_points_and_never_when_shut(renderer, seed, monkeypatch):
    scene = replace(PLAIN, person=Person(seed), camera=Camera((300, 120), 1500), closure=(0.2, 0.2))
    picture, labels = renderer.render(scene)
    with monkeypatch.context() as patch:  # turn the irises out of sight, and leave the lids as they are
        patch.setattr(Eyeball, "turned_to", lambda *_: rotation(180, 0))
        irises = cv2.absdiff(picture, renderer.render(scene)[0]) > 10
    for eye, half in zip(labels.points[36:48].reshape(2, 6, 2), np.hsplit(irises, 2), strict=True):
        rows = np.flatnonzero(half.any(axis=1))
        assert rows[[0, -1]] == pytest.approx([eye[1:3, 1].mean(), eye[4:6, 1].mean()], abs=2.5)  # 1 mm

    picture, labels = renderer.render(replace(GLOWING, person=Person(seed), closure=(1, 1), expression={}))
    for x, y in labels.pupils.astype(int):  # neither the pupil nor, through a slit, the background
        assert picture[y - 30 : y + 30, x - 40 : x + 40].max() < 4
    assert labels.gap.tolist() == [0, 0]
    assert labels.state.tolist() == [SHUT, SHUT]


def test_a_wink_shuts_the_eye_that_is_labelled(renderer):
    picture, labels = renderer.render(replace(GLOWING, closure=(1, 0)))
    assert labels.state.tolist() == [SHUT, OPEN]
    assert picture[:, :200].max() < 100 < picture[:, 200:].max()
    assert labels.points[36:42, 0].max() < 200


def test_lids_follow_the_gaze_and_a_downward_look_is_open(renderer):
    up, ahead, down = (renderer.render(looking(PLAIN, 0, pitch))[1] for pitch in (-20, 0, 35))
    assert (up.gap > ahead.gap).all()
    assert (down.gap < 0.7 * ahead.gap).all()
    assert down.state.tolist() == [OPEN, OPEN]


@pytest.mark.parametrize(
    ("changes", "states", "tag"),
    [
        ({"glasses": "clear"}, [OPEN, OPEN], "glasses"),
        ({"glasses": "dark"}, [HIDDEN, HIDDEN], "dark_lenses"),
        ({"mask": True}, [OPEN, OPEN], "mask"),
        ({"hand": (5, 1)}, [OPEN, HIDDEN], "hand"),
        ({"hand": (0, 13)}, [OPEN, OPEN], "hand"),
        ({"camera": Camera((256, 256), 720, (-120, 0))}, [HIDDEN, OPEN], "close_up"),
    ],
)
def test_an_eye_is_hidden_by_what_covers_it(renderer, changes, states, tag):
    picture, labels = renderer.render(replace(PLAIN, **changes))
    assert labels.state.tolist() == states
    assert labels.tagged(tag)
    assert (cv2.absdiff(picture, renderer.render(PLAIN)[0]) > 20).sum() > 200


def test_the_nose_hides_the_far_eye(renderer):
    assert renderer.render(looking(PLAIN, 50, 0, head=(75, 0, 0)))[1].state.tolist() == [OPEN, HIDDEN]


def test_skin_tone_shows(renderer):
    cheeks = [renderer.render(replace(PLAIN, person=Person(2, tone)))[0][150:160, 85:100].mean() for tone in (0, 1)]
    assert cheeks[0] > 1.3 * cheeks[1]


def test_a_picture_does_not_depend_on_those_before_it(renderer):
    scenes = [random_scene(5, index) for index in (0, 1, 9, 17)]
    forwards = [renderer.render(scene)[0] for scene in scenes]
    other = Renderer()
    assert np.array_equal(forwards[::-1], [other.render(scene)[0] for scene in scenes[::-1]])
    assert np.array_equal(renderer.render(scenes[0])[0], forwards[0])


def test_the_version_rises_when_the_renders_change(renderer):
    """Folders are caches. If this fails after a deliberate change, raise VERSION and record the new figures."""
    pictures, labels = zip(*(renderer.render(random_scene(0, index)) for index in range(0, 48, 8)), strict=True)
    assert VERSION == 2
    assert np.mean(pictures, axis=(1, 2)) == pytest.approx([123.4, 73.12, 112.77, 130.74, 115.04, 77.02], abs=0.3)
    assert [one.points.std() for one in labels] == pytest.approx(
        [46.451, 42.786, 51.683, 46.423, 47.056, 39.334], abs=0.01
    )


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"expression": {"grin": 1}}, "no expression 'grin'"),
        ({"position": (0, 0, -1)}, "in front of the camera"),
        ({"camera": Camera((9000, 10))}, "from 1 to 4096"),
    ],
)
def test_an_impossible_scene_is_refused(renderer, changes, cause):
    with pytest.raises(UsageError, match=cause):
        renderer.render(replace(PLAIN, **changes))


def test_random_scenes_are_varied_and_possible():
    scenes = [random_scene(0, index) for index in range(600)]
    ways = np.array([np.subtract(scene.target, scene.position) for scene in scenes])
    distances = np.linalg.norm(ways, axis=1)
    off_lens = np.degrees(np.arccos(-ways[:, 2] / distances))
    assert distances.min() > 0.349
    assert 0.03 < (off_lens > 40).mean() < 0.1  # looks at the lap
    assert 0.35 < (off_lens < 20).mean() < 0.6
    assert np.abs([scene.head for scene in scenes]).max(axis=0)[:2] == pytest.approx((49, 34), abs=2)
    assert 0.2 < np.mean([scene.glasses == "clear" for scene in scenes]) < 0.3
    assert 0.07 < np.mean([scene.closure == (1, 1) for scene in scenes]) < 0.15
    for first, second in zip(scenes[::2], scenes[1::2], strict=True):
        assert (first.person, first.light, first.glasses) == (second.person, second.light, second.glasses)
        assert first.target != second.target and np.abs(np.subtract(first.head, second.head)).max() < 25
