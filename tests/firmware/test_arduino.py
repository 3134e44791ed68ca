"""The sketch's parser, built for this machine with sanitizers. tests/platforms/uno runs the whole sketch."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pupiledge.records import chosen, lines
from support import CHECKOUT, guides, servos, wire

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


def expected_fields(data):
    decoded = map(chosen.decode_line, data.splitlines(keepends=True))
    return [[seq, *(value or 0 for value in values), values[8] is not None] for seq, values in decoded]


@pytest.fixture(scope="module")
def parser(tool, tmp_path_factory):
    program = tmp_path_factory.mktemp("parser") / "print_records"
    flags = [
        *STRICT,
        "-std=c99",
        "-pedantic",
        "-fsanitize=address,undefined",
        "-fno-sanitize-recover=all",
        f"-I{servos.SKETCH}",
    ]
    subprocess.run(
        [tool("gcc"), *flags, HARNESS / "print_records.c", servos.SKETCH / "pupil_parser.c", "-o", program], check=True
    )
    return program


def test_the_parser_reads_the_trackers_bytes_from_mid_record_past_a_corrupt_byte(parser, tmp_path):
    data = servos.sent_by(["track", "demo", "--frames", "20", "--out", f"serial:{servos.PORT}"], tmp_path)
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


def test_the_parser_agrees_on_any_chosen_fields_among_default_lines_and_noise(parser):
    rng, data, expected = random.Random(6), b"$F" + b"9" * 999, []
    for record in (wire.random_record(rng) for _ in range(1000)):
        data += bytes(rng.choices(b"$F,,,,-0199*\r\n\0\xff", k=rng.randrange(300)))
        data += servos.encode(record) + lines.encode(record)
        expected += expected_fields(servos.encode(record)) + expected_rows(lines.encode(record))
    assert rows(parser, data) == expected


@pytest.mark.parametrize(("encode", "expect"), [(lines.encode, expected_rows), (servos.encode, expected_fields)])
@pytest.mark.parametrize("record", [servos.person(yaw=-8.5, blink=12)._replace(seq=11223), wire.record(0, None)])
def test_the_parser_accepts_no_line_with_a_wrong_or_a_missing_byte(parser, encode, expect, record):
    line, good = encode(record), encode(wire.record(7))
    others = [b"", *(bytes([byte]) for byte in range(256))]
    damaged = (line[:at] + other + line[at + 1 :] for at in range(len(line)) for other in others)
    data = [each + good for each in damaged if each != line]
    assert rows(parser, b"".join(data)) == expect(good) * len(data)


def test_the_parser_takes_each_fields_limits_and_nothing_past_them(parser):
    angle, count = (-9000, 9000), (0, 2**31 - 1)
    eye = [(-9999, 99999)] * 2 + [(-999, 999)] * 2 + [(0, 100)]
    fields = [(0, 1), (1, 3), (1, 3), (0, 1000), (0, 1000), angle, angle, (0, 1), angle, angle, *[count] * 6]
    for start, limits in ((b"", eye * 2), (b"F", fields)):
        lowest, highest = zip(*limits, strict=True)
        cases = [(65535, *lowest), (0, *highest), (65536, *lowest)]
        for at, (low, high) in enumerate(limits):
            for value in (low - 1, high + 1, 2**32 + high, 2**64 + high, -(2**31)):
                cases.append((1, *[1] * at, value, *[1] * (len(limits) - at - 1)))
        data = b"".join(lines.framed(start + (b"%05d" + b",%d" * len(limits)) % case) for case in cases)
        assert [row[0] for row in rows(parser, data)] == [65535, 0]


def test_the_parser_accepts_no_other_number_of_fields(parser):
    for cell in (b",1", b","):
        cells = [b",1" * 8 + cell * more for more in range(41)] + [cell * count for count in range(8)]
        data = b"".join(lines.framed(b"F%05d%b" % (each.count(b","), each)) for each in cells)
        assert [row[0] for row in rows(parser, data)] == [16]


@pytest.mark.parametrize("arguments", guides.commands("animatronics.md"), ids=lambda words: " ".join(words[:2]))
def test_the_guides_commands_send_what_the_sketch_reads(parser, arguments, tmp_path):
    assert arguments[0] == "track"
    source = [] if "demo" in arguments else ["demo"]
    data = servos.sent_by(["track", *source, *arguments[1:], "--frames", "15"], tmp_path)
    received = rows(parser, data)
    assert received == expected_fields(data) and sum(row[1] and row[8] and row[-1] for row in received) >= 5


def test_the_guides_installer_commands_configure_those_fields(tmp_path):
    config = tmp_path / "pupiledge.toml"
    for arguments in guides.commands("animatronics.md", "firmware_scripts/install.sh"):
        options = [word for word in arguments if word != "--enable-uart"]
        subprocess.run([sys.executable, servos.SKETCH.with_name("configure.py"), config, *options], check=True)
        assert re.search(rf'(?m)^out = \["serial:/dev/\w+\?fields={servos.FIELDS}"\]', config.read_text())


def test_the_guide_names_only_settings_that_the_sketch_has():
    names = set(re.findall(r"`([A-Z]+_[A-Z_]+)", (CHECKOUT / "docs/guides/animatronics.md").read_text()))
    assert names and names <= set(re.findall(r"(\w+)(?:\[\])? = ", (servos.SKETCH / "pupil_servos.ino").read_text()))
