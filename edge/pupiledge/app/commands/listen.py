"""`pupiledge listen`: print the records that arrive, in any format, with their rate and losses."""

import argparse
import logging
import math
import re
import sys
import time
from contextlib import closing

from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.receiving.inlets import Inlet, SerialInlet, UdpInlet
from pupiledge.receiving.tally import Tally
from pupiledge.records.formats import FORMATS
from pupiledge.sinks import parse_destination
from pupiledge.sinks.serial_link import SerialDestination
from pupiledge.sinks.stream import write_whole
from pupiledge.sinks.udp import UdpDestination

log = logging.getLogger(__name__)

REPORT_EVERY_S = 1.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "place",
        metavar="FROM",
        help="a UDP port number, udp://HOST:PORT, osc://HOST:PORT or serial:DEVICE[?baud=N]; the format is "
        "recognised, and the sender's ?fields= gives chosen values their names",
    )
    parser.add_argument("--frames", type=int, metavar="N", help="stop after N records")
    parser.add_argument("--seconds", type=float, metavar="S", help="stop after S seconds; fail if no record came")
    parser.add_argument("--quiet", action="store_true", help="show only the rate and the losses")


def _parse_place(text: str) -> UdpDestination | SerialDestination:
    full = re.sub(r"^(?:(?:udp|osc)://)?:?(?=\d+($|\?))", "udp://0.0.0.0:", text)
    if "fields=" in full.lower() and "format=" not in full.lower():
        full += "&format=binary"  # any is recognised, but UDP takes fields only with this one
    place = parse_destination(full)
    if not isinstance(place, UdpDestination | SerialDestination):
        raise UsageError(f"cannot listen to {text}: give a port number, udp://HOST:PORT or serial:DEVICE")
    if place.format not in FORMATS:
        raise UsageError(
            f"cannot listen to {text}: what goes to {place.format} is not records. To try the network, "
            "send to udp://HOST:PORT and listen to that port"
        )
    return place


def _listen(inlet: Inlet, tally: Tally, frames: float, seconds: float, quiet: bool) -> None:
    now = reported_at = time.monotonic()
    end = now + seconds
    reported_count = 0
    formats: set[str] = set()
    while now < end:
        sender, records = inlet.read(min(end, reported_at + REPORT_EVERY_S) - now)
        for record in records:
            tally.count(sender, record)
            if record is not None:
                formats.add(record.format)
                if not quiet:
                    write_whole(sys.stdout.fileno(), record.json)
            if tally.received >= frames:
                return
        now = time.monotonic()
        if now >= reported_at + REPORT_EVERY_S:
            rate = (tally.received - reported_count) / (now - reported_at)
            log.info("%.1f records/s%s; %s", rate, f" ({', '.join(sorted(formats))})" if formats else "", tally)
            reported_at, reported_count, formats = now, tally.received, set()


def run(args: argparse.Namespace) -> int:
    for option, value in (("--frames", args.frames), ("--seconds", args.seconds)):
        if value is not None and not value > 0:
            raise UsageError(f"{option} must be above 0")
    place = _parse_place(args.place)
    tally = Tally()
    inlet: Inlet = UdpInlet(place) if isinstance(place, UdpDestination) else SerialInlet(place)
    with closing(inlet):
        try:
            log.info("listening on %s", place)
            _listen(inlet, tally, args.frames or math.inf, args.seconds or math.inf, args.quiet)
        finally:
            log.info("in all: %s", tally)
            if isinstance(place, SerialDestination) and tally.damaged > tally.received:
                log.warning("most of it was unreadable: is the sender's baud rate %d too?", place.baud)
    if not tally.received:
        raise PupiledgeError(f"no record came on {place} in {args.seconds:g} s")
    return 0
