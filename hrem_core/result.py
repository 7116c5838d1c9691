"""What a run returns."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from hrem_core.contract import Array


class Phase(IntEnum):
    """The kind of an iteration."""

    START = 0  # no iteration: the evaluation of the first point
    EM = 1
    SEARCH = 2
    LOCAL = 3  # a second-order step


class Stop(IntEnum):
    """Why a run ended. `Result.stop` has the name, in lower case and with a hyphen."""

    RUNNING = 0
    ITERATIONS = 1
    BUDGET = 2
    TARGET = 3
    EPSILON = 4  # K fell below epsilon
    STALLED = 5  # em made no more progress
    EM_FAILED = 6  # an em step raised K, or gave NaN


HISTORY = np.dtype(
    [("iteration", "i8"), ("passes", "i8"), ("value", "f8"), ("phase", "i8"), ("seconds", "f8")]
)


@dataclass(frozen=True)
class Result:
    """The best point of a run, what it cost, and how it came about."""

    w: Array
    value: float
    iterations: int
    passes: int
    stop: str
    history: np.ndarray  # of HISTORY: the start, then each kept iteration

    @property
    def trace(self) -> Array:
        """K at the start and after each kept iteration."""
        return self.history["value"]
