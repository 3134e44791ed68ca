"""What the tests share: scenes, stand-ins, independent decoders and ways to run the command."""

import os
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]

# No test, nor any command that one starts, may read or replace the developer's own calibration.
_STATE = tempfile.TemporaryDirectory()
os.environ["XDG_STATE_HOME"] = _STATE.name
os.environ.pop("STATE_DIRECTORY", None)
