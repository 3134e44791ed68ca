"""The LSL guide's example for MNE, whose own liblsl is another version than the sender's."""

import re

from support import guides
from support.lsl import confined
from support.processes import Environment

SCRIPT = """
import subprocess, sys
from mne_lsl.lsl import resolve_streams

with subprocess.Popen([sys.executable, *"-m pupiledge track demo --fps 25 --out lsl:eyes".split()]) as sender:
    try:
        exec(sys.argv[1])
        assert sorted(found.name for found in resolve_streams(2)) == ["eyes", "eyes-events"]
    finally:
        sender.terminate()
assert (raw.info["sfreq"], raw.n_times) == (25, 50)
assert (abs(raw.get_data("left_x") - 365) < 45).all() and (abs(raw.get_data("gaze_yaw")) < 20).all()
"""


def test_mne_loads_the_stream_under_the_private_configuration(tool, tmp_path, dist):
    environment = Environment(tmp_path, f"{dist['wheel']}[lsl]", "mne-lsl")
    example = re.search(r"(?s)```python\n(.*?)```", guides.page_text("lsl.md"))[1]
    result = confined(tool, tmp_path, environment.python)("-c", SCRIPT, example)
    assert result.returncode == 0, result.stderr
