"""Python for Windows, under Wine."""

import os
import subprocess
import tty

from support import running


def on_drive_z(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """A fresh Windows 10, whose COM1 is a pseudo-terminal with `cable` as its far end. pupiledge goes in `site`."""

    def __init__(self, root, folder):
        self.root, self.site, self.drive_c = root, folder / "site", folder / "prefix/drive_c"
        self.python = ("wine", root / "python.exe")
        self.program = (*self.python, "-m", "pupiledge")
        self.variables = {
            "WINEPREFIX": folder / "prefix",
            "WINEDEBUG": "-all",
            # Microsoft's own C runtime comes with Python. Wine's lacks functions that NumPy calls.
            "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b",
            "PYTHONPATH": on_drive_z(self.site),
            "PYTHONDONTWRITEBYTECODE": "",
            "XDG_STATE_HOME": "",
            "DISPLAY": "",
            "LC_ALL": "C.UTF-8",
        }
        self.cable, self._near = os.openpty()
        tty.setraw(self._near)
        self._control("wine", "winecfg", "-v", "win10")
        self._control("wine", "reg", "add", r"HKLM\Software\Wine\Ports", "/v", "COM1", "/d", os.ttyname(self._near))
        self._control("wine", "reg", "add", r"HKCU\Software\Wine\Drivers", "/v", "Graphics", "/d", "null")  # no X
        self._control("wineserver", "--kill")  # ports are read at the start
        self._control("wineserver", "--wait")
        self._control("wineserver", "--persistent=60")
        self._control("wine", "wineboot")  # or its services would hold the pipes of the first command
        assert os.readlink(folder / "prefix/dosdevices/com1") == os.ttyname(self._near)

    def _control(self, *command, check=True):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        subprocess.run(command, env=running.environment(**self.variables), timeout=200, check=check, **quiet)

    def run(self, *command, status=0, input=b"", cwd=None, **variables):
        """Standard output stays bytes, so that a changed line end shows."""
        environment = running.environment(**self.variables | variables)
        done = subprocess.run(
            list(map(str, command)), input=input, capture_output=True, cwd=cwd, env=environment, timeout=200
        )
        done.stderr = done.stderr.decode("cp1252")
        assert done.returncode == status and "Traceback" not in done.stderr, (done.stdout[-4000:], done.stderr)
        return done

    def pupiledge(self, *arguments, **options):
        return self.run(*self.program, *arguments, **options)

    def close(self):
        self._control("wineserver", "--kill", check=False)  # only this prefix's
        os.close(self.cable)
        os.close(self._near)
