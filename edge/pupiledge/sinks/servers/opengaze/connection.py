"""One Open Gaze client: what it has switched on, and the answer to each of its messages."""

import socket
from math import nan

from pupiledge.sinks.base import Client
from pupiledge.sinks.servers import limits
from pupiledge.sinks.servers.connection import Connection, Dismissed, House
from pupiledge.sinks.servers.opengaze.calibrating import USUAL_DOTS, Calibrating, Plan, Result
from pupiledge.sinks.servers.opengaze.messages import Message, Parser, as_one_word, element, escaped
from pupiledge.sinks.servers.opengaze.readings import GROUPS, TICKS_PER_S, Readings, choice_of

MOST_DOTS = 64
LONGEST_DOT_S = 20.0  # for each of its two times
USUAL_SCREEN = {"X": 0, "Y": 0, "WIDTH": 1920, "HEIGHT": 1080}  # it only scales AVE_ERROR; PyGaze does not name its own
_SWITCHES = (*GROUPS, "USER_DATA", "DATA")
_FACTS: dict[str, dict[str, object]] = {
    "TIME_TICK_FREQUENCY": {"FREQ": TICKS_PER_S},
    "PRODUCT_ID": {"VALUE": "pupiledge"},
    "COMPANY_ID": {"VALUE": "pupiledge"},
    "SERIAL_ID": {"VALUE": 0},
    "API_ID": {"VALUE": "2.0"},
    "CAMERA_SIZE": {"WIDTH": 0, "HEIGHT": 0},  # no attribute that we send is in the camera's pixels
    "TRACKER_DISPLAY": {"STATE": 0},
}


def _number(message: Message, name: str) -> float:
    try:
        return float(message.values[name])
    except (KeyError, ValueError):
        return nan


