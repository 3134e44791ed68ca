"""The free bundle's name, and what each bundle says of its terms."""

import re
import shutil
from dataclasses import replace

import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.app.cli import main
from pupiledge.model import bundle
from pupiledge.model.terms import DataSource
from pupiledge.sources.demo import DemoScene
from support import CHECKOUT

FREE, RELEASED = bundle.bundle_path("free"), CHECKOUT / "tests/released/37460e1"


def terms(capsys, *arguments):
    assert main(["info", *map(str, arguments)]) == 0
    return re.search(r"(?m)^terms +(.*)", capsys.readouterr().out)[1]


def test_the_free_bundle_tracks_and_is_no_larger_than_the_default():
    tracker, scene, default = Tracker(model="free"), DemoScene(), bundle.load()
    sample, (right, left) = tracker.locate(scene.frame(0)), scene.pupils(0)
    assert sample.right[:2] == pytest.approx(right, abs=0.04 * (left[0] - right[0]))
    assert sample.gaze.valid and tracker.bundle.svr and selftest.differences(tracker) == []
    assert FREE.stat().st_size < 600_000 and len(tracker.bundle.detector.tests) <= len(default.detector.tests)
    for name, cascade in tracker.bundle.cascades.items():
        ours, theirs = (
            [n.weights.shape for s in c.stages for n in s.layers] for c in (cascade, default.cascades[name])
        )
        assert ours == theirs


def test_the_free_bundles_licence_gives_every_credit_that_it_records(capsys):
    assert terms(capsys, "--model", "free").startswith("any use, commercial too")
    sources, licence = bundle.load("free").sources, " ".join((FREE.parent / "LICENSE").read_text("utf-8").split())
    assert len(sources) == 6 and all(source.credit in licence for source in sources)
    assert "second-hand" in licence and "second-hand" in sources[0].licence


@pytest.mark.parametrize("which", [[], [RELEASED]])
def test_bundles_that_learnt_from_300w_are_non_commercial(capsys, which):
    assert terms(capsys, *which) == "non-commercial use only, because of 300-W"


@pytest.mark.parametrize("names", [(), ("muct: 9 faces",), ("fairface (model-labelled): 9 faces", "9 rendered heads")])
def test_a_bundle_with_no_sources_is_never_called_free(capsys, tmp_path, names):
    bundle.save(replace(bundle.load("free"), sources=(), training_data=names), tmp_path / "model.npz")
    assert terms(capsys, tmp_path).startswith("commercial use needs the rights to")


def test_one_unknown_source_is_named(capsys, tmp_path):
    free = bundle.load("free")
    bundle.save(replace(free, sources=(*free.sources, DataSource("my frames"))), tmp_path / "model.npz")
    assert terms(capsys, tmp_path) == "commercial use needs the rights to my frames, which the bundle does not show"


def test_only_a_bundle_named_free_hides_the_shipped_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "free").mkdir()
    assert bundle.bundle_path("free") == FREE and FREE.is_file()
    assert bundle.bundle_path("default") == bundle.bundle_path()
    shutil.copy(RELEASED / "model.npz", "free")
    assert bundle.bundle_path("free").resolve() == tmp_path / "free/model.npz"
