"""The sketch's parser, built for this machine with sanitizers. tests/platforms/uno runs the whole sketch."""

import random
import subprocess
import sys
from pathlib import Path

import pytest

from pupiledge.records import lines
from support import wire

SKETCH = Path(__file__).parents[2] / "firmware_scripts/pupil_servos"
HARNESS = Path(__file__).with_name("arduino")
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
