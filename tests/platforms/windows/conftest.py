import sys
from pathlib import Path

import pytest

from support import CHECKOUT
from support.compilers import build_extension
from support.processes import run
from support.wine import Wine, on_drive_z


@pytest.fixture(scope="package")
def without_compiler(tool, dist, tmp_path_factory):
    """Wine after pip has installed the source archive there, and what `track` then wrote."""
    for name in ("micromamba", "wine", "wineserver"):
        tool(name)
    root = Path(run(CHECKOUT / ".ci/windows-root", sys.executable).stdout.strip())
    wine = Wine(root, tmp_path_factory.mktemp("wine"))
    try:
        offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check")
        places = ("--target", on_drive_z(wine.site), on_drive_z(dist["archive"]))
        wine.run(*wine.python, "-m", "pip", "--isolated", "install", *offline, *places)
        yield wine, wine.run("wine", wine.site / "bin/pupiledge.exe", "track", "demo", "--frames", 2)
    finally:
        wine.close()


@pytest.fixture(scope="package")
def wine(without_compiler, tool):
    """With the extension, built by MinGW."""
    wine, _ = without_compiler
    python = (f"-I{wine.root}/include", "-DMS_WIN64", wine.root / "python3.dll")
    build_extension(tool("x86_64-w64-mingw32-gcc"), "mingw32", wine.site / "pupiledge/_native.pyd", *python)
    return wine


@pytest.fixture
def start(wine, track, tmp_path, monkeypatch):
    """A command in the background, in the test's folder."""
    monkeypatch.chdir(tmp_path)
    return lambda command, *arguments: track(*arguments, command=command, program=wine.program, env=wine.variables)
