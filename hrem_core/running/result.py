"""What a run returns."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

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
    DEGENERATE = 7  # every descent ended in a collapse
    RETURNED = 8  # the algorithm ended by itself


HISTORY = np.dtype(
    [
        ("iteration", "i8"),
        ("passes", "i8"),
        ("value", "f8"),
        ("seconds", "f8"),
        ("phase", "i4"),
        ("counts", "i4"),
    ]
)


@dataclass(frozen=True)
class Result:
    """The best point of a run, what it cost, and how it came about.

    Attributes
    ----------
    w, params
        The best point, as one vector and as a dict of arrays. If `stop` is "degenerate", the run
        found no sound fit: they are NaN, `value` is infinite, and `collapsed` has the last fit.
    value : float
        The objective there.
    iterations, passes : int
        What was spent.
    stop : str
        Why the run ended.
    history : structured array
        A row for the start and for each kept iteration: `iteration`, `passes`, `value`, `seconds`,
        `phase`, and `counts`, which is 0 until a descent has settled on a sound fit.
    """

    w: Array
    params: dict[str, Any]
    value: float
    iterations: int
    passes: int
    stop: str
    history: np.ndarray
    collapsed: dict[str, Any] | None = None

    @property
    def trace(self) -> Array:
        """K at the start and after each kept iteration."""
        return self.history["value"]
