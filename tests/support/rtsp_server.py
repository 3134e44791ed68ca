"""GStreamer's RTSP server on loopback, for the system's Python: rtsp_server.py PORT LOGIN PASSWORD PICTURE.

/h264, /h265 and /jpeg show the raw 320x240 PICTURE. Its top rows spell the time at which each frame was made.
/squeezed shows it with pixels that are not square.
"""

import sys
import time
from pathlib import Path

import gi

gi.require_versions(dict.fromkeys(("Gst", "GstRtsp", "GstRtspServer"), "1.0"))
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

ENCODERS = {
    "/h264": "x264enc tune=zerolatency speed-preset=ultrafast key-int-max=15 threads=1 ! rtph264pay name=pay0",
    "/h265": "x265enc tune=zerolatency speed-preset=ultrafast key-int-max=15 ! rtph265pay name=pay0",
    "/jpeg": "jpegenc ! rtpjpegpay name=pay0",
}
ENCODERS["/squeezed"] = "videoscale ! video/x-raw,width=240,height=240,pixel-aspect-ratio=4/3 ! " + ENCODERS["/h264"]
CAMERA = "appsrc name=camera is-live=true do-timestamp=true format=time"
FRAMES = "video/x-raw,format=I420,width=320,height=240,framerate=30/1,pixel-aspect-ratio=1/1"
port, login, password, picture = sys.argv[1:]
below_the_time = Path(picture).read_bytes()[16 * 320 :] + b"\x80" * (160 * 240)


def film(factory, media):
    camera = media.get_element().get_by_name("camera")

    def expose():
        now_ms = int(time.monotonic() * 1000)
        row = b"".join((b"\xeb" if now_ms >> bit & 1 else b"\x10") * 16 for bit in range(20))
        camera.emit("push-buffer", Gst.Buffer.new_wrapped(row * 16 + below_the_time))
        return True

    timer = GLib.timeout_add(33, expose)
    media.connect("unprepared", lambda _: GLib.source_remove(timer))


Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
server.get_thread_pool().set_max_threads(4)
auth, token = GstRtspServer.RTSPAuth(), GstRtspServer.RTSPToken()
token.set_string("media.factory.role", "viewer")
if login == "digest":
    auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    auth.add_digest("admin", password, token)
else:
    auth.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", password), token)
server.set_auth(auth)
permissions = GstRtspServer.RTSPPermissions()
for permission in ("media.factory.access", "media.factory.construct"):
    permissions.add_permission_for_role("viewer", permission, True)
for path, encoder in ENCODERS.items():
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f"( {CAMERA} ! {FRAMES} ! {encoder} )")
    factory.set_permissions(permissions)
    factory.connect("media-configure", film)
    server.get_mount_points().add_factory(path, factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
