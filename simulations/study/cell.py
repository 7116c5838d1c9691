"""One algorithm on one problem: all that a worker needs to make its runs."""

import math
from dataclasses import dataclass
from typing import Any

from simulations.algorithms.registry import Algorithm
from simulations.storage.manifest import Settings
from simulations.study.user_code import UserCode


@dataclass(frozen=True, eq=False)
class Cell:
    # A digest of everything that the runs depend on; they are stored under it.
    key: str
    title: str
    problem: str
    model: Any  # a perceptron's data, a built-in mixture or chain, or `UserCode`
    # These two name the random streams. Neither holds a path, so renaming a file changes no run.
    stream: str
    own_stream: str
    algorithm: Algorithm
    candidate: UserCode | None  # a user's function, which the algorithm calls
    settings: dict[str, Any]
    seed: int
    budget: int
    start: str
    optimum: float | None
    is_certified: bool
    tolerance: float
    tolerances: tuple[float, ...]
    pass_seconds: float  # as counted, and never timed
    # Whether a run goes on after its success, so that the time of each step is needed.
    timed: bool
    # Whether a run executes users' code, and so may hang or crash.
    guarded: bool
    timeout: float
    aim: float = math.nan  # where runs may stop although K* is not known
    planted: Settings | None = None  # with which each run's data are drawn

    @property
    def user_code(self) -> tuple[str, ...]:
        """The digests of the users' code in it."""
        sources = (self.model, self.candidate)
        return tuple(code.digest for code in sources if isinstance(code, UserCode))

    @property
    def target(self) -> float:
        """The K at which the harness ends a run; NaN if there is none."""
        return self.aim if self.optimum is None else self.optimum + min(self.tolerances)

    @property
    def settling(self) -> float:
        """A descent has settled once an em step gains no more than this."""
        return min(self.tolerances) / 100
