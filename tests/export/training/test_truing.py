"""The last step of training, on a model whose angles have been spoilt."""

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.model import bundle
from pupiledge_export.rendering.batch import render_folder
from pupiledge_export.training import truing
from support.heads import PEOPLE, looking

SPOILT = {"gaze_x": 0.7, "gaze_y": 1.3, "head_x_gain": 1.3, "head_y_gain": 0.7} | dict.fromkeys(truing.MIX_WEIGHTS, 0)


@pytest.fixture(scope="module")
def renders(egl, tmp_path_factory):
    return render_folder(tmp_path_factory.mktemp("renders"), 140, 5, None, 1)


def test_too_few_faces_change_nothing(renders):
    model = bundle.load()
    assert truing.corrected(model, truing.corrections(model, renders, 50, 0.5)) is model


@pytest.mark.parametrize(("geometry", "slack"), [(0, 4), (1, 7)])
def test_angles_come_true_on_other_people(renders, renderer, monkeypatch, geometry, slack):
    monkeypatch.setattr(truing, "FEWEST_RENDERS", 20)
    spoilt = truing.corrected(bundle.load(), SPOILT)
    tracker = Tracker(truing.corrected(spoilt, truing.corrections(spoilt, renders, len(renders), geometry)))

    def read(part, *gaze, **changes):
        samples = [tracker.locate(renderer.render(looking(person, *gaze, **changes))[0]) for person in PEOPLE]
        return np.mean([getattr(sample, part)[:2] for sample in samples], axis=0)

    for head in ((0, 0, 0), (15, 0, 0), (0, 0, 25)):
        assert read("gaze", 20, 14, head=head) - read("gaze", 0, 0) == pytest.approx((20, 14), abs=slack)
    assert read("head", 0, 0, head=(20, 18, 0)) - read("head", 0, 0) == pytest.approx((20, 18), abs=3.5)
    assert read("gaze", 0, 0, closure=(1, 0))[0] == pytest.approx(read("gaze", 0, 0, closure=(0, 1))[0], abs=10)
