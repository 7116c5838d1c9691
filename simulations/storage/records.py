"""What is kept of a run: its totals, and a few steps of its descent."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hrem_core.contract import Array

RUN = np.dtype(
    [
        ("passes", "<u4"),
        ("iterations", "<u4"),
        ("seconds", "<f8"),
        ("value", "<f8"),
        # How much K fell in the last fifth of the run's passes.
        ("late_fall", "<f8"),
        ("stop", "S12"),
        ("start", "<f8"),  # K at the start, which tells starts apart; NaN if it is not known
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
EXAMINED_RUNS = 1000  # of later runs, an end point is kept only if it is the lowest so far
# Up to this many improvements are all kept, so the passes to a best-found value are exact.
WHOLE_STAIRCASE = 500
TRACE_STEPS = 300


class RunEnd(NamedTuple):
    """Where a run ended."""

    run: int
    value: float
    w: Array
    has_collapsed: bool
    is_cut_short: bool  # by the budget


Ends: TypeAlias = list[RunEnd]


class Request(NamedTuple):
    """The distinct end points of one problem, lowest first, and how to examine them."""

    ends: Ends
    is_listed: list[bool]  # which of them em reached, and so need a kind in any case
    tolerance: float
    calls: float  # that may go into careful looks
    pass_seconds: float
    is_certified: bool


def end_keys(values: Any, have_collapsed: Any, tolerance: float) -> Any:
    """Runs with the same key ended alike, and only the lowest of them is examined."""
    return np.floor(np.divide(values, max(tolerance, 1e-200))) + 0.5 * have_collapsed


def thinned(ends: Ends, tolerance: float) -> Ends:
    """Those that were the lowest of their kind so far, so that any first part has its own too."""
    lowest: dict[float, float] = {}
    kept, record = Ends(), np.inf
    for end in ends:
        key = end_keys(end.value, end.has_collapsed, tolerance)
        is_record = end.value < record and not end.has_collapsed
        if is_record or (end.run < EXAMINED_RUNS and end.value < lowest.get(key, np.inf)):
            kept.append(end)
            lowest[key], record = end.value, end.value if is_record else record
    return kept


@dataclass(frozen=True)
class Chunk:
    """Consecutive runs of one algorithm on one problem."""

    first: int
    runs: np.ndarray  # of RUN
    step_counts: np.ndarray  # of "<u4": how many of `steps` belong to each run
    steps: np.ndarray  # of STEP, run after run
    errors: dict[int, str]
    ends: Ends = field(default_factory=list)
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
            [end for part in parts for end in part.ends],
            sum(part.wall_seconds for part in parts),
        )

    @classmethod
    def lost(cls, run: int, budget: int, seconds: float, stop: str, cause: str) -> "Chunk":
        """A run that died with its counts. It is charged the whole budget."""
        row = np.array([(budget, 0, seconds, np.nan, 0.0, stop, np.nan)], RUN)
        return cls(run, row, np.zeros(1, "<u4"), np.zeros(0, STEP), {run: cause})

    def below(self, end: int) -> "Chunk":
        """The runs whose number is less than `end`."""
        counts = self.step_counts[: end - self.first]
        errors = {run: cause for run, cause in self.errors.items() if run < end}
        steps = self.steps[: counts.sum()]
        ends = [kept for kept in self.ends if kept.run < end]
        return Chunk(self.first, self.runs[: len(counts)], counts, steps, errors, ends)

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


def _last_of_each(groups: Array) -> np.ndarray:
    return np.flatnonzero(np.diff(groups, append=np.inf))
