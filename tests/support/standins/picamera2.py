"""A stand-in for picamera2 0.3.38 that films the demo scene.

As in the original: calls become jobs in one queue that the frame thread works through; a job that timed out stays
there and holds up `stop`; one finished frame is kept; rows are padded; a released buffer is overwritten; capture
stops when all buffers are held; an unknown control is an error; a failed constructor leaves a descriptor open.
The constructor deletes the tuning variable unless given `tuning`, and libcamera reads it when its manager starts.
A configuration has a raw stream unless `raw=None`, and sets the limits of the controls.
The sensor "virtual" is libcamera's pipeline of that name: NV12 only, with no raw stream and few controls.
Tests steer it through `rig`, or in another process through PICAMERA2_RIG, as JSON.
"""

import atexit
import ctypes
import enum
import json
import logging
import os
import re
import threading
import time
from concurrent.futures import CancelledError, Future
from types import SimpleNamespace

import numpy as np
from libcamera import ColorSpace, StreamRole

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
    "imx477": _modes(
        ((1332, 990), 10, 120.05, (696, 528, 2664, 1980)),
        ((2028, 1080), 12, 50.03, (0, 440, 4056, 2160)),
        ((2028, 1520), 12, 40.01, (0, 0, 4056, 3040)),
        ((4056, 3040), 12, 10.0, (0, 0, 4056, 3040)),
    ),
    "virtual": [],
    "imx296": _modes(((1456, 1088), 10, 60.38, (0, 0, 1456, 1088))),
}
RAW_SENSOR_CONTROLS = {
    "AeExposureMode": (0, 3, 0),
    "AeFlickerMode": (0, 1, 0),
    "AeFlickerPeriod": (100, 10**6, None),
    "ExposureValue": (-8.0, 8.0, 0.0),
    "NoiseReductionMode": (0, 4, 0),
}
TUNING = "LIBCAMERA_RPI_TUNING_FILE"
Platform = enum.Enum("Platform", ["VC4", "PISP"])


def get_platform():
    return Platform[rig.platform]


class SensorFormat:
    def __init__(self, fmt_string):
        self.bit_depth = int(re.search(r"\d+$", fmt_string.partition("_")[0]).group())


def new_rig(**changes):
    """`stall_after` has the number of frames that each opening in turn gives before it goes silent.

    `still` freezes the picture, whatever the exposure.
    `light` scales the scene, `memory` is the bytes that buffers may take, and `holds_gil` names a call that hangs.
    """
    defaults = {"sensors": ["imx219"], "busy": False, "stall_after": [], "close_hangs": False, "still": False}
    defaults |= {"close_s": 0, "platform": "VC4", "light": 1, "memory": 2**30, "holds_gil": None}
    return SimpleNamespace(opened=[], manager=None, **defaults | changes)


def _call_libcamera(name):
    if rig.holds_gil == name:
        ctypes.PyDLL(None).sleep(600)  # PyDLL keeps the GIL, as libcamera's binding does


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
        self._request, self._reshape = request, reshape

    def __enter__(self):
        self.array = self._request.buffer.view() if self._reshape else self._request.buffer.reshape(-1)
        return self

    def __exit__(self, *_):
        del self.array


