"""The commands that the manual's guides show, so that tests run those very words."""

import re
import shlex

from support import CHECKOUT


def page_text(name):
    [path] = (CHECKOUT / "docs").glob(f"*/{name}")
    return path.read_text()


def commands(page, program="pupiledge"):
    """The arguments of each line of `program` in the page's `sh` blocks."""
    blocks = re.findall(r"(?s)```sh\n(.*?)```", page_text(page))
    lines = [shlex.split(line, comments=True) for block in blocks for line in block.replace("\\\n", " ").splitlines()]
    found = [words[words.index(program) + 1 :] for words in lines if program in words[:2]]
    assert found, f"{page} shows no {program} command"
    return found
