"""For the installer: make the service's configuration, or change only `source` and `out` in an existing one."""

import argparse
import json
import os
import re
import shutil
import sys
import tomllib
from pathlib import Path

from pupiledge.app.settings import load_settings, read_config
from pupiledge.errors import UsageError
from pupiledge.sinks import parse_destination
from pupiledge.sources.schemes import SCHEMES, scheme_of
from pupiledge.system.files import replacing

EXAMPLE = Path(__file__).with_name("pupiledge.toml")
RECORDINGS = Path("/var/lib/pupiledge")  # the unit's working directory


def check_for_service(changes: dict[str, object]) -> None:
    settings = load_settings(changes)
    if scheme_of(settings.source).footage:
        forms = ", ".join(scheme.form for scheme in SCHEMES if scheme.form and not scheme.footage)
        raise UsageError(f"--source {settings.source.path}: the service needs one of {forms}")
    for destination in map(parse_destination, settings.out or ()):
        if destination.kind == "stdout":
            raise UsageError("--out -: the service has no standard output; name a socket, a serial port or a file")
        if destination.kind == "file" and Path(os.path.normpath(RECORDINGS / destination.target)).parent != RECORDINGS:
            raise UsageError(f"--out {destination}: give a plain name; the service records to {RECORDINGS} only")


def _parses(text: str) -> bool:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return False
    return True


def with_setting(text: str, key: str, value: object) -> str:
    """Set `key` where it is set, else below its commented example, else at the end. All other text stays."""
    if {name.lower(): old for name, old in tomllib.loads(text).items()}.get(key) == value:
        return text
    newline = "\r\n" if "\r\n" in text else "\n"
    # JSON's strings and arrays are TOML's too, but for DEL.
    setting = f"{key} = {json.dumps(value, ensure_ascii=False)}{newline}".replace("\x7f", "\\u007f")
    lines = re.findall(r"[^\n]*\n", text if text.endswith("\n") else text + newline)

    def starts(pattern: str) -> list[int]:
        found = (number for number, line in enumerate(lines) if re.match(pattern, line, re.IGNORECASE))
        return [number for number in found if _parses("".join(lines[:number]))]  # not inside another value

    if active := starts(rf"""\s*["']?{key}["']?\s*="""):
        start = active[0]
        end = next(end for end in range(start + 1, len(lines) + 1) if _parses("".join(lines[start:end])))
    else:
        start = end = next((number + 1 for number in starts(rf"#\s*{key}\s*=")), len(lines))
    return "".join([*lines[:start], setting, *lines[end:]])


def configure(config: Path, changes: dict[str, object], group: str | None = None) -> None:
    """A camera's address may hold a password, so a file that is given one can be read only by its owner and `group`."""
    exists = config.exists()
    old = text = (config if exists else EXAMPLE).read_bytes().decode("utf-8-sig")
    for key, value in changes.items():
        text = with_setting(text, key, value)
    if exists and text == old:
        return
    config.parent.mkdir(parents=True, exist_ok=True)
    if exists:
        backup = config.with_name(f"{config.name}.old")
        shutil.copy2(config, backup)
        print(f"Set {' and '.join(changes)} in {config}; what it held before is in {backup}.", file=sys.stderr)
    with replacing(config.resolve()) as scratch:
        scratch.touch(0o600)
        scratch.write_bytes(text.encode())
        mode = 0o644
        if exists:
            before = config.stat()
            os.chown(scratch, before.st_uid, before.st_gid)
            mode = before.st_mode
        if "://" in str(changes.get("source")):
            mode &= 0o640
            if group:
                shutil.chown(scratch, group=group)
        scratch.chmod(mode)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path)
    parser.add_argument("--source")
    parser.add_argument("--out", action="append")
    parser.add_argument("--group", help="the service's")
    parser.add_argument("--check", action="store_true", help="change nothing")
    parser.add_argument("--extras", action="store_true", help="only print the package's extras that the file needs")
    args = parser.parse_args()
    changes = {key: value for key, value in (("source", args.source), ("out", args.out)) if value is not None}
    try:
        json.dumps(changes, ensure_ascii=False).encode()
        check_for_service(changes)
        configured = read_config(args.config) if args.config.exists() else {}
        if args.extras:
            has_lsl = any(out.lower().startswith("lsl:") for out in configured.get("out", ()))
            print(",".join(["onnx"] * (configured.get("backend") == "onnx") + ["lsl"] * has_lsl))
        elif not args.check:
            configure(args.config, changes, args.group)
            if not (args.out or configured.get("out")):
                print(f"Nothing is sent until you set out in {args.config}, or install with --out.", file=sys.stderr)
    except (UsageError, UnicodeError, OSError) as error:
        print(f"install.sh: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
