import os
import shutil

import pytest


@pytest.fixture(scope="session")
def tool():
    """`tool(name)` is the path of a system program. If it is missing the test skips, except in CI, where it fails."""

    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/usr/sbin:/sbin")
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find
