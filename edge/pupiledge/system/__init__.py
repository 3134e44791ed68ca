"""The operating system: files, pictures on disk, signals, systemd, serial ports and retrying."""

import sys

if sys.platform == "win32":
    from pupiledge.system import windows as host
else:
    from pupiledge.system import unix as host

__all__ = ["host"]