class Picamera2:
    @staticmethod
    def global_camera_info():
        rig.manager = rig.manager or SimpleNamespace(tuning=os.environ.get(TUNING))
        buses = {"uvc": "/base/scb/pcie/usb@0"}
        return [
            {"Model": model, "Id": f"{buses.get(model, '/base/soc/i2c0mux')}/{model}", "Num": number}
            for number, model in enumerate(rig.sensors)
        ]

    def __init__(self, camera_num=0, verbose_console=None, tuning=None):
        if tuning is None:
            os.environ.pop(TUNING, None)
        else:
            os.environ[TUNING] = tuning
        notifyme_r, self.notifyme_w = os.pipe2(os.O_NONBLOCK)
        self.notifymeread = os.fdopen(notifyme_r, "rb")
        self.is_open = self.started = False
        if camera_num >= len(self.global_camera_info()):
            raise RuntimeError(f"No camera number {camera_num} found")
        if rig.busy or any(camera.is_open and camera.number == camera_num for camera in rig.opened):
            cause = RuntimeError("Failed to acquire camera: Device or resource busy")
            logging.getLogger("picamera2.picamera2").error("Camera __init__ sequence did not complete.")
            raise RuntimeError("Camera __init__ sequence did not complete.") from cause
        _call_libcamera("acquire")
        self.tuning = rig.manager.tuning
        self.is_open, self.number, self.model = True, camera_num, rig.sensors[camera_num]
        self.camera_controls = {"FrameDurationLimits": (4839, 10**8, None)}
        self.camera_properties, self.controls = {"Model": self.model}, {}
        self.camera = SimpleNamespace(generate_configuration=self._generate_configuration)
        if SENSORS[self.model]:
            self.camera_properties["ColorFilterArrangement"] = 0
            self.camera_controls |= RAW_SENSOR_CONTROLS
        if self.model == "imx708":
            self.camera_controls |= {"AfMode": (0, 2, 0), "LensPosition": (0.0, 15.0, 1.0)}
        self.lock, self._job_list, self.completed_requests = threading.Lock(), [], []
        self._wake = threading.Event()
        self._frames_left = rig.stall_after.pop(0) if rig.stall_after else float("inf")
        rig.opened.append(self)
        atexit.register(self.close)

    def _generate_configuration(self, roles):
        assert roles == [StreamRole.Raw]
        sizes = {}
        for mode in SENSORS[self.model]:
            width, height = mode["size"]
            name = "SRGGB8" if mode["bit_depth"] == 8 else f"SRGGB{mode['bit_depth']}_CSI2P"
            sizes.setdefault(name, []).append(SimpleNamespace(width=width, height=height))
        stream = SimpleNamespace(formats=SimpleNamespace(pixel_formats=list(sizes), sizes=sizes.get))
        return SimpleNamespace(at=[stream].__getitem__) if sizes else None

    def create_video_configuration(
        self, main=None, lores=None, raw=(), *, colour_space=None, buffer_count=6, controls=None, sensor=None
    ):
        main = {"format": "XBGR8888", "size": (1280, 720)} | (main or {})
        main["size"] = tuple(side - side % 2 for side in main["size"])
        is_raw_sensor = bool(SENSORS[self.model])
        defaults = {"NoiseReductionMode": 1, "FrameDurationLimits": (33333, 33333)} if is_raw_sensor else {}
        return {
            "main": main,
            "raw": dict(raw) if is_raw_sensor and raw is not None else None,
            "colour_space": colour_space or ColorSpace.Smpte170m(),
            "buffer_count": buffer_count,
            "controls": defaults | (controls or {}),
            "sensor": sensor if is_raw_sensor else None,
        }

    def configure(self, config):
        if self.started:
            raise RuntimeError("Camera must be stopped before configuring")
        main = config["main"]
        main["stride"] = -(-main["size"][0] // 64) * 64
        frame_bytes = main["stride"] * main["size"][1] * 3 // 2
        if SENSORS[self.model]:
            asked = config["sensor"]["output_size"], config["sensor"]["bit_depth"]
            [mode] = [mode for mode in SENSORS[self.model] if (mode["size"], mode["bit_depth"]) == asked]
            self.camera_controls["FrameDurationLimits"] = (round(1e6 / mode["fps"]), 10**8, None)
            self.camera_controls["ScalerCrop"] = ((0, 0, 64, 64), mode["crop_limits"], mode["crop_limits"])
            if config["raw"] is not None:
                frame_bytes += mode["size"][0] * mode["size"][1] * mode["bit_depth"] // 8
        else:
            main["format"] = "NV12"
        if frame_bytes * config["buffer_count"] > rig.memory:
            raise OSError(12, "Cannot allocate memory")
        self.camera_config, self.controls = config, {}
        self.set_controls(config["controls"])

    def set_controls(self, controls):
        for name in controls.keys() - self.camera_controls.keys():
            raise RuntimeError(f"Control {name} is not advertised by libcamera")
        self.controls |= controls

    def camera_configuration(self):
        return self.camera_config

    def start(self):
        main = self.camera_config["main"]
        assert main["format"] in ("YUV420", "NV12")
        _call_libcamera("start")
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
                    if (gain := rig.light * 2 ** self.controls.get("ExposureValue", 0)) != 1 and not rig.still:
                        buffer[:height, :width] = np.minimum(buffer[:height, :width] * gain ** (1 / 2.2), 255)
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
            _call_libcamera("stop")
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
        if not any(camera.is_open for camera in rig.opened):
            rig.manager = None
