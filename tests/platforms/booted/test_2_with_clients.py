"""Both servers in the service's sandbox, on Trixie's own wsproto."""

import json


def test_a_reload_starts_both_servers_whose_clients_mark_and_calibrate(guest, service):
    service.wait_for("StatusText", "no face|tracking")
    service.reload('/^out/s|\\[|["ws://127.0.0.1:8765", "opengaze://127.0.0.1:4242", |')
    service.wait_for_log("configuration reloaded")
    marks, told, status = json.loads(guest.shell("python3 /opt/tests/clients.py"))
    assert marks == ["one", "two"] and "CALIB_START_PT" in told and status == 200
    assert guest.shell("stat --format '%U %a' /var/lib/pupiledge/ws-secret") == "pupiledge 600"
    assert guest.shell("cat /var/lib/pupiledge/ws-secret") not in guest.shell("journalctl --unit pupiledge")
    service.reload('/^out/s|"ws:[^ ]* "opengaze:[^ ]* ||')
    guest.wait_for("! grep -E ':(223D|1092) 0+:0000 0A' /proc/net/tcp")  # neither port is listened on
