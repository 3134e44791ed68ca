import ctypes.util
import os

import pytest

from pupiledge_export.rendering.renderer import Renderer


@pytest.fixture(scope="session")
def egl():
    """Like `tool`: without the library a test skips, except in CI, where it fails."""
    if ctypes.util.find_library("EGL") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("libegl1 is not installed")


@pytest.fixture(scope="session")
def renderer(egl):
    return Renderer()
