"""One algorithm on one problem: all that a worker needs to make its runs."""

from dataclasses import dataclass
from typing import Any

from hrem_core.contract import Problem
from simulations.algorithms import Algorithm
from simulations.user_code import UserCode


@dataclass(frozen=True, eq=False)
class Cell:
    # A digest of everything that the runs depend on; they are stored under it.
    key: str
    title: str
    model: Problem | UserCode
    # Names the random streams. Users' problems share "", so renaming a file changes no run.
    stream: str
    algorithm: Algorithm
    candidate: UserCode | None
    settings: dict[str, Any]
    seed: int
    budget: int
    start: str
    optimum: float | None
    tolerances: tuple[float, ...]
    # Whether a run goes on after its success, so that the time of each step is needed.
    timed: bool
    compiled: bool
    timeout: float

    @property
    def user_code(self) -> tuple[str, ...]:
        """The digests of the users' code in it. Different code never shares a process."""
        sources = (self.model, self.candidate)
        return tuple(code.digest for code in sources if isinstance(code, UserCode))

    @property
    def guarded(self) -> bool:
        """Whether a run executes users' code, and so may hang or crash."""
        return self.candidate is not None or not self.compiled

    @property
    def target(self) -> float | None:
        """The K at which the harness ends a run."""
        return None if self.optimum is None else self.optimum + min(self.tolerances)
