"""FFmpeg follows an RTSP redirect and takes the password along, so the camera is first asked whether it sends one."""

import base64
import re
import socket
import urllib.request
from contextlib import suppress
from http.client import HTTPException, parse_headers

from pupiledge.sources.addresses import NETWORK_PATIENCE_S, Address
from pupiledge.sources.network.failures import refused, unreachable


def _authorization(address: Address, challenges: list[str]) -> str | None:
    if address.user is None:
        return None
    passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
    passwords.add_password(None, repr(address), address.user, address.password)
    request = urllib.request.Request(address.url, method="DESCRIBE")
    request.selector = address.url
    for challenge in challenges:
        kind, _, terms = challenge.partition(" ")
        if kind.lower() == "digest":
            with suppress(ValueError, IndexError, OSError):  # a kind of digest that urllib lacks
                fields = urllib.request.parse_keqv_list(urllib.request.parse_http_list(terms))
                digest = urllib.request.HTTPDigestAuthHandler(passwords).get_authorization(request, fields)
                return f"Digest {digest}"
    if all(challenge.lower().startswith("basic") for challenge in challenges):
        return "Basic " + base64.b64encode(f"{address.user}:{address.password}".encode()).decode()
    return None


def _status_of_stream(address: Address) -> int:
    with (
        socket.create_connection((address.host, address.port), NETWORK_PATIENCE_S) as link,
        link.makefile("rb") as file,
    ):
        login = ""
        for number in (1, 2):
            ask = f"DESCRIBE {address.url} RTSP/1.0\r\nCSeq: {number}\r\nAccept: application/sdp\r\n{login}\r\n"
            link.sendall(ask.encode())
            if not (status := re.match(rb"RTSP/\S+ +([0-9]{3})", file.readline(1024))):
                if login:  # it hangs up after a refusal
                    break
                raise HTTPException
            headers = parse_headers(file)
            challenges = headers.get_all("WWW-Authenticate")
            if status[1] != b"401" or not challenges or not (answer := _authorization(address, challenges)):
                return int(status[1])
            file.read(min(int(headers.get("Content-Length", 0)), 1 << 16))
            login = f"Authorization: {answer}\r\n"
    return 401


def check_stream(address: Address) -> None:
    """Raises CameraError if the camera cannot be reached, or redirects. Any other answer is for FFmpeg to judge."""
    try:
        status = _status_of_stream(address)
    except (OSError, HTTPException, ValueError) as error:
        raise unreachable(repr(address), error) from None
    if 300 <= status < 400:
        raise refused(repr(address), status)
