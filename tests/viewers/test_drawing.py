import numpy as np
import pytest

from pupiledge import Eye, Gaze, PupiledgeError, Sample
from pupiledge.viewers.drawing import INVALID_BGR, VALID_BGR, draw

GREY = np.full((200, 400), 100, np.uint8)


def face(x, number, y=120, valid=True):
    return Sample(True, Eye(x + 80, y, 0, 0, 1, 1, valid), Eye(x, y, 0, 0, 1, 1, True), id=number)


def test_every_face_is_drawn_and_numbered_if_there_are_several():
    def foreheads(first, second):
        picture = draw(GREY, face(40, first)._replace(others=(face(240, second, valid=False),)))
        assert [tuple(picture[120, x]) for x in (40, 120, 240, 320)] == [VALID_BGR] * 3 + [INVALID_BGR]
        return picture[:105, :200], picture[:105, 200:]

    (one, two), (swapped_two, swapped_one) = foreheads(1, 2), foreheads(2, 1)
    assert np.array_equal(one, swapped_one) and np.array_equal(two, swapped_two) and not np.array_equal(one, two)
    assert (draw(GREY, face(40, 1))[:105] == 100).all()


def test_a_line_leads_from_each_valid_pupil_the_way_it_looks():
    picture = draw(GREY, face(40, 1, valid=False)._replace(gaze=Gaze(0, 30, True)))
    assert [tuple(picture[y, x]) for x, y in ((40, 170), (40, 190), (120, 170))] == [VALID_BGR, *[(100,) * 3] * 2]


def test_a_face_over_the_edge_is_drawn_as_far_as_it_shows():
    whole = draw(GREY, face(100, 1, y=100))
    for left, top, right, bottom in [(103, 97, 400, 200), (0, 0, 178, 103), (300, 150, 400, 200), (0, 0, 50, 50)]:
        part = draw(GREY[top:bottom, left:right], face(100 - left, 1, y=100 - top))
        assert np.array_equal(part, whole[top:bottom, left:right])


def test_a_colour_frame_is_drawn_on_in_place_whatever_its_layout():
    sample, colour = face(40, 1)._replace(gaze=Gaze(-20, 30, True)), np.full((200, 400, 3), 100, np.uint8)
    with_alpha, fixed = np.full((200, 400, 4), 100, np.uint8), np.broadcast_to(colour.copy(), colour.shape)
    for frame in (colour.copy(), colour.copy()[:, ::-1, ::-1], with_alpha):
        assert draw(frame, sample) is frame and np.array_equal(frame[..., :3], draw(GREY, sample))
    assert (with_alpha[..., 3] == 100).all()
    assert np.array_equal(draw(fixed, sample), draw(GREY, sample)) and (fixed == 100).all()


def test_a_ring_is_centred_on_its_pupil_to_a_fraction_of_a_pixel():
    for x, y in np.random.default_rng(0).uniform(40, 60, (20, 2)):
        ink = draw(np.zeros_like(GREY), face(x, 1, y))[:100, :90, 1]
        assert [np.average(axis, weights=ink) for axis in np.indices(ink.shape)] == pytest.approx([y, x], abs=0.15)


@pytest.mark.parametrize("arguments", [(None, face(0, 1)), (GREY / 2, face(0, 1)), (GREY, None), (face(0, 1), GREY)])
def test_wrong_arguments_are_named(arguments):
    with pytest.raises(PupiledgeError, match=r"draw needs|uint8"):
        draw(*arguments)
