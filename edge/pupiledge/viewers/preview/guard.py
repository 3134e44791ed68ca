"""Who may use the pages. They show a face and change the device, so they answer their own user and nobody else."""

import ipaddress
import re
import secrets
from contextlib import suppress
from email.message import Message
from urllib.parse import urlsplit

from pupiledge.errors import PupiledgeError
from pupiledge.system.files import replacing
from pupiledge.system.state import state_folder

SECRET_NAME = "page-secret"


def is_own_host(headers: Message, own_names: set[str]) -> bool:
    """A foreign Host is a site that has pointed its name at this machine."""
    try:
        name = urlsplit(f"//{headers.get('Host', '')}").hostname or ""
        return name in own_names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def is_from_own_page(headers: Message) -> bool:
    """Or from no page at all, as when the address is typed."""
    try:
        askers = {urlsplit(headers[header]).netloc for header in ("Origin", "Referer") if header in headers}
    except ValueError:
        return False
    return headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin") and askers <= {headers["Host"]}


def lasting_secret() -> str:
    """The same at every start, so that a bookmark goes on working for someone who cannot type a new link."""
    path = state_folder() / SECRET_NAME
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
        raise PupiledgeError(f"{path}: cannot keep the secret of the page's link: {error.strerror}") from error
    return secret
