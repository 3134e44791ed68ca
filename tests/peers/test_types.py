"""The manual's examples pass a user's type checker."""

import re
import subprocess
import sys

from support import CHECKOUT


def test_the_examples_pass_mypy(tmp_path):
    for name in ("README.md", "docs/guides/mediapipe.md", "docs/reference/python.md"):
        examples = re.findall(r"(?s)```python\n(.*?)```", (CHECKOUT / name).read_text())
        assert examples
        for number, example in enumerate(examples):
            (tmp_path / f"{(CHECKOUT / name).stem}_{number}.py").write_text(example)
    (tmp_path / "careless.py").write_text("import pupiledge\nprint(next(pupiledge.track())[1].gaze.yaw)\n")
    # As for an installed package, nothing is reported from inside it.
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nmypy_path = {CHECKOUT / 'edge'}\nfollow_imports = silent\n")
    done = subprocess.run([sys.executable, "-m", "mypy", "--strict", "."], cwd=tmp_path, capture_output=True, text=True)
    assert re.findall(r"(?m)^(\w+)\.py:\d+: error", done.stdout) == ["careless"], done.stdout + done.stderr
