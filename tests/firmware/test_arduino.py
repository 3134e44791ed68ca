import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from pupiledge.records import lines
from support import wire

SKETCH = Path(__file__).parents[2] / "firmware_scripts/pupil_servos"
HARNESS = Path(__file__).with_name("arduino")
ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
STRICT = ["-Wall", "-Wextra", "-Werror"]


def rows(program, data):
    output = subprocess.run([program], input=data, capture_output=True, check=True).stdout
    return [list(map(int, line.split())) for line in output.splitlines()]


def expected_rows(data):
    def cells(eye):
        scales = {"valid": 1, "x": 10, "y": 10, "u": 1000, "v": 1000, "openness": 100}
        return [round(eye[name] * scale) if eye else 0 for name, scale in scales.items()]

    return [[record["seq"], *cells(record["left"]), *cells(record["right"])] for record in wire.read_lines(data)]


@pytest.fixture(scope="module")
def parser(tool, tmp_path_factory):
    program = tmp_path_factory.mktemp("parser") / "print_records"
    flags = [
        *STRICT,
        "-std=c99",
        "-pedantic",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        f"-I{SKETCH}",
    ]
    subprocess.run(
        [tool("gcc"), *flags, HARNESS / "print_records.c", SKETCH / "pupil_parser.c", "-o", program], check=True
    )
    return program


def test_the_parser_reads_the_trackers_bytes_from_mid_record_past_a_corrupt_byte(parser, tmp_path):
    cable = wire.Cable(tmp_path / "port").plug()
    command = [sys.executable, "-m", "pupiledge", "track", "demo", "--frames", "20", "--out", f"serial:{cable.path}"]
    subprocess.run(command, check=True, timeout=120)
    data = cable.read()
    cable.unplug()
    expected = expected_rows(data)
    assert len(expected) >= 15 and sum(row[1] and row[7] for row in expected) >= 10
    received = [bytearray(line) for line in data.splitlines(keepends=True)]
    received[0] = received[0][9:]
    received[5][8] ^= 4
    assert rows(parser, b"".join(received)) == expected[1:5] + expected[6:]


def test_the_parser_agrees_on_any_record_and_survives_noise(parser):
    rng = random.Random(5)
    far = wire.LEFT._replace(x=-1e6, y=1e6, u=-9, v=-9, openness=1)
    sent = [lines.encode(wire.random_record(rng)) for _ in range(1000)] + [lines.encode(wire.record(0, far, far))]
    noisy = b"".join(bytes(rng.choices(b"$,,,,-0199*\r\n\0\xff", k=rng.randrange(90))) + line for line in sent)
    assert rows(parser, b"$" + b"9" * 999 + noisy) == expected_rows(b"".join(sent))


def test_the_parser_accepts_no_line_with_a_wrong_byte(parser):
    line = lines.encode(wire.record(11223))
    damaged = (line[:at] + bytes([byte]) + line[at + 1 :] for at in range(len(line)) for byte in range(256))
    good = lines.encode(wire.record(7))
    data = [each + good for each in damaged if each != line]
    assert rows(parser, b"".join(data)) == expected_rows(good) * len(data)


def test_the_servos_follow_hold_through_a_blink_and_return_to_the_centre(tool, tmp_path):
    sources = [HARNESS / "run_sketch.cpp", SKETCH / "pupil_parser.c"]
    subprocess.run([tool("g++"), *STRICT, f"-I{SKETCH}", f"-I{HARNESS}", *sources, "-o", tmp_path / "run"], check=True)

    def look(u, v, valid=True):
        return wire.LEFT._replace(u=u, v=v, valid=valid)

    shut = look(0.3, 0.3, valid=False)
    eyes = [(look(0.05, -0.05), look(0.15, -0.05)), (look(0.9, -0.9),) * 2, (shut, look(-0.1, 0.01))] + [
        (shut, shut)
    ] * 11
    pulses = rows(tmp_path / "run", b"".join(lines.encode(wire.record(0, *pair)) for pair in eyes))
    assert pulses == [[1750, 1500], [2000, 1000]] + [[1250, 1750]] * 11 + [[1500, 1500]]


def test_the_sketch_builds_for_an_uno(tool, tmp_path):
    compiler = tool("avr-gcc")
    if not ARDUINO.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("arduino-core-avr is not installed")
    core = ARDUINO / "cores/arduino"
    flags = ["-mmcu=atmega328p", "-DF_CPU=16000000L", "-Os", "-ffunction-sections", "-fdata-sections"]
    flags += [f"-I{HARNESS}", f"-I{core}", f"-I{ARDUINO}/variants/standard"]
    cpp = ["-x", "c++", "-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics"]
    for group in (
        [*STRICT, "-std=gnu11", SKETCH / "pupil_parser.c"],
        [*STRICT, *cpp, "-include", "Arduino.h", SKETCH / "pupil_servos.ino"],
        [core / name for name in ("wiring.c", "wiring_digital.c", "hooks.c")],
        [*cpp, *(core / f"{name}.cpp" for name in ("main", "abi", "Print", "HardwareSerial", "HardwareSerial0"))],
    ):
        subprocess.run([compiler, *flags, "-c", *group], cwd=tmp_path, check=True)
    program = tmp_path / "sketch.elf"
    subprocess.run([compiler, *flags, "-Wl,--gc-sections", *tmp_path.glob("*.o"), "-o", program], check=True)
    sizes = subprocess.run([tool("avr-size"), program], capture_output=True, check=True).stdout.splitlines()[1]
    text, data, bss = map(int, sizes.split()[:3])
    assert 1000 < text + data < 32_256 and data + bss < 1024
