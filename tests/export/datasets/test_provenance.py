"""The terms of folders of pictures, and of labels."""

import csv
import tomllib

import pytest

from pupiledge.app.cli import main
from pupiledge.errors import UsageError
from pupiledge.model import bundle
from pupiledge.model.terms import DataSource, conclusion
from pupiledge.sources.demo import DemoScene
from pupiledge.system.pictures import write_picture
from pupiledge_export.datasets import provenance, read_faces
from pupiledge_export.rendering.head import HEAD_FILE
from pupiledge_export.rendering.photos import sha256
from support import CHECKOUT

RESTRICTED = CHECKOUT / "tests/released/37460e1"
TERMS = 'name = "staff"\nlicence = "ours"\nuse = "any"\n'


@pytest.fixture
def pictures(tmp_path):
    paths = [tmp_path / "data" / name / "a.jpg" for name in ("free/fairface", "mine/monday", "mine/tuesday")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_bytes(bytes(path))
    return paths


def test_terms_cover_the_folders_below_them_and_a_name_proves_nothing(tmp_path, pictures):
    (tmp_path / "terms.toml").write_text(TERMS)  # outside the data
    (tmp_path / "data/mine/terms.toml").write_text(TERMS, "utf-8-sig")
    found = provenance.sources_of_pictures(pictures, tmp_path / "data")
    assert [*found.values()] == [DataSource("the folder 'fairface'"), *[DataSource("staff", "ours", "any")] * 2]


def test_a_shipped_set_is_known_only_while_it_is_unchanged(tmp_path, pictures, monkeypatch):
    (tmp_path / "sources.toml").write_text(f"[{provenance.digest_of([sha256(pictures[0])])}]\n{TERMS}")
    monkeypatch.setattr(provenance, "files", lambda _: tmp_path)
    assert provenance.sources_of_pictures(pictures[:1], tmp_path)[pictures[0]].use == "any"
    pictures[0].write_bytes(b"another")
    assert provenance.sources_of_pictures(pictures[:1], tmp_path)[pictures[0]].use == "unknown"


def test_the_manifest_lists_just_the_files_whose_terms_the_shipped_model_records():
    hashes = {}
    for row in csv.DictReader((CHECKOUT / "models/training-files.csv").read_text().splitlines()):
        hashes.setdefault(row["source"], []).append(row["sha256"])
    assert hashes.pop(provenance.HEAD.name) == [sha256(HEAD_FILE)]
    known = tomllib.loads((CHECKOUT / "models/sources.toml").read_text())
    listed = {DataSource(**known[provenance.digest_of(members)]) for members in hashes.values()}
    assert listed | {provenance.HEAD, provenance.MEDIAPIPE} == set(bundle.load().sources)


@pytest.mark.parametrize(("model", "begins"), [("free", "commercial use needs"), (RESTRICTED, "non-commercial")])
def test_terms_follow_labels_through_a_spreadsheet(tmp_path, model, begins):
    table = tmp_path / "labels.csv"
    write_picture(tmp_path / "face.png", DemoScene().frame(0))
    assert main(["locate", str(tmp_path), "--model", str(model), "--labels", str(table)]) == 0
    table.write_text(table.read_text().replace(",", ";").replace("model_terms", "Model Terms"), "utf-8-sig")
    assert conclusion(provenance.sources_of_own_labels(read_faces(table))).startswith(begins)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TERMS.replace("licence", "license"), "needs name, licence, use .* but has name, license, use"),
        (TERMS.replace('"any"', '"yes"'), "use must be one of any, non-commercial, unknown"),
        (TERMS + 'credit = "a\\nb"', "credit must be one line"),
        (TERMS.replace("staff", ""), "name must not be empty"),
        ("name =", "Invalid"),
    ],
)
def test_a_mistake_in_the_terms_is_named(tmp_path, pictures, text, cause):
    (tmp_path / "data/terms.toml").write_text(text)
    with pytest.raises(UsageError, match=f"terms.toml: .*{cause}"):
        provenance.sources_of_pictures(pictures, tmp_path / "data")
