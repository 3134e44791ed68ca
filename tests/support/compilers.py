"""Building the extension with a compiler that is not this Python's own."""

import runpy
from unittest import mock

from support import CHECKOUT
from support.processes import run


def flags_for(kind):
    """What setup.py gives that kind of compiler."""
    with mock.patch("setuptools.setup"):
        return runpy.run_path(str(CHECKOUT / "setup.py"))["FLAGS"][kind]


def build_extension(compiler, kind, target, *options):
    strict = ("-Wall", "-Werror", "-Wvla")  # MSVC has no arrays of variable length
    sources = sorted((CHECKOUT / "edge/native").glob("*.c"))
    run(compiler, "-shared", *flags_for(kind), *strict, *sources, *options, "-o", target)
