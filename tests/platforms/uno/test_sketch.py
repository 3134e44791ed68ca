"""The sketch, compiled with Arduino's core and Servo library, on an Uno simulated by simavr."""

import random
import subprocess
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from pupiledge import EventTimes
from pupiledge.behaviour.lids import LidWatcher
from pupiledge.records import lines
from pupiledge.records.record import Counts
from pupiledge.sinks import parse_destination
from support import CHECKOUT, guides, servos, videos, wire
from support.heads import PEOPLE, looking
from support.processes import run
from support.servos import SKETCH, person

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")
STRICT = ["-Wall", "-Wextra", "-Werror"]
CENTRE, REST, SHUT_US, OPEN_US = (1500, 1500), (1500,) * 4, 1300, 1700
FOLLOW, PUPPET, NEITHER, SILENCE = b"!4\n", b"!8\n", b"!0\n", b"\n"
LOST = None
OPEN, SHUT = person(), person("shut", "shut")
JITTER_US = 12  # the library ends a pulse in an interrupt, which may wait for the clock's or the UART's


class Outputs(NamedTuple):
    pan_us: float
    tilt_us: float
    left_lid_us: float
    right_lid_us: float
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
        [*STRICT, "-std=gnu11", *SKETCH.glob("*.c")],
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
    """`uno(data)` is what the board puts out after each line of `data`."""
    tool("simavr")
    simulator, source = firmware.with_name("run_uno"), Path(__file__).with_name("run_uno.c")
    run(tool("gcc"), *STRICT, "-O2", "-isystem", "/usr/include/simavr", source, "-lsimavr", "-o", simulator)

    def send(data, fps=30):
        printed = subprocess.run(
            [simulator, firmware, str(fps)], input=data, capture_output=True, check=True, timeout=300
        ).stdout
        rows = [line.split()[1:] for line in printed.splitlines() if line.startswith(b"row ")]
        return [Outputs(*map(float, row)) for row in rows]

    return send


def eye(u, v, valid=True):
    return wire.LEFT._replace(u=u, v=v, valid=valid)


def line(left, right=None):
    return lines.encode(wire.record(0, left, right or left))


def assert_pulses(outputs, expected):
    np.testing.assert_allclose([(row.pan_us, row.tilt_us) for row in outputs], expected, rtol=0, atol=JITTER_US)


def stream(*parts, first=0):
    """Each part is a record, or LOST, and for how many frames."""
    records = [record for record, count in parts for _ in range(count)]
    return b"".join(servos.encode(r._replace(seq=seq)) if r else SILENCE for seq, r in enumerate(records, first))


def closings(outputs):
    """For the figure's left lid and its right, how many frames each closing lasted."""
    shut = np.array(outputs)[:, 2:4].T < SHUT_US + 2 * JITTER_US
    return [[len(list(frames)) for is_shut, frames in groupby(lid) if is_shut] for lid in shut]


def assert_servos(row, expected):
    np.testing.assert_allclose(row[:4], expected, rtol=0, atol=JITTER_US)


def test_the_sketch_fits_an_uno_and_leaves_half_its_memory(tool, firmware):
    text, data, bss = map(int, run(tool("avr-size"), firmware).stdout.splitlines()[1].split()[:3])
    assert text + data < 32_256 and data + bss < 1024


def test_default_lines_move_the_eyes_hold_through_a_blink_and_return_to_the_centre(uno):
    shut = eye(0.3, 0.3, valid=False)
    looks = line(eye(0.05, -0.05), eye(0.15, -0.05)) + line(eye(0.9, -0.9)) + line(shut, eye(-0.1, 0.01))
    outputs = uno(looks + line(shut) * 21, fps=10)
    assert_pulses(outputs[:12], [(1750, 1500), (2000, 1000)] + [(1250, 1750)] * 10)
    assert_servos(outputs[11], (1250, 1750, OPEN_US, OPEN_US))
    assert_servos(outputs[-1], REST)
    assert all(row.led for row in outputs[:12]) and not any(row.led for row in outputs[13:])


def test_a_damaged_line_moves_nothing(uno):
    good = line(eye(0.1, -0.05))
    damaged = good.replace(b",100,", b",900,", 1) + stream((person(yaw=20), 1)).replace(b",2000,", b",2900,")
    assert_pulses(uno(damaged + good[20:] + good, fps=10), [CENTRE] * 3 + [(1750, 1500)])


@pytest.mark.parametrize("released", [False, True])
def test_the_trackers_default_bytes_move_the_servos(uno, tmp_path, released):
    if released:
        data = (CHECKOUT / "tests/released/37460e1/lines.bin").read_bytes()
    else:
        data = servos.sent_by(["track", "demo", "--frames", "10", "--out", f"serial:{servos.PORT}"], tmp_path)
    outputs = uno(data, fps=10)
    assert outputs[0].baud == pytest.approx(parse_destination("serial:/dev/ttyACM0").baud, rel=0.025)
    seen = [(row, record) for row, record in zip(outputs, wire.read_lines(data), strict=True) if record["left"]]
    assert len(seen) >= 3
    for row, record in seen:
        u, v = np.mean([(each["u"], each["v"]) for each in (record["left"], record["right"]) if each], axis=0)
        assert_pulses([row], [np.clip((1500 + 500 * u / 0.2, 1500 + 500 * (v + 0.05) / 0.12), 1000, 2000)])


