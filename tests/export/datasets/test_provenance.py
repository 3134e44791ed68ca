"""The terms of folders of pictures."""

import pytest

from pupiledge.errors import UsageError
from pupiledge.model.terms import DataSource
from pupiledge_export.datasets import provenance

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
    assert found == [DataSource("the folder 'fairface'", use="unknown"), DataSource("staff", "ours", "any")]


def test_a_shipped_set_is_known_only_while_it_is_unchanged(tmp_path, pictures, monkeypatch):
    (tmp_path / "sources.toml").write_text(f"[{provenance.digest_of(pictures[:1])}]\n{TERMS}")
    monkeypatch.setattr(provenance, "files", lambda _: tmp_path)
    assert provenance.sources_of_pictures(pictures[:1], tmp_path)[0].use == "any"
    pictures[0].write_bytes(b"another")
    assert provenance.sources_of_pictures(pictures[:1], tmp_path)[0].use == "unknown"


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
