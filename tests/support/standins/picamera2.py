"""A stand-in for picamera2 0.3.38 that films the demo scene.

As in the original: calls become jobs in one queue that the frame thread works through; a job that timed out stays
there and holds up `stop`; one finished frame is kept; rows are padded; a released buffer is overwritten; capture
stops when all buffers are held; an unknown control is an error; a failed constructor leaves a descriptor open.
Tests steer it through `rig`, or in another process through PICAMERA2_RIG, as JSON.
"""

import atexit
import json
import logging
import os
import threading
import time
from concurrent.futures import CancelledError, Future
from types import SimpleNamespace

import numpy as np
from libcamera import ColorSpace

from pupiledge.sources.demo import DemoScene


def _modes(*rows):
    return [{"size": size, "bit_depth": bits, "fps": fps, "crop_limits": crop} for size, bits, fps, crop in rows]


SENSORS = {
    "imx219": _modes(
        *(
            (size, bits, fps, crop)
            for bits in (10, 8)
            for size, fps, crop in [
                ((640, 480), 206.65, (1000, 752, 1280, 960)),
                ((1640, 1232), 41.85, (0, 0, 3280, 2464)),
                ((1920, 1080), 47.57, (680, 692, 1920, 1080)),
                ((3280, 2464), 21.19, (0, 0, 3280, 2464)),
            ]
        )
    ),
    "imx708": _modes(
        ((1536, 864), 10, 120.13, (768, 432, 3072, 1728)),
        ((2304, 1296), 10, 56.03, (0, 0, 4608, 2592)),
        ((4608, 2592), 10, 14.35, (0, 0, 4608, 2592)),
    ),
    "ov5647": _modes(
        ((640, 480), 10, 58.92, (16, 0, 2560, 1920)),
        ((1296, 972), 10, 43.25, (0, 0, 2592, 1944)),
        ((1920, 1080), 10, 30.62, (348, 434, 1928, 1080)),
    ),
    "imx296": _modes(((1456, 1088), 10, 60.38, (0, 0, 1456, 1088))),
}


def new_rig(**changes):
    """`stall_after` has the number of frames that each opening in turn gives before it goes silent."""
    defaults = {"sensors": ["imx219"], "busy": False, "stall_after": [], "close_hangs": False, "still": False}
    return SimpleNamespace(opened=[], **{"close_s": 0} | defaults | changes)


rig = new_rig(**json.loads(os.environ.get("PICAMERA2_RIG", "{}")))


class CompletedRequest:
    def __init__(self, camera, buffer, stamp_ns):
        self.camera, self.buffer, self.stamp_ns = camera, buffer, stamp_ns

    def get_metadata(self):
        assert self.buffer is not None
        return {"SensorTimestamp": self.stamp_ns, "ExposureTime": 10_000}

    def release(self):
        if self.buffer is None:
            raise RuntimeError("CompletedRequest: lock now has negative ref_count")
        buffer, self.buffer = self.buffer, None
        buffer[:] = 0
        self.camera.free.append(buffer)


class MappedArray:
    def __init__(self, request, stream, reshape=True, write=True):
        assert stream == "main"
        self._request = request

    def __enter__(self):
        self.array = self._request.buffer.view()
        return self

    def __exit__(self, *_):
        del self.array


