"""The `pupiledge` command. Each subcommand is a module with `add_arguments` and `run`, imported only when named."""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from pupiledge import __version__
from pupiledge.errors import PupiledgeError, UsageError
from pupiledge.sources.addresses import hide_secrets
from pupiledge.system.extras import how_to_install
from pupiledge.system.systemd import JournalFormatter, is_journal

DEVICE_COMMANDS = {
    "track": "follow the pupils in a camera or video and send out a record per frame",
    "calibrate": "find out where on a screen the user looks, with a page in a browser or from a video and its dots",
    "summary": "sum up recordings as a page and a table",
    "bids": "write recordings as a BIDS eye-tracking data set",
    "locate": "find the pupils in still pictures",
    "listen": "show what arrives over UDP or a serial port",
    "doctor": "check this device and say how to cure what is wrong",
    "info": "describe a model bundle",
    "bench": "time this machine",
}
WORKSTATION_COMMANDS = {
    "example": "make a small study of rendered people, to try calibrate, track and summary on",
    "render": "draw heads with exact labels, to train and test on",
    "label": "model-label the pupils and eye corners in photographs, with MediaPipe",
    "train": "train a model, or adapt one to your own camera",
    "export": "write a trained model as a bundle",
    "evaluate": "score models on labelled pictures",
    "experiment": "repeat the experiments of the SDM and SVR papers",
}

log = logging.getLogger("pupiledge")


def _discreet(message: str, argv: Sequence[str]) -> str:
    """A camera's address may have been typed where it does not belong, also as --flag=ADDRESS."""
    return hide_secrets(message, [*argv, *(word.partition("=")[2] for word in argv if word.startswith("--"))])


def _run(argv: Sequence[str]) -> int:
    class Parser(argparse.ArgumentParser):
        def error(self, message: str) -> NoReturn:
            super().error(_discreet(message, argv))

    parser = Parser(prog="pupiledge", description="Track pupils, gaze, head pose and blinks with a camera.")
    parser.add_argument("--version", action="version", version=f"pupiledge {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in (DEVICE_COMMANDS | WORKSTATION_COMMANDS).items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            package = "pupiledge.app" if name in DEVICE_COMMANDS else "pupiledge_export"
            try:
                module = importlib.import_module(f"{package}.commands.{name}")
            except ModuleNotFoundError as error:
                if name in DEVICE_COMMANDS:
                    raise
                cure = how_to_install("pupiledge[export]")
                raise PupiledgeError(f"{name} needs the export extra ({error.name} is missing): {cure}") from error
            module.add_arguments(command)
    arguments = parser.parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it ends as cleanly as after Ctrl-C
    return module.run(arguments)


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv

    def hide(record: logging.LogRecord) -> bool:
        record.msg, record.args = _discreet(record.getMessage(), words), ()
        return True

    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a file's or a pipe's encoding may lack a name's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    handler = logging.StreamHandler()
    handler.addFilter(hide)
    handler.setFormatter(JournalFormatter() if is_journal(2) else logging.Formatter())
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)
    try:
        return _run(words)
    except KeyboardInterrupt:
        return 0
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (PupiledgeError, OSError) as error:
        log.error("pupiledge: %s", error)
        return 2 if isinstance(error, UsageError) else 1
