from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.model import bundle
from pupiledge.model.parts import GazeMix
from pupiledge_export.rendering.batch import render_folder
from pupiledge_export.training import gaze_mix
from support.heads import PEOPLE, looking


def test_geometry_fitted_on_other_renders_gives_the_gaze_by_itself(tmp_path, renderer, monkeypatch):
    model, renders = bundle.load(), render_folder(tmp_path, 100, 5, None, 1)
    assert gaze_mix.fitted_mix(model, renders, 100) == GazeMix()  # too few
    monkeypatch.setattr(gaze_mix, "FEWEST_RENDERS", 20)
    monkeypatch.setattr(gaze_mix, "GEOMETRY_SHARE", 1.0)
    tracker = Tracker(replace(model, gaze_mix=gaze_mix.fitted_mix(model, renders, 100)))

    def gaze(*angles, **changes):
        return np.array(tracker.locate(renderer.render(looking(PEOPLE[0], *angles, **changes))[0]).gaze[:2])

    assert tracker.bundle.gaze_mix.learnt == 0
    for head in ((0, 0, 0), (15, 0, 0), (0, 0, 25)):
        assert gaze(20, 12, head=head) - gaze(0, 0) == pytest.approx((20, 12), abs=7)
    assert gaze(0, 0, closure=(1, 0))[0] == pytest.approx(gaze(0, 0, closure=(0, 1))[0], abs=8)
