"""What the shipped model must not mistake for something else, on rendered people whom it has not seen."""

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge_export.rendering.scene import Camera, Person, Scene
from pupiledge_export.synthesis import camera, clutter
from support.heads import looking

CROWD = [Scene(Person(seed), position=(0, 0, 0.5), camera=Camera((256, 256), shift=(0, -20))) for seed in range(40, 48)]


@pytest.fixture(scope="module")
def see(renderer):
    """`see(yaw, pitch)` gives a sample of each person. `spoil` changes their picture first."""
    tracker = Tracker()

    def samples(*gaze, spoil=lambda picture, _: picture, **changes):
        return [tracker.locate(spoil(*renderer.render(looking(scene, *gaze, **changes)))) for scene in CROWD]

    return samples


def angles(samples, part):
    return np.array([getattr(sample, part)[:2] for sample in samples])


def eyes(samples):
    return [eye for sample in samples for eye in (sample.left, sample.right)]


@pytest.mark.parametrize("turn", [(18, 0), (0, 15)])
def test_angles_have_the_right_size(see, turn):
    back, axis = (-turn[0], -turn[1]), np.argmax(turn)
    gaze = angles(see(*turn), "gaze") - angles(see(*back), "gaze")
    head = angles(see(0, 0, head=(*turn, 0)), "head") - angles(see(0, 0, head=(*back, 0)), "head")
    assert np.mean([gaze[:, axis], head[:, axis]], axis=1) == pytest.approx(2 * max(turn), rel=0.1)


@pytest.mark.parametrize("expression", [{"mouthSmile": 0.9}, {"jawOpen": 0.8}, {"browDown": 0.9}], ids=str)
def test_an_expression_is_no_turn_of_the_head(see, expression):
    turns = angles(see(0, 10, expression=expression), "head") - angles(see(0, 10), "head")
    assert np.linalg.norm(turns, axis=1).mean() < 2


def test_a_look_at_the_lap_is_open_and_a_bowed_head_can_still_shut_its_eyes(see):
    assert np.mean([eye.state == "open" for eye in eyes(see(0, 55, head=(0, 18, 0)))]) > 0.8
    assert all(eye.state == "shut" for eye in eyes(see(0, 20, head=(0, 20, 0), closure=(1, 1))))


def test_a_mirrored_screen_hardly_moves_the_gaze(see):
    rng = np.random.default_rng(0)

    def reflect(picture, labels):
        picture, pupils = picture.astype(np.float32), labels.pupils @ (1, 1j)
        for pupil in pupils:
            clutter.add_screen(rng, picture, pupil, abs(pupils[1] - pupils[0]), np.full((9, 9), 99, np.uint8))
        return picture.clip(0, 255).astype(np.uint8)

    shifts = angles(see(8, 8, spoil=reflect), "gaze") - angles(see(8, 8), "gaze")
    assert 0 < np.median(np.linalg.norm(shifts, axis=1)) < 2.5


def test_blurred_eyes_are_still_open_or_shut(see):
    rng = np.random.default_rng(0)
    for lids, state in ((0, "open"), (1, "shut")):
        samples = see(0, 0, closure=(lids, lids), spoil=lambda picture, _: camera.out_of_focus(rng, picture, 66))
        assert np.mean([eye.state == state for eye in eyes(samples)]) > 0.85
