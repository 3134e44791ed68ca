"""Other projects' programs, which are too large for the `dev` extra. Each set is installed once, into a cache."""

import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from support.processes import run

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "pupiledge"


def _cached(wanted, install):
    folder = CACHE / f"peers-{hashlib.sha256(repr((wanted, sys.version)).encode()).hexdigest()[:8]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            install(new := Path(scratch, "new"))
            with suppress(OSError):  # another test has been quicker
                new.rename(folder)
    return folder


def python_packages(*requirements, no_deps=()):
    """A folder for PYTHONPATH. Those in `no_deps` come without what they ask for."""

    def install(folder):
        pip = (sys.executable, "-m", "pip", "install", "--no-compile", "--target", folder)
        run(*pip, *requirements)
        if no_deps:
            run(*pip, "--no-deps", *no_deps)

    return _cached((requirements, no_deps), install)


def npm_packages(npm, *packages):
    """Their node_modules."""
    options = ("--no-package-lock", "--ignore-scripts", "--no-audit", "--prefix")
    return _cached(packages, lambda folder: run(npm, "install", *options, folder, *packages)) / "node_modules"
