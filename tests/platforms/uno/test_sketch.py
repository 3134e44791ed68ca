"""The sketch, compiled with Arduino's core and Servo library, on an Uno simulated by simavr."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from pupiledge.records import lines
from pupiledge.sinks import parse_destination
from support import CHECKOUT, wire
from support.processes import run

SKETCH = CHECKOUT / "firmware_scripts/pupil_servos"
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
STRICT = ["-Wall", "-Wextra", "-Werror"]
CENTRE = (1500, 1500)
JITTER_US = 12  # the library ends a pulse in an interrupt, which may wait for the clock's or the UART's


class Outputs(NamedTuple):
    pan_us: float
    tilt_us: float
    led: float
    baud: float


@pytest.fixture(scope="module")
def firmware(tool, tmp_path_factory):
    folder, compiler, core = tmp_path_factory.mktemp("firmware"), tool("avr-gcc"), ARDUINO / "cores/arduino"
    servo = Path(run(CHECKOUT / ".ci/servo-library").stdout.strip())
    flags = ["-mmcu=atmega328p", "-DF_CPU=16000000L", "-Os", "-ffunction-sections", "-fdata-sections"]
    flags += [f"-I{servo}", f"-I{core}", f"-I{ARDUINO}/variants/standard"]
    cpp = ["-x", "c++", "-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics"]
    for group in (
        [*STRICT, "-std=gnu11", SKETCH / "pupil_parser.c"],
        [*STRICT, *cpp, "-include", "Arduino.h", SKETCH / "pupil_servos.ino"],
        [core / name for name in ("wiring.c", "wiring_digital.c", "hooks.c")],
        [*cpp, *(core / f"{name}.cpp" for name in ("main", "abi", "Print", "HardwareSerial", "HardwareSerial0"))],
        [*cpp, core / "WMath.cpp", servo / "Servo.cpp"],
    ):
        run(compiler, *flags, "-c", *group, cwd=folder)
    run(compiler, *flags, "-Wl,--gc-sections", *folder.glob("*.o"), "-o", folder / "sketch.elf")
    return folder / "sketch.elf"


@pytest.fixture(scope="module")
def uno(tool, firmware):
    """`uno(data)` is what the board puts out after each line of `data`. The lines come 100 ms apart."""
    tool("simavr")
    simulator, source = firmware.with_name("run_uno"), Path(__file__).with_name("run_uno.c")
    run(tool("gcc"), *STRICT, "-isystem", "/usr/include/simavr", source, "-lsimavr", "-o", simulator)

    def send(data):
        printed = subprocess.run([simulator, firmware], input=data, capture_output=True, check=True).stdout
        rows = [line.split()[1:] for line in printed.splitlines() if line.startswith(b"row ")]
        return [Outputs(*map(float, row)) for row in rows]

    return send


def eye(u, v, valid=True):
    return wire.LEFT._replace(u=u, v=v, valid=valid)


def line(left, right=None):
    return lines.encode(wire.record(0, left, right or left))


def assert_pulses(outputs, expected):
    np.testing.assert_allclose([(row.pan_us, row.tilt_us) for row in outputs], expected, rtol=0, atol=JITTER_US)


def test_the_sketch_fits_an_uno_and_leaves_half_its_memory(tool, firmware):
    text, data, bss = map(int, run(tool("avr-size"), firmware).stdout.splitlines()[1].split()[:3])
    assert text + data < 32_256 and data + bss < 1024


def test_the_servos_follow_hold_through_a_blink_and_return_to_the_centre(uno):
    shut = eye(0.3, 0.3, valid=False)
    looks = line(eye(0.05, -0.05), eye(0.15, -0.05)) + line(eye(0.9, -0.9)) + line(shut, eye(-0.1, 0.01))
    outputs = uno(looks + line(shut) * 11)
    assert_pulses(outputs, [(1750, 1500), (2000, 1000)] + [(1250, 1750)] * 10 + [CENTRE] * 2)
    assert [row.led for row in outputs] == [1] * 12 + [0] * 2


def test_a_damaged_line_moves_nothing(uno):
    good = line(eye(0.1, -0.05))
    assert_pulses(uno(good.replace(b",100,", b",900,", 1) + good[20:] + good), [CENTRE, CENTRE, (1750, 1500)])


def test_the_trackers_own_bytes_move_the_servos(uno, tmp_path):
    cable = wire.Cable(tmp_path / "port").plug()
    run(sys.executable, "-m", "pupiledge", "track", "demo", "--frames", "10", "--out", f"serial:{cable.path}")
    data = cable.read()
    cable.unplug()
    outputs = uno(data)
    assert outputs[0].baud == pytest.approx(parse_destination("serial:/dev/ttyACM0").baud, rel=0.025)
    seen = [(row, record) for row, record in zip(outputs, wire.read_lines(data), strict=True) if record["left"]]
    assert len(seen) >= 3
    for row, record in seen:
        u, v = np.mean([(each["u"], each["v"]) for each in (record["left"], record["right"]) if each], axis=0)
        assert_pulses([row], [np.clip((1500 + 500 * u / 0.2, 1500 + 500 * (v + 0.05) / 0.12), 1000, 2000)])
