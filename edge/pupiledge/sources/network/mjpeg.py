"""A camera that sends Motion JPEG over HTTP, as an ESP32-CAM or a phone does."""

import urllib.request
from collections import deque
from collections.abc import Callable
from functools import partial
from http.client import HTTPException, HTTPResponse
from urllib.error import HTTPError, URLError

import numpy as np

from pupiledge.sources.addresses import NETWORK_PATIENCE_S, Address
from pupiledge.sources.base import CameraError, Size, Undecoded
from pupiledge.sources.fitting import Fitter, Warn
from pupiledge.sources.network.failures import lost, refused, unreachable
from pupiledge.sources.network.jpeg_stream import JpegSplitter
from pupiledge.sources.pixels import aspect_of, grey_of_jpeg, scaled
from pupiledge.system.clock import monotonic
from pupiledge.system.opencv import require_opencv

_READ_BYTES = 1 << 16
_USUAL_PATHS = "an ESP32-CAM's stream is at :81/stream, and a phone's often at /video"


def _request(address: Address) -> HTTPResponse:
    """The opener has no handler for proxies or redirects, so it reaches only the address itself."""
    passwords = urllib.request.HTTPPasswordMgrWithDefaultRealm()
    if address.user is not None:
        passwords.add_password(None, repr(address), address.user, address.password)
    digest = urllib.request.HTTPDigestAuthHandler(passwords)
    digest.retried = 5  # type: ignore[attr-defined]  # leaves one try of six; cameras lock a user out after a few
    opener = urllib.request.OpenerDirector()
    for handler in (
        urllib.request.HTTPSHandler() if address.scheme == "https" else urllib.request.HTTPHandler(),
        digest,
        urllib.request.HTTPBasicAuthHandler(passwords),
        urllib.request.HTTPDefaultErrorHandler(),
        urllib.request.HTTPErrorProcessor(),
    ):
        opener.add_handler(handler)
    try:
        return opener.open(address.url, timeout=NETWORK_PATIENCE_S)
    except HTTPError as error:
        error.close()
        raise refused(repr(address), error.code) from None
    except UnicodeEncodeError:
        raise CameraError(f"{address!r}: its Digest login takes only ASCII in the user name and password") from None
    except ValueError:
        raise CameraError(f"{address!r}: it asks for a login other than Basic, or Digest with MD5") from None
    except (OSError, HTTPException) as error:
        raise unreachable(repr(address), error.reason if isinstance(error, URLError) else error) from None


class MjpegCamera:
    fov: float | None = None

    def __init__(self, address: Address, fit: Fitter, fps: float) -> None:
        self.name, self.fps, self._fit = repr(address), fps, fit
        self._splitter = JpegSplitter()
        self._pictures: deque[bytes] = deque()
        self._response = _request(address)
        kind = self._response.headers.get_content_type()
        if not (kind.startswith("multipart/") or (kind.startswith("video/") and kind.endswith(("jpeg", "jpg")))):
            self.close()
            what = {"text/html": "a web page", "image/jpeg": "a single picture"}.get(kind, "something else")
            raise CameraError(f"{self.name}: that path gives {what}, not a Motion JPEG stream; {_USUAL_PATHS}")

    def grab(self) -> Undecoded:
        deadline = monotonic() + NETWORK_PATIENCE_S
        while not self._pictures:
            try:
                data = self._response.read1(_READ_BYTES)
            except (OSError, HTTPException, ValueError):
                data = b""
            if not data or monotonic() > deadline:
                raise lost(self.name)
            self._pictures += self._splitter.feed(data)
        jpeg = self._pictures.popleft()
        return Undecoded(partial(self._decode, jpeg), monotonic(), np.frombuffer(jpeg, np.uint8))

    def _decode(self, jpeg: bytes) -> np.ndarray | None:
        grey = grey_of_jpeg(np.frombuffer(jpeg, np.uint8))
        return None if grey is None else self._fit(grey, aspect_of(jpeg))

    def close(self) -> None:
        self._response.close()


def connector(address: Address, size: Size | None, fps: float, warn: Warn) -> Callable[[], MjpegCamera]:
    """Each call connects anew. Frames keep their size, though a camera that restarts may choose another."""
    require_opencv("an HTTP camera")
    return partial(MjpegCamera, address, Fitter(size, scaled, warn), fps)
