"""Where pupiledge keeps what it must remember between runs."""

import os
from pathlib import Path

from pupiledge.system import host


def state_folder() -> Path:
    """The service's own, else the user's. It may not exist yet."""
    if of_service := os.environ.get("STATE_DIRECTORY"):
        return Path(of_service.split(os.pathsep)[0])
    return Path(os.environ.get("XDG_STATE_HOME") or host.user_state_folder()) / "pupiledge"
