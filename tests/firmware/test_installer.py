"""What can be shown without changing this machine. tests/platforms/booted runs the installer for real."""

import os
import random
import runpy
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from pupiledge.app.settings import load_settings
from support.guides import commands

SCRIPTS = Path(__file__).parents[2] / "firmware_scripts"
UNIT = (SCRIPTS / "pupiledge.service").read_text()
GADGET = SCRIPTS / "mouse/usb-gadget.sh"
with_setting = runpy.run_path(str(SCRIPTS / "configure.py"))["with_setting"]


@pytest.fixture
def dry_run(tool, tmp_path):
    """The stand-ins answer as on Raspberry Pi OS or Debian. Those that would change something leave a trace."""

    def run(*arguments, pi=None):
        programs = dict.fromkeys(["apt-get", "systemctl", "useradd", "usermod", "userdel", "install", "ln", "rm"])
        programs |= dict.fromkeys(["groupadd", "groupdel", "modprobe", "udevadm", "chgrp"])
        programs["apt-cache"] = "echo '  Candidate: 0.3.31-1'" if pi else "true"
        if pi:
            programs["raspi-config"] = f'[ "$*" = "nonint is_pifive" ] || touch {tmp_path}/changed; [ {pi} = 5 ]'
        for name, body in programs.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{body or f'touch {tmp_path}/changed'}\n")
            (tmp_path / name).chmod(0o755)
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        command = [tool("bash"), SCRIPTS / "install.sh", "--dry-run", *arguments]
        result = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert not (tmp_path / "changed").exists()
        return result

    return run


def configure(config, *arguments):
    return subprocess.run(
        [sys.executable, SCRIPTS / "configure.py", config, *arguments], capture_output=True, text=True
    )


def test_the_installer_passes_shellcheck(tool):
    subprocess.run([tool("shellcheck"), "--check-sourced", SCRIPTS / "install.sh", GADGET], check=True)


