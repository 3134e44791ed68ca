"""A new sink is a module and a row."""

import sys

import pytest

from pupiledge.app.diagnosis.outputs import check_outputs
from pupiledge.app.settings import Settings
from pupiledge.errors import UsageError
from pupiledge.sinks import Outputs, parse_destination, schemes
from support import wire
from support.processes import run

ROW = schemes.Scheme("pigeon:LOFT", "pigeon_post:Pigeon")
MODULE = """
from dataclasses import dataclass
from pupiledge.sinks.base import Sink
from pupiledge.sinks.destination import Destination
from pupiledge.sinks.query import read_integer, read_options
from pupiledge.system.finding import Finding

flown = []

@dataclass(frozen=True)
class Pigeon(Destination):
    birds: int
    kind = "pigeon"

    @classmethod
    def parse(cls, address, query):
        return cls("note", address, read_integer("birds", read_options(query, "birds").get("birds", "1"), 1, 9))

    def __str__(self):
        return f"pigeon:{self.target}"

    def encoder(self):
        return lambda record: [(self.target, record.seq)] * self.birds

    def open(self, run):
        return Flight()

    def check(self, fps):
        yield Finding("problem", str(self), f"no bird flies {fps:g} times a second")

class Flight(Sink):
    def send(self, message):
        flown.append(message)

    def close(self, deadline):
        flown.append("home")
"""


@pytest.fixture
def pigeon(tmp_path, monkeypatch):
    (tmp_path / "pigeon_post.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(schemes.SCHEMES, "pigeon:", ROW)
    yield
    sys.modules.pop("pigeon_post", None)


def test_one_row_makes_a_sink_that_is_imported_when_named(pigeon, tmp_path):
    with Outputs([f"{tmp_path}/a.csv"], fps=30, live=True) as outputs:
        assert "pigeon_post" not in sys.modules
        for seq in range(2):
            outputs.reconfigure([f"{tmp_path}/a.csv", "Pigeon:roof?birds=2"])
            outputs.send(wire.record(seq))
    assert sys.modules["pigeon_post"].flown == [("roof", 0), ("roof", 0), ("roof", 1), ("roof", 1), "home"]


def test_the_doctor_and_the_error_messages_follow(pigeon):
    findings = check_outputs(Settings(out=("pigeon:roof",), fps=20), configured=True)
    assert str(next(findings)) == "PROBLEM pigeon:roof: no bird flies 20 times a second"
    with pytest.raises(UsageError, match=r"expected -, .* or pigeon:LOFT"):
        parse_destination("dove:roof")
    with pytest.raises(UsageError, match=r"'pigeon:roof\?birds=0': birds must be a whole number"):
        parse_destination("pigeon:roof?birds=0")
    with pytest.raises(UsageError, match="pigeon:roof is named twice"):
        Outputs(["pigeon:roof", "pigeon:roof?birds=1"], fps=30, live=True)


def test_the_help_follows(tmp_path):
    """The help is made on import, so the row goes into the table's source."""
    code = f"""
import importlib.machinery as machinery
load = machinery.SourceFileLoader.get_code
def with_row(loader, name):
    if name != "pupiledge.sinks.schemes":
        return load(loader, name)
    source = loader.get_source(name).replace("SCHEMES = {{", "SCHEMES = {{'pigeon:': {ROW!r},")
    return compile(source, name, "exec")
machinery.SourceFileLoader.get_code = with_row
from pupiledge.app.cli import main
main(["track", "--help"])
"""
    assert "pigeon:LOFT" in run(sys.executable, "-c", code).stdout
