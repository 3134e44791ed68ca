import random
import re
from pathlib import Path

import pytest

from pupiledge.app.settings import OPTIONS, Settings, load_settings
from pupiledge.errors import UsageError
from support.running import pupiledge

ROOT = Path(__file__).parents[2]
EXAMPLE = (ROOT / "firmware_scripts/pupiledge.toml").read_text()
EVERYTHING = re.sub(r"(?m)^#(?=\w)", "", EXAMPLE)


@pytest.fixture
def load(tmp_path):
    def read(content, **flags):
        path = tmp_path / "pupiledge.toml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(flags, path)

    return read


def test_the_example_sets_nothing_and_shows_every_option(load):
    assert load(EXAMPLE) == Settings()
    assert set(re.findall(r"(?m)^(\w+) =", EVERYTHING)) == set(OPTIONS) == set(Settings._fields)
    assert load(EVERYTHING).capture.size == (640, 480)


def test_the_manual_lists_every_option():
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", (ROOT / "docs/reference/configuration.md").read_text())) == set(
        OPTIONS
    )


def test_a_windows_editor_changes_nothing(load):
    assert load(EVERYTHING.replace("\n", "\r\n").encode("utf-8-sig")) == load(EVERYTHING)


def test_other_spellings_mean_the_same(load):
    clean = load('source = "picam:1"\nout = ["a.csv"]\nsize = "320x240"\nfps = 15\nsave_count = 9\neyes = "svr"')
    typed = load('Source = "PiCam:1"\nOUT = "a.csv"\nsize = [320, 240]\nfps = "15.0"\nsave-count = 9\neyes = "SVR"')
    assert typed == clean


def test_flags_override_the_file(load):
    settings = load('out = ["a.csv"]\nmirror = true\nfps = 15', out=["b.csv"], mirror=False, fps=None)
    assert (settings.out, settings.mirror, settings.fps) == (("b.csv",), False, 15)


@pytest.mark.parametrize(
    ("text", "flags", "address"),
    [
        ("", {}, None),
        ("preview = true", {}, ("127.0.0.1", 8080)),
        ("preview_address = 81", {}, ("127.0.0.1", 81)),
        ('preview = false\npreview_address = "0.0.0.0:81"', {}, None),
        ("preview = false", {"preview_address": "[::1]:82"}, ("::1", 82)),
        ("preview_address = 81", {"preview": False}, None),
    ],
)
def test_the_preview_is_off_unless_asked_for(load, text, flags, address):
    assert load(text, **flags).served_at == address


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rotation = 90", "unknown key 'rotation'; the nearest valid one is 'rotate'"),
        ("output = []", "unknown key 'output'; the nearest valid one is 'out'"),
        ("rotate = 45", "rotate: expected one of 0, 90, 180, 270, not 45"),
        ('mirror = "no"', "mirror: expected true or false"),
        ("frames = true", "frames: expected a whole number"),
        ("frames = 0", "frames: expected a whole number"),
        ("fps = nan", "fps: expected a rate from 1 to 1000"),
        ('size = "9000x9000"', "size: expected WIDTHxHEIGHT"),
        ('source = "pi camera"', "expected picam[:N], usb:N"),
        ('source = "usb:first"', "write usb:N"),
        ('out = ["udp://127.0.0.1"]', "out: destination 'udp://127.0.0.1'"),
        ("out = [5005]", "out: expected text"),
        ("preview_address = 70000", "preview_address: expected PORT or HOST:PORT"),
        ("fps = 30\nsource = demo\n", "line 2, column 10): 'source = demo'"),
        ("fps = 30\nFPS = 15", "fps is set twice"),
        (r'source = "C:\Users\me\talk.mp4"', "put a Windows path in 'single quotes'"),
        (r'out = ["D:\takes\new.csv"]', "out holds a control character; a backslash"),
        ("[camera]\nfps = 30", "has no sections"),
        ("fps = 30".encode("utf-16"), "not UTF-8"),
        pytest.param("#" * 70_000, "at most 64 KB", id="long"),
        pytest.param("out = " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(UsageError, match=r"pupiledge\.toml: ") as caught:
        load(text)
    assert message in str(caught.value)


def test_any_damage_gives_settings_or_a_usage_error(load):
    rng, outcomes = random.Random(0), set()
    values = ["0", "-1", "1e400", "9" * 5000, '""', '"\\u0000"', "[]", "[[1]]", "{}", "1979-05-27", "true", '"~x/"']
    texts = [f"{key} = {value}" for key in OPTIONS for value in values]
    settings = "".join(line for line in EVERYTHING.splitlines(keepends=True) if line[0].isalpha()).encode()
    for _ in range(300):
        place = rng.randrange(len(settings))
        texts.append(settings[:place] + rng.randbytes(rng.randrange(2)) + settings[place + rng.randrange(3) :])
    for text in texts:
        try:
            outcomes.add(type(load(text)))
        except UsageError:
            outcomes.add(UsageError)
    assert outcomes == {Settings, UsageError}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--config", "absent.toml"], "absent.toml: No such file"), (["--rotate", "1"], "--rotate: expected one of")],
)
def test_a_mistake_exits_with_status_2(arguments, message):
    result = pupiledge("track", "demo", *arguments)
    assert (result.returncode, result.records) == (2, []) and message in result.stderr
