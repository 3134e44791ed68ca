import random
import socket
from xml.etree import ElementTree

import pytest

from pupiledge import Eye, Gaze, Sample, Screen
from pupiledge.behaviour.fixations import FixationWatcher
from pupiledge.behaviour.times import EventTimes
from pupiledge.sinks.servers.connection import Dismissed, House
from pupiledge.sinks.servers.limits import MESSAGE_BYTES
from pupiledge.sinks.servers.opengaze.connection import OpenGazeConnection
from pupiledge.sinks.servers.opengaze.messages import Parser
from pupiledge.sinks.servers.opengaze.readings import GROUPS, Readings
from support import desks
from support.running import PATIENCE_S, until
from support.serving import FPS, OpenGazeClient, read_to_the_end

OPEN, SHUT = (Eye(1, 1, 0, 0, 1, 1, valid) for valid in (True, False))
FIVE = [(0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]


@pytest.fixture
def served(serve):
    return serve("opengaze://127.0.0.1:0")


def test_each_client_gets_what_it_has_switched_on_and_no_pupil_size(served):
    greedy, modest = OpenGazeClient(served.port).enable(*GROUPS, "DATA"), OpenGazeClient(served.port).enable("COUNTER")
    served.frame(Sample(True, SHUT, OPEN, screen=Screen(0.25, 0.75)))
    rec = greedy.next()
    assert [rec[f"{eye}POG{part}"] for eye in "BRL" for part in "XYV"] == [
        *("0.25000", "0.75000", "1") * 2,
        *("-1.00000", "-1.00000", "0"),
    ]
    assert [rec[name] for name in ("LPV", "RPV", "LPUPILV", "RPUPILV")] == ["0"] * 4
    assert not {"LPD", "RPD", "LPS", "LPUPILD", "RPUPILD", "USER"} & rec.keys()
    assert modest.enable("DATA").before == []
    served.frame()
    assert modest.next() == {"tag": "REC", "CNT": "1"} and greedy.next()["BPOGV"] == "0"
    assert modest.ask("ENABLE_SEND_GSR", STATE=1)["STATE"] == "0" and modest.ask("NEW", "GET")["ID"] == "NEW"
    assert modest.ask("CALIBRATE_DELAY", VALUE="nan")["VALUE"] == "0.5"


def test_fixations_are_the_recorded_ones_told_while_they_last(served):
    client, watcher = OpenGazeClient(served.port).enable("POG_FIX", "DATA"), FixationWatcher(EventTimes())
    recs, events = [], []
    for frame, x in enumerate([0.2, 0.22] * 3 + [None] * 2 + [0.21] * 2 + [0.8] * 6 + [None] * 6):
        events += watcher.events(Gaze(40 * (x or 0), 0, bool(x)), frame / FPS)
        served.fixation_start = watcher.under_way()
        served.frame(Sample(True, OPEN, OPEN, screen=x and Screen(x, 0.5)))
        recs.append(client.next())
    last = {rec["FPOGID"]: rec for rec in recs if rec["FPOGV"] == "1"}
    told = [float(rec[name]) for rec in last.values() for name in ("FPOGS", "FPOGD", "FPOGX")]
    first, second = *events, *watcher.end()
    assert told == pytest.approx([*first[1:], 0.21, *second[1:], 0.8], abs=0.002)
    assert (recs[7]["FPOGV"], recs[7]["FPOGX"]) == ("0", recs[5]["FPOGX"]) and recs[-1]["FPOGX"] == "-1.00000"


@pytest.mark.parametrize("text", ["trial 1", 'he said "a=b" & <left/>', "=1+1", "größer 目 😀", "two\r\nlines", "007"])
def test_a_mark_stays_text_and_is_answered_after_its_record(served, text):
    client = OpenGazeClient(served.port).enable("USER_DATA", "DATA")
    client.send("USER_DATA", VALUE=text, DUR=1)
    until(lambda: served.desk.marks)
    assert served.frame().marks == (text,)
    assert client.next()["USER"] == client.next()["VALUE"] == text.replace("\r\n", "  ")
    assert served.frame().marks == () and client.next()["USER"] == ""


@pytest.mark.parametrize("text", ['<img src="a"/>\n<br/>\n', '<br/>\r\n<img src="a" />\r\n<hr a="b"/>\r\n'])
def test_a_mark_may_be_lines_of_html(served, text):
    OpenGazeClient(served.port).ask("USER_DATA", VALUE=text, DUR=1)
    assert served.frame().marks == (text,)


def test_a_mark_ends_wherever_the_next_message_is_cut():
    mark, following = b'<SET ID="USER_DATA" VALUE="<br/>\r\n" />\r\n', b'<GET ID="API_ID" />\r\n'
    for cut in range(len(mark + following)):
        parser = Parser()
        first, second = (list(parser.messages(part)) for part in ((mark + following)[:cut], (mark + following)[cut:]))
        assert len(first) == (cut >= len(mark))
        assert [message.values.get("VALUE") for message in first + second] == ["<br/>\r\n", None]


def test_a_mark_that_is_cut_after_a_line_of_html_stays_whole():
    parser, parts = Parser(), [b'<GET ID="API_ID" />\r\n<SET ID="USER_DATA" VALUE="<img src="a"/>\n', b'<p>" />\r\n']
    values = [message.values.get("VALUE") for part in parts for message in parser.messages(part)]
    assert values == [None, '<img src="a"/>\n<p>']


def test_a_malformed_mark_does_not_swallow_the_next_message():
    with pytest.raises(Dismissed):
        list(
            Parser().messages(b'<SET ID="USER_DATA" VALUE="a" DUR=1 />\r\n<SET ID="ENABLE_SEND_DATA" STATE="1" />\r\n')
        )


def test_the_closing_zero_is_no_mark_and_a_refused_one_is_told(served):
    client = OpenGazeClient(served.port)
    assert client.ask("USER_DATA", VALUE="0", DUR=1)["VALUE"] == "0"
    assert "1000_bytes" in client.ask("USER_DATA", VALUE="x" * 1001)["REASON"] and not served.desk.marks


def calibrate(served, client, look, lists_dots=False):
    """The numbers of the dots that were announced, the result and its summary."""
    client.ask("CALIBRATE_CLEAR")
    for x, y in FIVE:
        client.ask("CALIBRATE_ADDPOINT", X=x, Y=y)
    assert not lists_dots or client.ask("CALIBRATE_ADDPOINT", "GET")["PTS"] == "5"
    client.ask("CALIBRATE_START", STATE=1)
    told = []

    def has_ended():
        served.frame(look((float(told[-1]["CALX"]), float(told[-1]["CALY"])) if told else FIVE[0]))
        client.ask("API_ID", "GET")
        told.extend(message for message in client.before if message["ID"] != "CALIB_RESULT_PT")
        return told and told[-1]["ID"] == "CALIB_RESULT"

    until(has_ended)
    return [int(dot["PT"]) for dot in told[:-1]], told[-1], client.ask("CALIBRATE_RESULT_SUMMARY", "GET")


def valid(result):
    return [name for name, value in result.items() if name[1] == "V" and value == "1"]


def test_a_calibration_is_saved_and_a_worse_one_is_refused_and_told(served, monkeypatch):
    monkeypatch.setattr("pupiledge.sinks.servers.limits.MESSAGES_PER_S", 1e9)
    client, person = OpenGazeClient(served.port), desks.Desk()
    numbers, result, summary = calibrate(served, client, person.look)
    assert numbers == [1, 2, 3, 4, 5] and len(result) == 2 + 8 * 5 and len(valid(result)) == 10
    assert (float(result["LX3"]), float(result["RY3"])) == pytest.approx((0.9, 0.1), abs=0.05)
    assert (summary["VALID_POINTS"], summary["SAVED"]) == ("5", "1")
    assert float(summary["AVE_ERROR"]) == pytest.approx(1920 * served.kept.calibration.error, abs=0.01)
    saved = served.kept.path.read_bytes()

    def careless(dot):
        return person.look((dot[0] + 0.1 * (dot[0] == dot[1]), dot[1]))

    numbers, result, summary = calibrate(served, client, careless)
    assert (
        numbers == [1, 2, 3, 4, 5] and not valid(result) and (summary["VALID_POINTS"], summary["SAVED"]) == ("0", "0")
    )
    assert "better" in summary["REASON"] and not {" ", "="} & set(summary["REASON"])
    numbers, result, summary = calibrate(served, client, careless, lists_dots=True)  # as PyGaze needs it
    assert numbers == [1, 2, 3, 4, 5, 6] and valid(result) == ["LV5"] and summary["VALID_POINTS"] == "0"
    assert served.kept.path.read_bytes() == saved


def test_a_second_calibration_is_refused_until_the_first_client_has_left(served):
    first, second = OpenGazeClient(served.port), OpenGazeClient(served.port)
    for client in (first, second):
        client.ask("CALIBRATE_START", STATE=1)
    served.frame(), served.frame()
    assert first.next()["ID"] == "CALIB_START_PT" and second.next()["ID"] == "CALIB_RESULT"
    assert second.ask("CALIBRATE_RESULT_SUMMARY", "GET")["REASON"].startswith("another_page_or_program")
    first.close()
    until(lambda: served.frame() and not served.desk.is_busy)


@pytest.mark.parametrize("start", [b"POST / HTTP/1.1\r\nHost: a\r\n\r\n", b"GET /", b"\x16\x03\x01", b"<a>\r\n"])
def test_a_connection_that_begins_as_something_else_is_dropped_unheard(served, start):
    with socket.create_connection(("127.0.0.1", served.port), PATIENCE_S) as peer:
        peer.sendall(start + b'<SET ID="USER_DATA" VALUE="in" />\r\n')
        assert read_to_the_end(peer) == b"" and not served.desk.marks


GOOD = [
    b'<SET ID="USER_DATA" VALUE="a "b" c" DUR="1" />\r\n',
    b'<SET ID="CALIBRATE_ADDPOINT"  X="0.5" Y="0.1" />\r\n',
    b'<SET ID="SCREEN_SIZE" X="0" Y="0" WIDTH="800" HEIGHT="600"/>\n',
    b'<SET ID="CALIBRATE_START" STATE="1" />\r\n',
    b'<SET ID="CALIBRATE_TIMEOUT" VALUE="0" />\r\n',
    b'<SET ID="CALIBRATE_DELAY" VALUE="0" />\r\n',
    b'<SET ID="CALIBRATE_CLEAR" />\r\n',
    b'<SET ID="ENABLE_SEND_DATA" STATE="1" />\r\n',
    b'<SET ID="ENABLE_SEND_USER_DATA" STATE="1" />\r\n',
    b'<GET ID="CALIBRATE_RESULT_SUMMARY" />\r\n',
]
SPICE = [b"", b'"', b"<", b"/>", b"\r\n", b"\0", b"\xff", b"nan", b"e999", b"-", b"&", b"\xef\xbf\xbf", b'a="" ' * 900]


def fuzzed(rng):
    data = bytearray(b"".join(rng.choices(GOOD, k=8)))
    for _ in range(rng.randrange(4)):
        place = rng.choice([rng.randrange(len(data)), data.find(b'"', rng.randrange(len(data))) + 1])
        data[place : place + rng.choice([0, 0, 1, 9])] = rng.choice([*SPICE, rng.randbytes(2)])
    return bytes(data)


def in_pieces(data, rng):
    cuts = sorted(rng.choices(range(len(data)), k=6))
    return [data[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def parsed(pieces):
    parser, messages = Parser(), []
    try:
        for piece in pieces:
            for message in parser.messages(piece):
                messages.append(message)
            assert len(parser._pending) < MESSAGE_BYTES
    except Dismissed as cause:
        messages.append(str(cause))
    return messages


def test_fuzzed_input_reads_alike_however_it_is_cut():
    rng, ends = random.Random(0), set()
    for _ in range(1500):
        data = fuzzed(rng)
        whole = parsed([data])
        assert whole == parsed(in_pieces(data, rng)), data
        ends.update(end for end in whole if isinstance(end, str))
    assert len(ends) == 4  # every way to be dropped was tried


def test_fuzzed_input_gets_well_formed_answers_or_ends_its_connection(served):
    rng, house, tags = random.Random(1), House(served.desk, lambda _: True, lambda _: None), set()
    for _ in range(300):
        near, far = socket.socketpair()
        with near, far:
            connection = OpenGazeConnection(near, house)
            try:
                for piece in in_pieces(fuzzed(rng), rng):
                    connection.receive(piece)
                    connection.pass_on(Readings(lambda: None).of(served.frame()))
            except Dismissed:
                pass
            connection.leave("")
            near.close()
            tags.update(ElementTree.fromstring(line).tag for line in read_to_the_end(far).splitlines())
    assert tags == {"ACK", "REC", "CAL"}
