"""For in_debian.sh: twice start the installed unit's command as its user, in systemd's place, and hear its records."""

import json
import os
import socket
import subprocess
from pathlib import Path

lines = Path("/etc/systemd/system/pupiledge.service").read_text().splitlines()
unit = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
environment = dict(pair.split("=") for pair in unit["Environment"].split()) | {"NOTIFY_SOCKET": "@notify"}

for _ in range(2):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notify, socket.socket(type=socket.SOCK_DGRAM) as records:
        notify.bind("\0notify")
        records.bind(("127.0.0.1", 5005))
        notify.settimeout(60)
        records.settimeout(60)
        with subprocess.Popen(
            unit["ExecStart"].split(),
            env=environment,
            cwd=unit["WorkingDirectory"],
            user=unit["User"],
            group=unit["User"],
            extra_groups=unit["SupplementaryGroups"].split(),
            stdout=subprocess.PIPE,
        ) as service:
            try:
                while notify.recv(999) != b"READY=1":
                    pass
                assert os.stat(f"/proc/{service.pid}").st_uid != 0
                assert all(json.loads(records.recv(999))["face"] for _ in range(10))
            finally:
                service.terminate()
            assert (service.communicate()[0], service.returncode) == (b"", 0)
print("the service sent records")
