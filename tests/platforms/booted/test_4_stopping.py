"""The two ways in which the service ends for good."""

from support.guest import BOOT_CONFIG, CONFIG, DROP_IN, INSTALL


def test_a_wrong_configuration_stops_the_service_for_good_and_the_installer_says_why(guest, service):
    guest.shell(f"rm -rf {DROP_IN}")
    service.edit("$a rotate = 45")
    told = guest.shell(f'source {INSTALL}; install_service; echo "status $status"')
    assert "rotate: expected one of" in told and told.endswith("status 1")
    assert (service["ActiveState"], service["ExecMainStatus"]) == ("failed", "2")


def test_uninstalling_leaves_only_the_users_own_files(guest, service):
    guest.shell(f"cp --archive --link /opt/pupiledge /root/program; {INSTALL} --uninstall")
    assert guest.shell("systemctl list-units --all --no-legend 'pupiledge*'") == ""
    assert guest.shell("find /opt /usr/local/bin /etc/systemd -name 'pupiledge*'") == ""
    assert guest.shell("find /etc/udev /etc/modules-load.d /sys/kernel/config /dev -name '*pupiledge*'") == ""
    assert guest.shell("getent group | grep ^pupiledge- || stat -c %G /dev/uinput") == "root"
    assert guest.shell(f"cat {BOOT_CONFIG}") == "[all]"
    guest.shell(f"test -s {CONFIG}; ls /var/lib/pupiledge/*.csv; getent passwd pupiledge")


def test_uninstalling_ends_a_running_service_and_removes_an_account_with_no_recordings(guest, service):
    service.edit('/^rotate/d; /^source/c source = "/dev/video0"\n/^out/c out = ["udp://127.0.0.1:5005"]')
    guest.shell(f"mv /root/program /opt/pupiledge; source {INSTALL}; install_service; exit $status")
    guest.receive(5005, 1)
    process = service["MainPID"]
    guest.shell(f"rm /var/lib/pupiledge/*.csv; {INSTALL} --uninstall; test ! -e /proc/{process}")
    assert guest.shell("getent passwd pupiledge || find /var/lib -maxdepth 1 -name pupiledge") == ""
