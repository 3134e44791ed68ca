import subprocess
import sys

import pytest

from pupiledge.errors import UsageError
from pupiledge.sinks import Outputs, parse_destination
from pupiledge.sinks.recording import CsvRecording, JsonRecording
from pupiledge.sinks.serial_link import SerialDestination
from pupiledge.sinks.standard_output import StandardOutput
from pupiledge.sinks.udp import OscDestination, UdpDestination


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-", StandardOutput("json", "")),
        ("-?format=csv", StandardOutput("csv", "")),
        ("a b.jsonl", JsonRecording("json", "a b.jsonl")),
        ("12:30/what?.CSV", CsvRecording("csv", "12:30/what?.CSV")),
        ("udp://desk.local:5005", UdpDestination("json", "desk.local", 5005)),
        ("UDP://[::1]:5005/?Format=Binary", UdpDestination("binary", "::1", 5005)),
        ("udp://[fe80::1%eth0]:1", UdpDestination("json", "fe80::1%eth0", 1)),
        (
            "osc://239.1.2.3:9000?ttl=4&interface=wlan0",
            OscDestination("osc", "239.1.2.3", 9000, ttl=4, interface="wlan0"),
        ),
        ("serial:/dev/serial0", SerialDestination("lines", "/dev/serial0", baud=115200)),
        ("serial:///dev/ttyUSB0?baud=57600&format=binary", SerialDestination("binary", "/dev/ttyUSB0", baud=57600)),
        (
            "serial:/dev/serial/by-path/usb-0:1.2:1.0",
            SerialDestination("lines", "/dev/serial/by-path/usb-0:1.2:1.0"),
        ),
    ],
)
def test_forms(text, expected):
    assert parse_destination(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected -"),
        ("out.txt", "NAME.jsonl"),
        ("tcp://host:1/a.csv", "udp://HOST:PORT"),
        ("/dev/ttyACM0", "write serial:/dev/ttyACM0"),
        ("udp://host", "udp://HOST:PORT"),
        ("udp://::1:5005", "square brackets"),
        ("udp://host:0", "from 1 to 65535"),
        ("udp://host:70000", "from 1 to 65535"),
        ("udp://192.168.1.300:5", "not an IP address"),
        ("udp://a..b:5", "not a host name"),
        ("udp://host:5?format=csv", "json or binary"),
        ("osc://host:5?format=binary", "unknown option 'format'"),
        ("serial:", "name the device"),
        ("serial:/dev/x?buad=9600", "takes baud, format"),
        ("serial:/dev/x?baud=fast", "whole number"),
        ("serial:/dev/x?baud", "needs a value"),
        ("serial:/dev/x?baud=9600&baud=300", "twice"),
        ("a\0.csv", "zero byte"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(UsageError, match=cause) as error:
        parse_destination(text)
    assert repr(text) in str(error.value)


def test_one_place_cannot_be_named_twice(tmp_path):
    with pytest.raises(UsageError, match="twice"):
        Outputs([f"{tmp_path}/a.csv", f"{tmp_path}/./a.csv"], fps=None, live=False)
    assert not list(tmp_path.iterdir())


def test_a_sink_is_imported_only_when_it_is_named():
    code = "import sys; from pupiledge.sinks import Outputs; Outputs(['-'], fps=30, live=True); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "pupiledge.sinks.standard_output" in modules
    assert not {"serial", "pupiledge.sinks.serial_link", "pupiledge.sinks.udp"} & set(modules)


def test_an_impossible_ipv6_zone_is_a_mistake():
    with pytest.raises(UsageError, match="not an IP address"):
        parse_destination("udp://[::1%a..b]:5005")
