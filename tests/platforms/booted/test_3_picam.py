"""The service on the real picamera2 and libcamera's virtual cameras. inside/opt/tests has the shims that they need."""

import itertools
import math

from support.guest import DROP_IN, INSTALL


def assert_pupils_found(guest, service, scene):
    service.wait_for("StatusText", "tracking")
    right, left = scene.pupils(0)
    records = (guest.receive(5005, 1)[0] for _ in range(30))
    with_face = list(itertools.islice((record for record in records if record["face"]), 3))
    assert len(with_face) == 3
    for record in with_face:
        for eye, pupil in ((record["right"], right), (record["left"], left)):
            assert eye["valid"] and math.dist((eye["x"], eye["y"]), pupil) < 0.05 * math.dist(right, left)


def test_after_an_update_picamera2_finds_the_pupils_inside_the_units_sandbox(guest, service, scene):
    process = service["MainPID"]
    guest.shell(f"mkdir {DROP_IN}; printf '[Service]\\nEnvironment=PYTHONPATH=/opt/tests\\n' > {DROP_IN}/shims.conf")
    service.edit('/^source/c source = "auto"')
    guest.shell(f"source {INSTALL}; install_service; exit $status")  # the last step alone: an emulated build is slow
    assert service["MainPID"] != process
    assert_pupils_found(guest, service, scene)


def test_a_frozen_pi_camera_counts_as_lost_and_closing_it_leaks_nothing(guest, service, scene):
    process = service["MainPID"]
    count_descriptors = f"ls /proc/{process}/fd | wc -l"
    before = int(guest.shell(count_descriptors))
    service.reload('/^source/c source = "picam:1"')
    service.wait_for_log("picam:1: the camera has frozen")
    service.wait_for("StatusText", "no camera")
    service.reload('/^source/c source = "picam:0"')
    assert_pupils_found(guest, service, scene)
    guest.wait_for(f"(( $({count_descriptors}) < {before} + 3 ))", 10)  # a leak would be three for each closing
    assert service["MainPID"] == process
    guest.shell("systemctl stop pupiledge")
    assert (service["Result"], service["ExecMainStatus"]) == ("success", "0")
