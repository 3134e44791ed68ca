"""The clock of frames and outputs. It stands in for the module `time`."""

import sys
import time
from time import sleep

__all__ = ["cpu_time", "monotonic", "sleep"]

if sys.platform == "win32":  # there process_time moves in steps of 16 ms, and before Python 3.13 so does monotonic
    monotonic = cpu_time = time.perf_counter
else:
    monotonic, cpu_time = time.monotonic, time.process_time
