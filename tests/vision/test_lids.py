import pytest

from pupiledge import Tracker
from pupiledge.engine.kernels.fits import fit_type
from pupiledge.model.parts import EYE_POINTS, EYE_SCORES, ONE_Q12
from pupiledge.vision.lids import Lids

EYE, THRESHOLDS = fit_type((*EYE_SCORES, "shut"), EYE_POINTS), Tracker().bundle.thresholds


def fit(gap):
    sure = 9 * ONE_Q12
    return EYE(1, sure, round(gap * ONE_Q12), sure, -sure if gap > 0.1 else sure, *[256] * 6)


@pytest.mark.parametrize(
    ("gaps", "states"),
    [
        ([(0.14, 0.14)] * 2, "oo oo"),
        ([(0.02, 0.14), (0.14, 0.14), (0.3, 0.3)], "ss ss oo"),
        ([(0.02, 0.22)] * 2, "so so"),
        ([(0.02, 0.02), *[(0.14, 0.14)] * 4], "ss ss ss oo oo"),
    ],
    ids=["a downward look", "a blink", "a wink", "a blink that ends looking down"],
)
def test_a_narrow_eye_is_shut_only_as_part_of_a_blink(gaps, states):
    lids = Lids(THRESHOLDS, "both")

    def seen(pair):
        eyes = lids.judge(tuple(map(fit, pair)), (9, 9), 0.04)[:2]
        assert all(eye.valid == (eye.state == "open") for eye in eyes)
        return "".join(eye.state[0] for eye in eyes)

    assert " ".join(map(seen, [(0.33, 0.33), *gaps])) == f"oo {states}"
