"""The state of the service."""

import sys
from collections.abc import Iterator

from pupiledge.system.finding import Finding
from pupiledge.system.systemd import NOT_RECORDING, UNIT, unit_properties


def check_service() -> Iterator[Finding]:
    if sys.platform != "linux":
        yield Finding("note", "service", "there is one only on Linux")
        return
    unit = unit_properties(UNIT)
    if unit.get("LoadState") != "loaded":
        yield Finding("note", "service", "not installed, or systemd is not running")
        return
    state, status = unit.get("ActiveState"), unit.get("ExecMainStatus", "0")
    if state in ("active", "reloading"):
        doing, *alarms = unit.get("StatusText", "").split(NOT_RECORDING)
        yield Finding("ok", "service", doing or "running")
        for alarm in alarms:
            cure = "make room on that disk, or mount it; recording then resumes by itself"
            yield Finding("problem", "service", f"it is not recording: {alarm}", cure)
    elif status == "2":
        cure = "correct what journalctl -u pupiledge names, then run sudo systemctl restart pupiledge"
        yield Finding("problem", "service", "stopped by a mistake in its configuration", cure)
    elif state == "failed" or (state == "activating" and status != "0"):
        yield Finding("problem", "service", f"it failed with status {status}", "journalctl -u pupiledge says why")
    else:
        yield Finding("note", "service", f"{state}", "sudo systemctl start pupiledge")
    if unit.get("UnitFileState") == "disabled":
        yield Finding("note", "service", "it will not start at boot", "sudo systemctl enable pupiledge")
