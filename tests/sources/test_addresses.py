import traceback

import pytest

from pupiledge.app.settings import load_settings
from pupiledge.errors import UsageError
from pupiledge.sources import parse_source
from support.running import pupiledge


def refusal(flags, config=None):
    with pytest.raises(UsageError) as caught:
        load_settings(flags, config)
    return "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("text", "name", "login", "target"),
    [
        ("RTSP://admin:hunter2@Cam/a?b=c", "rtsp://cam", ("admin", "hunter2"), "/a?b=c"),
        ("http://me@home:hunter2@#!@[::1]:81/a b", "http://[::1]:81", ("me@home", "hunter2@#!"), "/a%20b"),
        ("https://a:hunter2%2F@cam", "https://cam", ("a", "hunter2/"), ""),
        ("rtsp://cam:8554/user=a&password=hunter2", "rtsp://cam:8554", (None, ""), "/user=a&password=hunter2"),
    ],
)
def test_an_address_shows_only_its_host(text, name, login, target):
    spec = parse_source(text)
    assert (spec.path, (spec.address.user, spec.address.password), spec.address.target) == (name, login, target)
    assert "hunter2" not in f"{spec} {spec!r} {spec.address}"


@pytest.mark.parametrize(
    "text",
    [
        *("rtsp://a:hunter2/x@cam/", "http://a:123/hunter2@cam/", "http://a:hunter2?@cam/", "rtsp://a:hunter2"),
        *("rtsp://a:[hunter2]@cam/", "rtsp://a:hunter2@/", "rtsp://a:hunter2@cam:99999/", "rtsp://a:hunter2@c m/"),
        *("rtps://a:hunter2@cam/", "rtsps://cam/hunter2", "rtsp:/a:hunter2@cam/", "rtsp//a:hunter2@cam/x.png"),
        *("a:hunter2@cam/video", "cam/video?key=hunter2", "cam/a.jpg?key=hunter2.jpg", "usb:hunter2@cam"),
        *("replay:rtsp://a:hunter2@cam/", "'rtsp://a:hunter2@cam/'", "rtmp://cam/live/hunter2"),
        *("a:hunter2?b=c@cam/video", "rtmp://cam/hunter2?b=c", "cam/password=hunter2?b=c"),
    ],
)
def test_a_mistyped_address_is_refused_and_not_quoted(text):
    assert "hunter2" not in refusal({"source": text})


@pytest.mark.parametrize("flags", [{"out": ["rtsp://a:hunter2@cam/"]}, {"fps": "http://cam/?t=hunter2"}])
def test_an_address_after_the_wrong_flag_is_not_quoted(flags):
    assert "hunter2" not in refusal(flags)


@pytest.mark.parametrize(
    "line",
    [
        *("source = rtsp://a:hunter2@cam/", 'source = "rtsp://a:hunter2', 'source = "http://a:hunter2\\q@cam/"'),
        *('source = ["rtsp://a:hunter2@cam/"]', '"rtsp://a:hunter2@cam/" = 1', "rtsp://a:hunter2@cam/"),
        *("password = hunter2", 'source = "demo"\nsource = "http://cam/?k=hunter2"', '["rtsp://a:hunter2@cam/"]'),
        *('source: "rtsp://a:hunter2' + "x" * 200 + '@cam/"', 'source = "a:hunter2"@cam/"'),
    ],
)
def test_a_mistake_in_the_configuration_does_not_quote_a_password(tmp_path, line):
    (tmp_path / "c.toml").write_text(line + "\n")
    assert "hunter2" not in refusal({}, tmp_path / "c.toml")


def test_a_file_that_looks_like_an_address_is_still_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "12:00 me@home.mp4").touch()
    assert parse_source("12:00 me@home.mp4").kind == parse_source("/drive/me@home/missing.mp4").kind == "video"


@pytest.mark.parametrize("line", ["{}", "track --source={}", "doctor demo {}", "track --config {}", "locate {}"])
def test_an_address_in_the_wrong_place_on_the_command_line_is_not_quoted(line):
    result = pupiledge(*line.format("rtsp://a:hunter2@127.0.0.1/").split())
    assert result.returncode and "rtsp://..." in result.stderr and "hunter2" not in result.stderr


@pytest.mark.parametrize("place", ["eyes.csv", "udp://127.0.0.1:5005"])
def test_a_destination_with_a_wrong_option_can_still_be_told_from_the_others(place):
    assert f"'{place}?...': unknown option 'splt'" in refusal({"out": ["-", f"{place}?splt=1h"]})
