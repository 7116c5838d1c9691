"""What a pass of a user's model costs, estimated so that the answer is the same every time.

Default sizes follow from it, and the same command must give the same rows. So it counts work, and
trusts the clock only for a model that is far slower than its count, as when it calls a library.
"""

import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from hrem_core.support.cache import cache_folder
from hrem_core.support.files import replacing

LINE_SECONDS = 0.5e-6  # one line of Python, or one call of a compiled function
NUMBER_SECONDS = 2e-9  # one number of the data, for each parameter
SURPRISE = 3  # the clock is believed once it shows this many times the count


def pass_seconds(work: Callable[[], object], numbers: int, parameters: int, key: str = "") -> float:
    """The cost of `work`. With a key, a cost that came from the clock is kept for the next time."""
    times, events = list[float](), 0

    def count(*_: Any) -> Any:
        nonlocal events
        events += 1
        return count

    with suppress(Exception):  # a fault is for the checks and the runs to report
        while len(times) < 2 or (len(times) < 6 and sum(times) < 0.5):
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
        tracer, profiler = sys.gettrace(), sys.getprofile()
        sys.settrace(count)
        sys.setprofile(count)
        try:
            work()
        finally:
            sys.setprofile(profiler)
            sys.settrace(tracer)
    counted = 2e-5 + LINE_SECONDS * events / 2 + NUMBER_SECONDS * numbers * min(parameters, 30)
    memory = cache_folder() / "costs" / (key or "none")
    with suppress(OSError, ValueError):
        return max(counted, float(memory.read_text()))
    seconds, measured = counted, min(times, default=0.0)
    if measured > SURPRISE * counted:
        seconds = 2.0 ** round(math.log2(measured))
    if key:
        with suppress(OSError), replacing(memory) as scratch:
            scratch.write_text(repr(seconds))
    return seconds


def count_numbers(data: Any) -> int:
    """The size of a model's data. For a sparse matrix, that is its stored entries."""
    if isinstance(data, dict | list | tuple):
        return sum(map(count_numbers, data.values() if isinstance(data, dict) else data))
    return int(size) if isinstance(size := getattr(data, "size", 1), int | np.integer) else 1
