"""What is kept of a run: its totals, and a few steps of its descent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.space import Space, as_lists
from hrem_core.running.result import Result

RUN = np.dtype(
    [
        ("passes", "<u4"),
        ("iterations", "<u4"),
        ("seconds", "<f8"),
        ("value", "<f8"),
        # How much K fell in the last fifth of the run's passes.
        ("late_fall", "<f8"),
        ("stop", "S12"),
    ]
)
STEP = np.dtype(
    [
        ("iteration", "<u4"),
        ("passes", "<u4"),
        ("value", "<f8"),
        ("phase", "i1"),
        ("seconds", "<f8"),
    ]
)
ROSE = b"em-failed"  # the stop of a run whose step raised the objective
TRACED_RUNS = 3
# Up to this many improvements are all kept, so the passes to a best-found value are exact.
WHOLE_STAIRCASE = 500
TRACE_STEPS = 300


class Fit(NamedTuple):
    """Where a run ended."""

    run: int
    value: float
    params: dict[str, Any]  # nested lists
    on_faces: list[str]  # the entries that rest on a bound which the user chose

    @classmethod
    def of(cls, run: int, result: Result, space: Space) -> "Fit":
        is_chosen = np.zeros(space.size, bool)
        for part in space.parts:
            is_chosen[part.where] = part.constraint.is_pair
        is_on = np.isclose(result.w, [space.lower, space.upper], 1e-6, 1e-300).any(axis=0)
        faces = np.flatnonzero(is_on & is_chosen & ~space.held & (space.lower < space.upper))
        return cls(run, result.value, as_lists(result.params), list(map(space.entry_name, faces)))


@dataclass(frozen=True)
class Chunk:
    """Consecutive runs of one algorithm on one problem."""

    first: int
    runs: np.ndarray  # of RUN
    step_counts: np.ndarray  # of "<u4": how many of `steps` belong to each run
    steps: np.ndarray  # of STEP, run after run
    errors: dict[int, str]
    # Each fit that was the chunk's best so far, so that any first part of it has its best too.
    fits: list[Fit] = field(default_factory=list)
    wall_seconds: float = 0.0  # that its runs took, if it was just made

    def __len__(self) -> int:
        return len(self.runs)

    @classmethod
    def join(cls, parts: Sequence["Chunk"]) -> "Chunk":
        """One chunk from consecutive ones."""
        return cls(
            parts[0].first,
            np.concatenate([part.runs for part in parts]),
            np.concatenate([part.step_counts for part in parts]),
            np.concatenate([part.steps for part in parts]),
            {run: cause for part in parts for run, cause in part.errors.items()},
            _records([fit for part in parts for fit in part.fits]),
            sum(part.wall_seconds for part in parts),
        )

    @classmethod
    def lost(cls, run: int, budget: int, seconds: float, stop: str, cause: str) -> "Chunk":
        """A run that died with its counts. It is charged the whole budget."""
        row = np.array([(budget, 0, seconds, np.nan, 0.0, stop)], RUN)
        return cls(run, row, np.zeros(1, "<u4"), np.zeros(0, STEP), {run: cause})

    def below(self, end: int) -> "Chunk":
        """The runs whose number is less than `end`."""
        counts = self.step_counts[: end - self.first]
        errors = {run: cause for run, cause in self.errors.items() if run < end}
        steps = self.steps[: counts.sum()]
        fits = [fit for fit in self.fits if fit.run < end]
        return Chunk(self.first, self.runs[: len(counts)], counts, steps, errors, fits)

    def step_owners(self) -> np.ndarray:
        """For each step, the position of its run in this chunk."""
        return np.repeat(np.arange(len(self)), self.step_counts)


class Thinner:
    """Chooses the rows of a history that success at any of the tolerances can depend on."""

    def __init__(self, tolerances: Sequence[float], optimum: float | None) -> None:
        # Half decades besides the tolerances, so that an export shows the whole descent.
        ladder = 10.0 ** (np.arange(8, -33, -1) / 2)
        gaps = np.union1d(tolerances, ladder[ladder > min(tolerances)])
        self._gaps = np.concatenate([[np.inf], gaps[::-1]])
        self._coarsest = max(tolerances)
        self._optimum = optimum

    def keep(self, history: np.ndarray, best: Array, traced: bool) -> np.ndarray:
        """The rows to store. `best` is the lowest K so far at each row."""
        # K* may be unknown. A successful run ends just above it, so use the run's last value.
        floor = best[-1] if self._optimum is None else self._optimum
        kept = np.zeros(len(best) + 1, bool)
        if floor < np.inf:
            kept[(-best).searchsorted(-(floor + self._gaps))] = True
        kept[0] = kept[-2] = True
        kept = kept[:-1]
        if self._optimum is None:
            close = np.flatnonzero(best <= floor + self._coarsest)
            if len(close) > WHOLE_STAIRCASE:
                close = close[_last_of_each(np.log(history["passes"][close]) // np.log(1.01))]
            kept[close] = True
        if traced:
            switches = np.flatnonzero(np.diff(history["phase"]))[:TRACE_STEPS]
            kept[switches] = kept[switches + 1] = True
            kept[np.geomspace(1, len(best), TRACE_STEPS).round().astype(int) - 1] = True
        return history[kept]


def _records(fits: list[Fit]) -> list[Fit]:
    lowest = np.minimum.accumulate([np.inf, *(fit.value for fit in fits)])
    return [fit for fit, before in zip(fits, lowest, strict=False) if fit.value < before]


def _last_of_each(groups: Array) -> np.ndarray:
    return np.flatnonzero(np.diff(groups, append=np.inf))