class OpenGazeConnection(Connection):
    """Every message gets an ACK, or a driver would wait and resend. It shows the value that now holds."""

    def __init__(self, peer: socket.socket, house: House) -> None:
        super().__init__(peer, house)
        self._parser = Parser()
        self._client: Client | None = None
        self._enabled: set[str] = set()
        self._choice, self._lasting_mark, self._held_answers = b"", "", b""
        self._plan, self._screen, self._result = Plan(), USUAL_SCREEN, Result()
        self._calibrating: Calibrating | None = None

    def receive(self, data: bytes) -> int:
        answers = []
        try:
            for message in self._parser.messages(data):
                if self._client is None:
                    if not self._house.admit(self):
                        raise Dismissed(f"refused a client, because {limits.MOST_CLIENTS} are connected")
                    self._client = self._house.commands.client()
                answer = element("ACK", message.id, **self._answer(message, self._client))
                # PyGaze waits for this, so each of its marks gets a row of its log, even the last before it stops.
                if message.id == "USER_DATA" and {"DATA", "USER_DATA"} <= self._enabled:
                    self._held_answers += answer
                else:
                    answers.append(self._held_answers + answer)
                    self._held_answers = b""
        finally:
            self.write(b"".join(answers))
        self.is_receiving = "DATA" in self._enabled or self._calibrating is not None
        return max(len(answers), data.count(b"\n"))

    def pass_on(self, readings: Readings) -> None:
        news = b""
        if "DATA" in self._enabled:
            mark = b""
            if "USER_DATA" in self._enabled:  # last, since PyGaze misreads what follows an empty value
                marks = readings.record.marks
                mark = b' USER="%b"' % (escaped("; ".join(marks)) if marks else self._lasting_mark).encode()
            news = b"<REC%b%b />\r\n%b" % (readings.text(self._choice), mark, self._held_answers)
            self._held_answers = b""
        if calibrating := self._calibrating:
            news += calibrating.step(readings.record)
            if calibrating.result:
                self._result, self._calibrating = calibrating.result, None
        self.write(news)

    def leave(self, cause: str) -> None:
        if self._client:
            self._client.close()

    def _answer(self, message: Message, client: Client) -> dict[str, object]:
        id = message.id
        if id.startswith("ENABLE_SEND_"):
            return {"STATE": int(self._switch(id.removeprefix("ENABLE_SEND_"), message))}
        if id.startswith("CALIBRATE_"):
            return self._about_calibrating(message, client)
        if id == "USER_DATA":
            return self._mark(message, client) if message.sets else {"VALUE": self._lasting_mark or 0}
        if id == "SCREEN_SIZE":
            sizes = {name: _number(message, name) for name in USUAL_SCREEN}
            if message.sets and all(abs(size) < 1e6 for size in sizes.values()):
                width, height = sizes["WIDTH"], sizes["HEIGHT"]
                if min(width, height) >= 1 and 0.1 < width / height < 10:
                    self._screen = {name: round(size) for name, size in sizes.items()}
                    self._plan = self._plan._replace(aspect=width / height)
            return {**self._screen}
        return _FACTS.get(id, {})

    def _switch(self, name: str, message: Message) -> bool:
        if message.sets and name in _SWITCHES and (state := _number(message, "STATE")) in (0, 1):
            self._enabled = self._enabled | {name} if state else self._enabled - {name}
            self._choice = choice_of(self._enabled)
        return name in self._enabled

    def _mark(self, message: Message, client: Client) -> dict[str, object]:
        text, self._lasting_mark = message.values.get("VALUE", ""), ""
        if text in ("", "0"):  # which clears the last one, as PyGaze does when it closes
            return {"VALUE": 0}
        if refusal := client.post({"mark": text}).exception():
            self._house.tell(f"refused a mark: {refusal}")
            return {"VALUE": 0, "REASON": as_one_word(str(refusal))}
        if message.values.get("DUR") != "1":
            self._lasting_mark = escaped(text)
        return {"VALUE": escaped(text).replace(" ", "&#32;").replace("=", "&#61;")}

    def _about_calibrating(self, message: Message, client: Client) -> dict[str, object]:
        plan, sets, name = self._plan, message.sets, message.id.removeprefix("CALIBRATE_")
        match name:
            case "DELAY" | "TIMEOUT":
                if sets and 0 <= (seconds := _number(message, "VALUE")) <= LONGEST_DOT_S:
                    self._plan = plan._replace(delay=seconds) if name == "DELAY" else plan._replace(timeout=seconds)
                return {"VALUE": self._plan.delay if name == "DELAY" else self._plan.timeout}
            case "CLEAR" | "RESET":
                if sets:
                    self._plan = plan._replace(dots=USUAL_DOTS if name == "RESET" else ())
                return {"PTS": len(self._plan.dots)}
            case "ADDPOINT":
                return self._dots(message)
            case "SHOW":
                if sets and _number(message, "STATE") == 1:
                    self._house.tell("pupiledge draws no dots, so the client must; in PsychoPy, leave use_builtin off")
                return {"STATE": 0}
            case "START":
                if sets and _number(message, "STATE") == 1:
                    self._calibrating = Calibrating(plan, client, is_repeat=bool(self._result.words))
                elif sets and self._calibrating and _number(message, "STATE") == 0:
                    self._calibrating = None
                    client.post({"do": "cancel"})
                return {"STATE": int(self._calibrating is not None)}
            case "RESULT_SUMMARY":
                saved, words, error, valid_dots = self._result
                pixels = self._screen["WIDTH"] * (1 if error is None else error)  # 0 would read as a perfect one
                summary = {"AVE_ERROR": f"{pixels:.2f}", "VALID_POINTS": valid_dots}
                return summary | {"SAVED": int(saved), "REASON": as_one_word(words) or "none"}
        return {}

    def _dots(self, message: Message) -> dict[str, object]:
        plan, dot = self._plan, (_number(message, "X"), _number(message, "Y"))
        if not message.sets:
            self._plan = plan._replace(lists_dots=True)
        elif not (0 <= dot[0] <= 1 and 0 <= dot[1] <= 1 and len(plan.dots) < MOST_DOTS):
            self._house.tell(f"refused a dot: there may be {MOST_DOTS}, with X and Y from 0 to 1")
        elif plan.dots[-1:] != (dot,):  # PyGaze sends it again if its own socket has held it up
            self._plan = plan._replace(dots=(*plan.dots, dot))
        listed: dict[str, object] = {"PTS": len(self._plan.dots)}
        for number, (x, y) in enumerate(self._plan.dots, 1):
            listed |= {f"X{number}": f"{x:.5f}", f"Y{number}": f"{y:.5f}"}
        return listed
