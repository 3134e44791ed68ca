"""A Debian system for the tests to change: as a folder, at full speed, or booted in qemu."""

import json
import select
import shlex
import subprocess

from support.processes import run

CLONE = "/root/my clone"
INSTALL = shlex.quote(f"{CLONE}/firmware_scripts/install.sh")
CONFIG = "/etc/pupiledge/pupiledge.toml"
BOOT_CONFIG = "/boot/firmware/config.txt"
DROP_IN = "/etc/systemd/system/pupiledge.service.d"
RECORDING = '$(false) "%h\\ {time}.csv?split=1h&keep=2GB'  # neither a shell nor systemd may read anything into it
PATIENCE_S = 600  # only ends a hang; the limits that the tests rely on are in the guest's own time


def _output(command, status, output):
    assert status == 0, f"{command} ended with {status}\n{output[-8000:]}"
    return output.strip()


class Root:
    def __init__(self, folder):
        self.folder = folder

    def path(self, inside):
        return self.folder / inside.lstrip("/")

    def shell(self, command):
        """Run as root in the folder, with no network and no sight of the host's processes."""
        apart = ["unshare", "--mount", "--net", "--pid", "--kill-child", f"--mount-proc={self.folder}/proc"]
        inside = ["chroot", self.folder, "env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "LC_ALL=C.UTF-8"]
        done = subprocess.run(
            [*apart, *inside, "bash", "-ec", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_S,
        )
        return _output(command, done.returncode, done.stdout)


class Guest:
    """A copy of `root`, booted with no network card. What it sends to /dev/ttyS1 is put in the file `uart`."""

    def __init__(self, root, folder):
        self.uart, self._console, self._disk = folder / "uart", folder / "console", folder / "disk"
        run("mkfs.ext4", "-q", "-O", "^has_journal", "-d", root.folder, self._disk, "4G")
        [kernel] = root.folder.glob("boot/vmlinuz-*")
        options = {
            # The guest's clock counts its instructions, 2 ns each, so a busy host cannot set off its watchdog.
            "-icount": "shift=1",
            "-m": "1G",
            "-cpu": "Nehalem",
            "-display": "none",
            "-kernel": kernel,
            "-initrd": root.folder / "boot/initrd",
            "-append": "root=/dev/vda rootfstype=ext4 rw console=ttyS0 quiet panic=-1 mitigations=off",
            "-drive": f"file={self._disk},format=raw,if=virtio,cache=unsafe",
            "-chardev": "stdio,id=agent",
        }
        command = ["qemu-system-x86_64", "-nodefaults", "-no-reboot"]
        command += [part for pair in options.items() for part in pair]
        command += ["-serial", f"file:{self._console}", "-serial", f"file:{self.uart}"]
        command += ["-device", "virtio-serial", "-device", "virtserialport,chardev=agent,name=agent"]
        self._qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def _ask(self, *request):
        self._qemu.stdin.write(json.dumps(request).encode() + b"\n")
        self._qemu.stdin.flush()
        reply = select.select([self._qemu.stdout], [], [], PATIENCE_S)[0] and self._qemu.stdout.readline()
        if not reply:
            self._qemu.kill()  # so that the remaining tests fail at once
        assert reply, f"no answer to {request}\n{self._console.read_text(errors='replace')[-8000:]}"
        return json.loads(reply)

    def shell(self, command):
        return _output(command, *self._ask("shell", command))

    def wait_for(self, command, seconds=90):
        return _output(command, *self._ask("wait_for", command, seconds))

    def receive(self, port, count):
        """The next records sent to that UDP port on the guest's loopback."""
        records = self._ask("receive", port, count)
        assert records, f"nothing came to port {port}"
        return records

    def close(self):
        self._qemu.kill()
        self._qemu.communicate()
        self._disk.unlink()


class Service:
    """pupiledge.service in a guest. `service[name]` is a property of the unit. Its log is read from now on."""

    def __init__(self, guest):
        self._guest = guest
        self._cursor = guest.shell("journalctl --quiet --lines 0 --show-cursor").removeprefix("-- cursor: ")

    def __getitem__(self, name):
        return self._guest.shell(f"systemctl show --value --property {name} pupiledge")

    def wait_for(self, name, pattern):
        self._guest.wait_for(f"systemctl show --value --property {name} pupiledge | grep -E '^{pattern}'")

    def wait_for_log(self, text, options=""):
        journal = f"journalctl --unit pupiledge --after-cursor {shlex.quote(self._cursor)} {options}"
        self._guest.wait_for(f"{journal} | grep -F {shlex.quote(text)}")

    def edit(self, script):
        self._guest.shell(f"sed -i {shlex.quote(script)} {CONFIG}")

    def reload(self, script):
        self.edit(script)
        self._guest.shell("systemctl reload pupiledge")
