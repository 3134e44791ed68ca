import shutil
import sys

import pytest

from support.processes import CHECKOUT, run, trace_demo


@pytest.fixture(scope="session")
def source_files(tool):
    names = run(tool("git"), "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).stdout
    return [name for name in names.split("\0") if (CHECKOUT / name).is_file()]


@pytest.fixture(scope="session")
def dist(source_files, tmp_path_factory):
    """The source archive of a clean copy of the checkout, and the wheel built from that archive."""
    copy = tmp_path_factory.mktemp("source")
    for name in source_files:
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, copy / name)
    run(sys.executable, "-m", "build", copy)
    return {"archive": next(copy.glob("dist/*.tar.gz")), "wheel": next(copy.glob("dist/*.whl"))}


@pytest.fixture(scope="session")
def reference():
    """The demo as this machine tracks it."""
    return trace_demo(sys.executable)