class Picamera2:
    @staticmethod
    def global_camera_info():
        buses = {"uvc": "/base/scb/pcie/usb@0"}
        return [
            {"Model": model, "Id": f"{buses.get(model, '/base/soc/i2c0mux')}/{model}", "Num": number}
            for number, model in enumerate(rig.sensors)
        ]

    def __init__(self, camera_num=0):
        notifyme_r, self.notifyme_w = os.pipe2(os.O_NONBLOCK)
        self.notifymeread = os.fdopen(notifyme_r, "rb")
        self.is_open = self.started = False
        if camera_num >= len(rig.sensors):
            raise RuntimeError(f"No camera number {camera_num} found")
        if rig.busy or any(camera.is_open and camera.number == camera_num for camera in rig.opened):
            cause = RuntimeError("Failed to acquire camera: Device or resource busy")
            logging.getLogger("picamera2.picamera2").error("Camera __init__ sequence did not complete.")
            raise RuntimeError("Camera __init__ sequence did not complete.") from cause
        self.is_open, self.number, self.model = True, camera_num, rig.sensors[camera_num]
        self.camera_controls = {"FrameDurationLimits": (4839, 10**8, None)}
        if self.model == "imx708":
            self.camera_controls |= {"AfMode": (0, 2, 0), "LensPosition": (0.0, 15.0, 1.0)}
        self.lock, self._job_list, self.completed_requests = threading.Lock(), [], []
        self._wake = threading.Event()
        self._frames_left = rig.stall_after.pop(0) if rig.stall_after else float("inf")
        rig.opened.append(self)
        atexit.register(self.close)

    @property
    def sensor_modes(self):
        for mode in SENSORS[self.model]:
            self.configure(self.create_video_configuration(sensor={"output_size": mode["size"]}))
        return SENSORS[self.model]

    def create_video_configuration(self, main=None, colour_space=None, buffer_count=6, controls=None, sensor=None):
        main = {"format": "XBGR8888", "size": (1280, 720)} | (main or {})
        main["size"] = tuple(side - side % 2 for side in main["size"])
        return {
            "main": main,
            "colour_space": colour_space or ColorSpace.Smpte170m(),
            "buffer_count": buffer_count,
            "controls": {"FrameDurationLimits": (33333, 33333)} | (controls or {}),
            "sensor": sensor or {},
        }

    def configure(self, config):
        if self.started:
            raise RuntimeError("Camera must be stopped before configuring")
        if unexpected := set(config["sensor"]) - {"bit_depth", "output_size"}:
            raise RuntimeError(f"Unexpected keys {unexpected} in sensor configuration")
        for name in config["controls"].keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        config["main"]["stride"] = -(-config["main"]["size"][0] // 64) * 64
        self.camera_config = config

    def camera_configuration(self):
        return self.camera_config

    def start(self):
        main = self.camera_config["main"]
        assert main["format"] == "YUV420"
        shape = main["size"][1] * 3 // 2, main["stride"]
        self.buffers = [np.zeros(shape, np.uint8) for _ in range(self.camera_config["buffer_count"])]
        self.free = list(self.buffers)
        self.started = True
        threading.Thread(target=self._film, daemon=True).start()

    def _film(self):
        width, height = self.camera_config["main"]["size"]
        period = self.camera_config["controls"]["FrameDurationLimits"][0] / 1e6
        scene, started = DemoScene((width, height)), time.monotonic()
        noise = np.random.default_rng(0).integers(0, 256, self.buffers[0].shape, np.uint8)
        while self.started:
            woken = self._wake.wait(period)
            self._wake.clear()
            with self.lock:
                if not woken and self._frames_left > 0 and self.free:
                    self._frames_left -= 1
                    buffer = self.free.pop()
                    buffer[:] = noise
                    buffer[:height, :width] = scene.frame(0 if rig.still else time.monotonic() - started)
                    self.completed_requests.append(CompletedRequest(self, buffer, time.monotonic_ns()))
                while self._job_list and (outcome := self._job_list[0][0]())[0]:
                    self._job_list.pop(0)[1].set_result(outcome[1])
                while len(self.completed_requests) > 1:
                    self.completed_requests.pop(0).release()

    def _dispatch(self, function, wait, immediate=False):
        job = Future()
        with self.lock:
            if not self._job_list and (self.completed_requests or immediate):
                self._wake.set()
            self._job_list.append((function, job))
        if wait is None or wait is True:
            return job.result()
        return job.result(wait) if wait else job

    def capture_request(self, wait=None):
        def take():
            return (True, self.completed_requests.pop(0)) if self.completed_requests else (False, None)

        return self._dispatch(take, wait)

    def cancel_all_and_flush(self):
        with self.lock:
            for _, job in self._job_list:
                job.set_exception(CancelledError())
            self._job_list = []

    def stop(self):
        def halt():
            self.started = False
            while self.completed_requests:
                self.completed_requests.pop().release()
            return True, None

        if self.started:
            self._dispatch(halt, True, immediate=True)

    def close(self):
        atexit.unregister(self.close)
        if not self.is_open:
            return
        if rig.close_hangs:
            threading.Event().wait()
        time.sleep(rig.close_s)
        self.stop()
        self.held_at_close = len(getattr(self, "buffers", ())) - len(getattr(self, "free", ()))
        self.notifymeread.close()
        os.close(self.notifyme_w)
        self.is_open = False