def test_systemd_accepts_the_unit(tool, tmp_path):
    unit = tmp_path / "pupiledge.service"
    unit.write_text(UNIT.replace("/opt/pupiledge/bin/pupiledge", tool("true")).replace("/bin/kill", tool("true")))
    result = subprocess.run([tool("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and "pupiledge" not in result.stderr, result.stderr


def test_the_unit_never_gives_up_and_hides_no_device():
    keys = dict(line.split("=", 1) for line in UNIT.splitlines() if "=" in line and not line.startswith("#"))
    assert (keys["Restart"], keys["RestartPreventExitStatus"], keys["StandardOutput"]) == ("always", "2", "null")
    assert "StartLimitIntervalSec=0" in UNIT.partition("[Service]")[0]
    assert keys.keys().isdisjoint({"PrivateDevices", "DeviceAllow", "DevicePolicy", "ProtectClock", "PrivateNetwork"})


def test_on_a_pi_the_libraries_come_from_apt_and_pip_adds_none(dry_run):
    result = dry_run("--out", "udp://127.0.0.1:5005", "--out=$(touch changed).csv", pi=4)
    assert result.returncode == 0, result.stderr
    steps = result.stdout.splitlines()
    [apt] = [step for step in steps if "apt-get" in step and " install " in step]
    assert {"python3-picamera2", "python3-numpy", "python3-opencv", "python3-av", "python3-pil"} <= set(apt.split())
    pip = [step for step in steps if "pip wheel" in step or "pip install" in step]
    assert len(pip) == 2 and all("--no-deps" in step for step in pip)
    assert "--system-site-packages" in result.stdout
    assert "raspi-config" not in result.stdout and "USB cameras only" not in result.stderr


def test_on_plain_debian_it_says_that_only_usb_cameras_work(dry_run):
    result = dry_run()
    assert "python3-picamera2" not in result.stdout and "USB cameras only" in result.stderr


@pytest.mark.parametrize("pi", [4, 5])
def test_serial0_is_put_on_pins_8_and_10_when_asked(dry_run, pi):
    result = dry_run("--enable-uart", pi=pi)
    assert ("set_config_var dtparam=uart0_console on /boot/firmware/config.txt" in result.stdout) == (pi == 5)
    assert "do_serial_cons 1" in result.stdout and "do_serial_hw 0" in result.stdout and "Reboot" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "groups"),
    [
        ([], set()),
        (["--out", "mouse:?click=dwell"], {"pupiledge-uinput"}),
        (["--out=Mouse:Gadget?follow=head"], {"pupiledge-gadget"}),
        (["--out", "keys:?long_blink=space"], {"pupiledge-uinput"}),
        (["--out", "keys:gadget?long_blink=space"], {"pupiledge-gadget", "pupiledge-keyboard"}),
        (["--enable-mouse", "--enable-gadget"], {"pupiledge-uinput", "pupiledge-gadget"}),
    ],
)
def test_a_mouse_is_set_up_only_on_request(dry_run, arguments, groups):
    steps = dry_run(*arguments, pi=4).stdout
    assert {step.split()[-1] for step in steps.splitlines() if "groupadd" in step} == groups
    assert ("enable pupiledge-gadget.service" in steps) == ("pupiledge-gadget" in groups)


def test_the_installer_takes_the_pointer_guides_commands(dry_run):
    for arguments in commands("pointer.md", "firmware_scripts/install.sh"):
        result = dry_run(*arguments, pi=4)
        assert result.returncode == 0 and "70-pupiledge-" in result.stdout, result.stderr


@pytest.mark.parametrize(
    ("before", "added", "left"),
    [
        ("[cm5]\ndtoverlay=dwc2,dr_mode=host\n[all]\n", True, ""),
        ("[all]\r\ncamera_auto_detect=1", True, "\n"),
        ("[cm4]\ndtoverlay=dwc2,dr_mode=peripheral\n", True, "[all]\n"),
        ("dtoverlay=dwc2,dr_mode=peripheral\r\n[pi4]\r\n", False, ""),
    ],
)
def test_the_overlay_is_added_once_for_every_board_and_only_ours_is_removed(tool, tmp_path, before, added, left):
    config = tmp_path / "config.txt"
    config.write_bytes(before.encode())

    def after(steps):
        script = f'source "$1"; BOOT_CONFIG=$2; {steps}'
        subprocess.run([tool("bash"), "-c", script, "test", SCRIPTS / "install.sh", config], check=True)
        return config.read_bytes().decode()

    lines = after("add_overlay; add_overlay").removeprefix(before + left).splitlines()
    assert [line for line in lines if not line.startswith("#")] == ["dtoverlay=dwc2,dr_mode=peripheral"] * added
    assert after("remove_overlay") == before + left


def test_uninstalling_keeps_the_configuration(dry_run):
    steps = dry_run("--uninstall").stdout
    assert "rm -rf /opt/pupiledge" in steps and "/etc/pupiledge" not in steps


@pytest.mark.parametrize("arguments", [["--out"], ["--out", "--uninstall"], ["--frobnicate"]])
def test_bad_usage_does_nothing(dry_run, arguments):
    result = dry_run(*arguments)
    assert (result.returncode, result.stdout) == (2, "") and arguments[0] in result.stderr


def test_a_new_configuration_is_the_example_and_sends_nothing(tmp_path):
    config = tmp_path / "etc/pupiledge.toml"
    assert "Nothing is sent" in configure(config).stderr
    assert config.read_bytes() == (SCRIPTS / "pupiledge.toml").read_bytes()
    assert load_settings({}, config).out is None


def test_a_destination_stays_text(tmp_path):
    outs = ('"]\nframes = 1\n#\\1 $(x) %h é😀\x7f.csv', "serial:/dev/serial0?baud=57600&format=binary")
    assert configure(tmp_path / "a.toml", "--source=demo", *(f"--out={out}" for out in outs)).returncode == 0
    assert tomllib.loads((tmp_path / "a.toml").read_text()) == {"source": "demo", "out": list(outs)}


def test_a_recordings_options_pass_through(tmp_path):
    out = "eyes-{time}.csv?split=1h&keep=2GB"
    assert configure(tmp_path / "a.toml", f"--out={out}").returncode == 0
    assert list(load_settings({}, tmp_path / "a.toml").out) == [out]


@pytest.mark.parametrize(("text", "extras"), [("", ""), ('backend = "numpy"', ""), ('Backend = "onnx"', "onnx")])
def test_the_configuration_tells_which_extras_to_install(tmp_path, text, extras):
    (tmp_path / "a.toml").write_text(text)
    assert configure(tmp_path / "a.toml", "--extras").stdout == f"{extras}\n"


def test_an_edited_configuration_changes_only_where_asked(tmp_path):
    config = tmp_path / "a.toml"
    original = b'\xef\xbb\xbf# mine\r\nOut = [\r\n  "a.csv", # ]\r\n]\r\nrotate = 90'
    config.write_bytes(original)
    config.chmod(0o660)
    for arguments in ([], ["--out=a.csv"], ["--out=b.csv", "--check"]):
        assert configure(config, *arguments).returncode == 0
        assert config.read_bytes() == original
    configure(config, "--out=b.csv")
    assert config.read_bytes() == b'# mine\r\nout = ["b.csv"]\r\nrotate = 90\r\n'
    assert (tmp_path / "a.toml.old").read_bytes() == original
    assert config.stat().st_mode & 0o777 == 0o660


def test_setting_a_key_leaves_every_other_value():
    rng = random.Random(6)
    pieces = [
        "#out = []\n",
        "\n",
        'model = """\nout = 1\n#out = 2\n"""\n',
        '"out" = [\n"x",\n]\n',
        "outer = 1\n",
        "# c\n",
    ]
    for _ in range(200):
        text = "".join(rng.sample(pieces, rng.randrange(len(pieces) + 1)))
        value = ["".join(rng.choices("\"'\\\n\r\t#[]=\x01é", k=8))]
        assert tomllib.loads(with_setting(text, "out", value)) == tomllib.loads(text) | {"out": value}


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--out=udp://host", "udp://HOST:PORT"),
        ("--out=-", "no standard output"),
        ("--out=/home/me/a.csv", "/var/lib/pupiledge only"),
        ("--out=../a.csv", "/var/lib/pupiledge only"),
        ("--out=../a.csv?split=1h", "/var/lib/pupiledge only"),
        ("--out=a-{time}.csv?split=soon", "split"),
        ("--source=picma", "picam[:N]"),
        ("--source=clip.mp4", "the service needs one of picam[:N], usb:N"),
    ],
)
def test_what_the_service_could_not_use_is_refused(tmp_path, argument, cause):
    result = configure(tmp_path / "a.toml", argument)
    assert result.returncode == 2 and cause in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_broken_configuration_is_named_and_left_alone(tmp_path):
    (tmp_path / "a.toml").write_text("out = [")
    result = configure(tmp_path / "a.toml", "--out=a.csv")
    assert result.returncode == 2 and "a.toml" in result.stderr and "Traceback" not in result.stderr
    assert (tmp_path / "a.toml").read_text() == "out = ["


def test_a_cameras_password_is_not_left_for_everyone_to_read(tmp_path):
    config = tmp_path / "pupiledge.toml"
    assert configure(config, "--out", "lsl:eyes").returncode == 0 and config.stat().st_mode & 0o777 == 0o644
    assert configure(config, "--extras").stdout == "lsl\n"
    assert configure(config, "--source", "rtsp://me:secret@127.0.0.1/eyes").returncode == 0
    assert "secret" in config.read_text() and config.stat().st_mode & 0o777 == 0o640
