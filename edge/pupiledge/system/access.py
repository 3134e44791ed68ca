"""What a server needs to keep strangers out: this machine's names, and a secret."""

import ipaddress
import re
import secrets
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from pupiledge.errors import PupiledgeError
from pupiledge.system.files import replacing
from pupiledge.system.state import state_folder


def own_names(listening_on: str) -> set[str]:
    machine = socket.gethostname().lower()
    return {"localhost", listening_on.lower(), machine, f"{machine}.local"}


def is_own_host(host: str, own_names: set[str]) -> bool:
    """A foreign Host header is a site that has pointed its name at this machine."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in own_names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def lasting_secret(name: str) -> str:
    """The same at every start, so that a bookmark goes on working for someone who cannot type a new link."""
    path = state_folder() / name
    with suppress(OSError):
        if found := re.fullmatch(rb"\s*([\w-]{20,200})\s*", path.read_bytes()):
            return found[1].decode()
    secret = secrets.token_urlsafe(16)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            scratch.touch(0o600)
            scratch.write_text(f"{secret}\n")
    except OSError as error:
        raise PupiledgeError(f"{path}: cannot keep the secret: {error.strerror}") from error
    return secret
