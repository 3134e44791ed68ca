"""The installed service under a real kernel, udev and systemd."""

import shlex

from support import wire
from support.guest import RECORDING

VIVID = "/sys/bus/platform/drivers/vivid"
FRAMES_FLOW = "no face, [1-9]"  # vivid shows colour bars


def test_after_a_boot_records_reach_udp_the_uart_and_a_file(guest, service):
    service.wait_for("StatusText", FRAMES_FLOW)
    records = guest.receive(5005, 5)
    numbers = [record["seq"] for record in records]
    assert numbers == list(range(numbers[0], numbers[0] + 5))
    assert guest.shell(f"ps -o user:20= {service['MainPID']}") == "pupiledge"
    assert service["NRestarts"] == "0"
    guest.wait_for(f"grep ^{numbers[-1]}, /var/lib/pupiledge/{shlex.quote(RECORDING.partition('{')[0])}*.csv")
    sent = guest.uart.read_bytes()
    assert numbers[0] in [record["seq"] for record in wire.read_lines(sent[sent.index(b"$") : sent.rindex(b"\n") + 1])]
    assert guest.shell("journalctl --quiet --unit pupiledge --priority err") == ""


def test_a_reload_applies_a_good_configuration_and_outlives_a_wrong_one(guest, service):
    process = service["MainPID"]
    service.reload("/^out/s/5005/5006/")
    guest.receive(5006, 2)
    service.reload("$a rotate = 45")
    service.wait_for_log("the old configuration stays", "--priority err")
    service.edit("$d")
    guest.receive(5006, 2)
    service.reload("/^out/s/5006/5005/")
    guest.receive(5005, 2)
    assert service["MainPID"] == process


def test_an_unplugged_camera_is_reported_and_taken_up_again(guest, service):
    process = service["MainPID"]
    guest.shell(f"echo vivid.0 > {VIVID}/unbind")
    service.wait_for("StatusText", "no camera")
    assert not guest.receive(5005, 1)[0]["face"]
    guest.shell(f"echo vivid.0 > {VIVID}/bind")
    service.wait_for("StatusText", FRAMES_FLOW)
    assert service["MainPID"] == process


def test_the_watchdog_replaces_a_process_that_hangs(guest, service):
    restarts = int(service["NRestarts"])
    guest.shell(f"kill -STOP {service['MainPID']}")
    service.wait_for_log("Watchdog timeout")
    service.wait_for_log("most recent call first")  # where it hung
    service.wait_for("NRestarts", f"{restarts + 1}$")
    guest.receive(5005, 2)
    service.wait_for("StatusText", FRAMES_FLOW)
