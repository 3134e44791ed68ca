"""Whatever may load liblsl runs in a network namespace with only loopback, under the manual's confining file."""

import os
import re
import subprocess
import sys

import pytest

from support import CHECKOUT, guides
from support.running import environment


def confined(tool, folder, python=sys.executable):
    """A function that runs Python with its arguments and variables."""
    isolated = [tool("unshare"), "--map-root-user", "--net", "sh", "-c", '"$0" link set lo up && exec "$@"', tool("ip")]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("network namespaces are not allowed here")
    (config := folder / "lsl_api.cfg").write_text(re.search(r"(?s)```ini\n(.*?)```", guides.page_text("lsl.md"))[1])

    def run(*arguments, **variables):
        command, env = [*isolated, python, *arguments], environment(**{"LSLAPICFG": config} | variables)
        return subprocess.run(command, cwd=CHECKOUT / "tests", env=env, capture_output=True, text=True, timeout=180)

    return run
