"""The shipped bundle's names, and what each bundle says of its terms."""

import re
import shutil
from dataclasses import replace

import pytest

from pupiledge.app.cli import main
from pupiledge.model import bundle
from pupiledge.model.terms import DataSource
from support import CHECKOUT

RELEASED = CHECKOUT / "tests/released/37460e1"


def terms(capsys, *arguments):
    assert main(["info", *map(str, arguments)]) == 0
    return re.search(r"(?m)^terms +(.*)", capsys.readouterr().out)[1]


def test_the_shipped_bundle_allows_any_use_and_its_licence_gives_every_credit(capsys):
    assert terms(capsys).startswith("any use, commercial too")
    sources, licence = bundle.load().sources, " ".join((CHECKOUT / "models/LICENSE").read_text("utf-8").split())
    assert len(sources) == 6 and all(source.credit in licence for source in sources)
    assert "second-hand" in licence and "second-hand" in sources[0].licence


def test_a_bundle_that_learnt_from_300w_is_non_commercial(capsys):
    assert terms(capsys, RELEASED) == "non-commercial use only, because of 300-W"


@pytest.mark.parametrize("names", [(), ("muct: 9 faces",), ("fairface (model-labelled): 9 faces", "9 rendered heads")])
def test_a_bundle_with_no_sources_is_never_called_free(capsys, tmp_path, names):
    bundle.save(replace(bundle.load(), sources=(), training_data=names), tmp_path / "model.npz")
    assert terms(capsys, tmp_path).startswith("commercial use needs the rights to")


def test_one_unknown_source_is_named(capsys, tmp_path):
    free = bundle.load()
    bundle.save(replace(free, sources=(*free.sources, DataSource("my frames"))), tmp_path / "model.npz")
    assert terms(capsys, tmp_path) == "commercial use needs the rights to my frames, which the bundle does not show"


@pytest.mark.parametrize("name", ["default", "shipped", "free"])
def test_each_name_means_the_shipped_bundle_unless_another_bundle_has_it(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    assert bundle.bundle_path(name) == bundle.bundle_path() and bundle.bundle_path().is_file()
    shutil.copy(RELEASED / "model.npz", name)
    assert bundle.bundle_path(name).resolve() == tmp_path / name / "model.npz"