def test_the_pins_choose_between_a_mirror_a_puppet_and_following_while_it_runs(uno):
    # The person is to the figure's left and above it. They look to their own left and down, with their left eye shut.
    pose = stream((person("shut", "open", yaw=15, pitch=5, bearing=-6, elevation=10), 3))
    outputs = uno(pose + PUPPET + pose + FOLLOW + pose + b"!12\n" + pose + NEITHER + pose)
    mirror, puppet, following, following_puppet, mirror_again = outputs[2::3]
    assert_servos(mirror, (1750, 1625, OPEN_US, SHUT_US))
    assert_servos(puppet, (1250, 1625, SHUT_US, OPEN_US))
    assert_servos(following, (1400, 1250, OPEN_US, SHUT_US))
    assert_servos(following_puppet, (1400, 1250, SHUT_US, OPEN_US))
    assert_servos(mirror_again, mirror[:4])


def test_no_angle_takes_a_servo_past_its_ends(uno):
    outputs = uno(stream((person(yaw=90, pitch=-90), 3), (person(yaw=-90, pitch=90), 3)))
    assert_pulses(outputs[2::3], [(2000, 1000), (1000, 2000)])


BLINKED, HIDDEN = person(blink=1), person("hidden", "hidden")
STORIES = {
    "a blink": ([(SHUT, 6), (BLINKED, 1)], 1, 1),
    "a blink of one frame": ([(SHUT, 1), (BLINKED, 1)], 1, 1),
    "a blink that shuts no eye": ([(person(openness=0.1), 2), (BLINKED, 1)], 1, 1),
    "a blink that shuts one eye": ([(person("shut", "open"), 2), (BLINKED, 1)], 1, 1),
    "a blink that is counted late": ([(SHUT, 2), (person(openness=0.4), 14), (BLINKED, 1)], 1, 1),
    "a lost blink": ([(LOST, 6), (BLINKED, 1)], 1, 1),
    "a blink whose end is lost": ([(SHUT, 2), (LOST, 40), (BLINKED, 1)], 1, 1),
    "two lost blinks": ([(LOST, 20), (person(blink=2), 8)], 2, 2),
    "very many lost blinks": ([(LOST, 2), (person(blink=256), 20)], 2, 2),
    "a blink and a lost one": ([(SHUT, 2), (BLINKED, 8), (LOST, 4), (person(blink=2), 1)], 2, 2),
    "an uncounted closing and a lost blink": ([(SHUT, 2), (OPEN, 22), (LOST, 4), (BLINKED, 1)], 2, 2),
    "a long blink with a miss": (
        [(SHUT, 15), (HIDDEN, 3), (SHUT, 12), (person("shut", "shut", long_blink=1), 5), (person(long_blink=1), 1)],
        1,
        1,
    ),
    "a left wink": ([(person("shut", "open"), 8), (person(wink_left=1), 1)], 0, 1),
    "a lost right wink": ([(LOST, 8), (person(wink_right=1), 1)], 1, 0),
    "one hidden eye": ([(person("hidden", "open"), 1)], 0, 0),
    "two hidden eyes": ([(HIDDEN, 1)], 0, 0),
    "a blink beside a hidden eye": ([(person("hidden", "shut"), 3), (person("hidden", "open", blink=1), 1)], 1, 1),
}


@pytest.mark.parametrize("story", STORIES)
def test_each_closing_is_played_once_and_slowly_enough_for_a_servo(uno, story):
    parts, left, right = STORIES[story]
    outputs = uno(stream((OPEN, 3), *parts, (parts[-1][0], 14), first=65530))  # the counter wraps on the way
    lengths = closings(outputs)
    assert [len(lid) for lid in lengths] == [left, right]
    assert all(frames >= 4 for lid in lengths for frames in lid)
    assert_servos(outputs[-1], (*CENTRE, OPEN_US, OPEN_US))


@pytest.mark.parametrize(("fps", "loss"), [(15, 0.3), (30, 0), (30, 0.6), (120, 0.3)])
def test_the_lids_shut_as_often_as_the_tracker_counts_whatever_is_lost(uno, fps, loss):
    rng, shares = random.Random(fps), [(1, 1)] * fps
    for _ in range(15):
        lowest, seconds = rng.choice([((0, 0), 0.07), ((0, 0), 0.3), ((0, 0), 1.3), ((0.4, 0.4), 0.1), ((0, 1), 0.4)])
        shares += [lowest[:: rng.choice([1, -1])]] * round(seconds * fps) + [(1, 1)] * round(rng.uniform(0.8, 2) * fps)
    watcher, counts, parts = LidWatcher(EventTimes()), Counts(), []
    for frame, pair in enumerate(shares):
        record = person(*("open" if share else "shut" for share in pair))
        eyes = zip((record.sample.left, record.sample.right), pair, strict=True)
        left, right = (each._replace(gap=0.3 * share, openness=0.9 * share) for each, share in eyes)
        counts = counts.after(watcher.events(right, left, frame / fps))
        record = record._replace(sample=record.sample._replace(left=left, right=right), counts=counts)
        parts.append((LOST if rng.random() < loss else record, 1))
    blinks = counts.blink + counts.long_blink
    assert blinks + counts.wink_left + counts.wink_right == 15
    played = [len(lid) for lid in closings(uno(stream(*parts), fps))]
    assert played == [blinks + counts.wink_right, blinks + counts.wink_left]


