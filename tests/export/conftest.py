import fcntl
import os
from pathlib import Path

import pytest

from pupiledge.app.cli import main
from support.cartoons import RECIPE, write_data

SVR = "\n[svr]\neyes = 200\npatches = 6\nsigma = 1.0\ncost = 0.3\nepsilon = 0.1\nprior = 0.1\nblur = true\n"


@pytest.fixture(scope="session")
def cartoon_run(tmp_path_factory):
    """A folder with `data`, `tiny.toml`, its `run` on two jobs, and the `bundle`. Tests copy it before they change it.

    The first of xdist's workers that needs it trains it for all.
    """
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    with (shared / "cartoons.txt").open("a+") as note:
        fcntl.flock(note, fcntl.LOCK_EX)
        note.seek(0)
        if made := note.read():
            return Path(made)
        root = tmp_path_factory.mktemp("cartoons")
        write_data(root / "data")
        (root / "tiny.toml").write_text(RECIPE + SVR)
        run = ["--recipe", str(root / "tiny.toml"), "--out", str(root / "run"), "--jobs", "2"]
        assert main(["train", str(root / "data"), *run]) == 0
        assert main(["export", str(root / "run"), "--out", str(root / "bundle")]) == 0
        note.write(str(root))
        return root
