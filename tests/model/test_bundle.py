import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from pupiledge import Tracker
from pupiledge.app import selftest
from pupiledge.app.cli import main
from pupiledge.errors import BundleError
from pupiledge.model import bundle
from pupiledge_export.recipe import read_recipe, recipe_from
from support.scenes import PORTRAIT

SHIPPED = bundle.bundle_path()

with np.load(bundle.bundle_path(None)) as _shipped:
    FACE = json.loads(bytes(_shipped["meta"]))["face"]


def altered(path, meta=None, **arrays):
    """The shipped bundle with some arrays replaced (by None: left out) and some of its description changed."""
    contents = dict(np.load(SHIPPED))
    contents["meta"] = np.frombuffer(json.dumps(json.loads(contents["meta"].tobytes()) | (meta or {})).encode(), "u1")
    np.savez(path, **{name: array for name, array in (contents | arrays).items() if array is not None})
    return path


def test_the_shipped_bundle_is_small_and_names_its_origin():
    model = bundle.load()
    assert SHIPPED.stat().st_size <= 600_000
    last = model.eye.stages[-1]  # all that a followed frame runs
    assert last.moves and len(last.layers[-1].weights) == 6 + len(model.eye.scores)
    assert sum(layer.weights.nbytes for layer in last.layers) < 180_000
    assert model.training_data[-1] == f"{model.recipe['renders']['count']} rendered heads"
    assert recipe_from(model.recipe) == read_recipe("default")
    assert len(model.face_points) == len(model.recipe["face_points"]) == 32


def test_saving_what_was_loaded_gives_the_same_arrays(tmp_path):
    bundle.save(bundle.load(), tmp_path / "model.npz")
    saved, shipped = np.load(tmp_path / "model.npz"), np.load(SHIPPED)
    assert saved.files == shipped.files
    assert all(
        np.array_equal(saved[name], shipped[name]) and saved[name].dtype.kind in "iu" for name in saved.files[1:]
    )
    assert Tracker(tmp_path).locate(PORTRAIT) == Tracker().locate(PORTRAIT)


@pytest.mark.parametrize("backend", ["native", "numpy"])
def test_the_vectors_hold_and_notice_a_changed_weight(backend):
    model = bundle.load()
    assert selftest.differences(Tracker(model, backend)) == []
    assert len(model.vectors["hits"]) and model.vectors["face_fits"][0, 0] == 1
    model.eye.stages[0].layers[-1].weights[0] += 1
    # The SVR starts from the eye fits, so its peaks may move too.
    assert set(selftest.differences(Tracker(model, backend))) - {"svr_peaks"} == {"eye_fits"}
    with pytest.raises(BundleError, match="no usable test vectors"):
        selftest.differences(Tracker(replace(model, vectors={})))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"meta": {"version": 4}}, "version 4.*upgrade"),
        ({"meta": {"format": "other"}}, "not a pupiledge bundle"),
        ({"meta": {"face": FACE | {"points": list(map(str, range(32)))}}}, "eye corners"),
        ({"meta": {"thresholds": {}}}, "still_hit"),
        ({"eye.1.0.weights": None}, "lacks eye.1.0.weights"),
        ({"eye.1.0.biases": np.zeros(3, np.int32)}, r"eye\.1\.0: biases must have the shape"),
        ({"face.0.0.weights": np.zeros((4, 4))}, "must be int8, not float64"),
        ({"eye.0.patches": np.array([[0, 99, 0]], np.int32)}, r"eye\.0: weights must have the shape"),
        ({"eye.mean_shape_q12": np.zeros((2, 2), np.int16)}, "point does not exist"),
        ({"detector.gates": np.zeros(1, np.int16)}, "detector: tests must have the shape"),
        ({"detector.votes": np.array([{"code": print}])}, "pickle"),
        ({"padding": np.zeros(bundle.MAX_BYTES, np.uint8)}, "at most 32 MB"),
    ],
)
def test_a_wrong_bundle_is_refused_with_its_name_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(BundleError, match=f"wrong.npz: .*{cause}"):
        Tracker(altered(tmp_path / "wrong.npz", **changes))


def test_other_files_are_refused(tmp_path):
    path, foreign, bomb = tmp_path / "x.npz", io.BytesIO(), io.BytesIO()
    np.savez(foreign, weights=np.ones(3))
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("meta.npy", bytes(bundle.MAX_BYTES + 1))
    with pytest.raises(BundleError, match="no such bundle"):
        Tracker(path)
    for content, cause in [
        (b"", "truncated"),
        (SHIPPED.read_bytes()[:-200], "truncated"),
        (foreign.getvalue(), "not a pupiledge bundle"),
        (bomb.getvalue(), "at most 32 MB"),
    ]:
        path.write_bytes(content)
        with pytest.raises(BundleError, match=f"x.npz: .*{cause}"):
            Tracker(path)


def test_an_array_with_a_broken_header_is_refused(tmp_path):
    with zipfile.ZipFile(SHIPPED) as shipped, zipfile.ZipFile(tmp_path / "x.npz", "w") as broken:
        broken.writestr("meta.npy", shipped.read("meta.npy").replace(b"}", b" ", 1))
    with pytest.raises(BundleError, match=r"x\.npz: "):
        Tracker(tmp_path / "x.npz")


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    rng, good, path = np.random.default_rng(0), SHIPPED.read_bytes(), tmp_path / "x.npz"
    expected, refused = Tracker().locate(PORTRAIT), 0
    for place in [*rng.integers(0, len(good), 40), *rng.integers(len(good) - 6000, len(good), 80)]:
        path.write_bytes(good[:place] + bytes([good[place] ^ rng.integers(1, 256)]) + good[place + 1 :])
        try:
            assert Tracker(path).locate(PORTRAIT) == expected
        except BundleError:
            refused += 1
    assert refused > 40


def test_info_describes_a_bundle_or_names_its_fault(tmp_path, capsys, caplog):
    assert main(["info"]) == 0
    shown = capsys.readouterr().out
    assert f"native ({Tracker().kernel})" in shown and "32 points" in shown and "FairFace" in shown
    assert main(["info", "--recipe"]) == 0
    assert json.loads(capsys.readouterr().out) == bundle.load().recipe
    assert main(["info", str(altered(tmp_path / "new.npz", {"version": 9}))]) == 1
    assert "new.npz: its format is version 9" in caplog.text
    with pytest.raises(SystemExit, match="2"):
        main(["info", str(SHIPPED), "--model", str(tmp_path / "new.npz")])


def test_bench_has_a_row_for_each_stage_and_a_column_for_each_back_end(capsys):
    assert main(["bench", "--seconds", "0.001", "--size", "320x240", "--backend", "native", "--backend", "numpy"]) == 0
    rows = {line[:30].strip(): line[30:].split() for line in capsys.readouterr().out.splitlines()[4:]}
    stages = [f"eye stage {number + 1}" for number in range(len(bundle.load().eye.stages))]
    assert {"tracked frame", "eye cascade", "whole search", "idle frame", *stages} <= rows.keys()
    assert all(len(cells) == 2 and min(map(float, cells)) >= 0 for cells in rows.values())
    parts = np.array(list(rows.values())[1 : list(rows).index("eye cascade")], float)
    assert np.allclose(parts.sum(axis=0), np.array(rows["tracked frame"], float), atol=0.5)
    assert all(float(rows[part][1]) > 0 for part in ("following, head, read-out", "Python"))