def test_narrowed_eyes_lower_the_lids_by_two_fifths_at_most(uno):
    outputs = uno(stream((person(openness=0.6), 3), (person(openness=0.05), 3)))
    assert_servos(outputs[2], (*CENTRE, 1620, 1620))
    assert_servos(outputs[5], (*CENTRE, 1540, 1540))


@pytest.mark.parametrize(("counter", "counts"), [(5000, {}), (5000, {"blink": 9}), (65530, {"wink_left": 1})])
def test_a_restart_of_the_board_or_the_tracker_is_no_blink(uno, counter, counts):
    data = stream((person(blink=7), 4), first=counter) + stream((person(**counts), 8))
    assert closings(uno(data)) == [[], []]


def test_blinks_are_played_after_a_restart(uno):
    data = stream((person(blink=7), 4), first=5000) + stream((OPEN, 4), (BLINKED, 14))
    assert [len(lid) for lid in closings(uno(data))] == [1, 1]


def test_the_gaze_holds_while_the_eyes_are_shut_and_rests_while_they_are_hidden(uno):
    shut, hidden = (person(state, state, yaw=-20, pitch=20) for state in ("shut", "hidden"))
    outputs = uno(stream((person(yaw=15), 1), (shut, 20), (hidden, 22)), fps=10)
    assert_pulses(outputs[:29], [(1750, 1500)] * 29)
    assert_servos(outputs[-1], (*CENTRE, OPEN_US, OPEN_US))


@pytest.mark.parametrize("nothing", [LOST, wire.record(0, None)], ids=["silence", "nobody"])
def test_all_four_servos_ease_to_rest(uno, nothing):
    outputs = uno(stream((person(yaw=30, pitch=-20), 3), (nothing, 65)))
    assert_servos(outputs[28], (2000, 1000, OPEN_US, OPEN_US))
    assert_servos(outputs[-1], REST)
    assert outputs[28].led and not outputs[-1].led
    places = np.array(outputs[28:])[:, :4] - 1500
    share = places / places[0]
    assert np.diff(share, axis=0).min() > -0.12 and np.diff(share, axis=0).max() < 0.06
    assert share[7, 0] > 0.93 and 0.35 < share[19, 0] < 0.65 and share[31, 0] < 0.07  # slow at both ends


def test_no_line_is_missed_at_120_frames_a_second(uno):
    # Each eye is shut in a single line, and no count tells of it.
    counts = dict.fromkeys(("blink", "fixation", "dwell"), 99999) | {"yaw": -12, "pitch": -12, "bearing": -12}
    parts = [(person(**counts), 29), (person("shut", "shut", **counts), 1)] * 6 + [(person(**counts), 9)]
    assert [len(lid) for lid in closings(uno(stream(*parts), fps=120))] == [6, 6]


def test_a_rendered_person_moves_the_figure_through_the_guides_command(uno, renderer, tmp_path):
    ahead = PEOPLE[0]
    # In the picture, the person looks right and down, and later sits to the left and above.
    aside, moved = looking(ahead, 20, 12), replace(ahead, position=(-0.08, -0.05, 0.45))
    blink, left_wink = replace(aside, closure=(1, 1)), replace(aside, closure=(0, 1))
    scenes = [(ahead, 15), (aside, 15), (blink, 2), (aside, 20), (left_wink, 10), (aside, 15), (moved, 20)]
    greys = [grey for scene, count in scenes for grey in [renderer.render(scene)[0]] * count]
    video = videos.encode(tmp_path / "person.mp4", greys)
    [_, *options] = guides.commands("animatronics.md")[-1]
    data = servos.sent_by(["track", video, *options], tmp_path)

    copying = uno(data)
    assert len(copying) == len(greys) and [len(lid) for lid in closings(copying)] == [1, 2]
    assert copying[29].pan_us > copying[14].pan_us + 200 and copying[29].tilt_us > copying[14].tilt_us + 150
    assert np.ptp([row.pan_us for row in copying[28:40]]) < 40

    sent = data.splitlines(keepends=True)
    sent[29:34], sent[51:64] = [SILENCE] * 5, [SILENCE] * 13
    following = uno(FOLLOW + b"".join(sent))
    assert [len(lid) for lid in closings(following)] == [1, 2]
    assert abs(following[28].pan_us - following[14].pan_us) < 25
    assert following[-1].pan_us < 1400 and following[-1].tilt_us < 1400
