"""Why a network camera gave no frame. No server's or library's own words are used, as they can quote the password."""

import ssl

from pupiledge.sources.base import CameraError, NoCameraError


def refused(name: str, status: int) -> CameraError:
    """HTTP and RTSP share their statuses."""
    if status in (401, 403):
        return CameraError(f"{name}: the user name or password is wrong or missing (status {status})")
    if status == 404:
        return CameraError(f"{name}: the camera has no stream at that path (status 404)")
    if 300 <= status < 400:
        return CameraError(f"{name}: it redirects to another address, which is not followed; name the stream itself")
    return CameraError(f"{name}: the camera refuses the stream (status {status})")


def unreachable(name: str, error: object) -> CameraError:
    if isinstance(error, TimeoutError):
        return NoCameraError(f"{name}: the camera does not answer")
    if isinstance(error, ssl.SSLCertVerificationError):
        cure = "name the camera as its certificate does, and for a self-signed one set SSL_CERT_FILE to a copy of it"
        return CameraError(f"{name}: its certificate is not trusted ({error.verify_message.rstrip('.')}); {cure}")
    if isinstance(error, ssl.SSLError):
        return CameraError(f"{name}: no secure connection can be made on that port ({error.reason}); try http://")
    if isinstance(error, OSError) and error.strerror:
        return NoCameraError(f"{name}: {error.strerror}")
    return CameraError(f"{name}: what answers there is not a camera of this kind, or it is busy")


def lost(name: str) -> CameraError:
    return CameraError(f"{name}: no frame came; the connection is lost or the camera has stalled")
