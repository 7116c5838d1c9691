"""From stored runs to their success against K*."""

import numpy as np
import pandas as pd

from hrem_core.running.result import Phase
from simulations.storage.examined import FitDetails
from simulations.storage.manifest import ProblemFacts
from simulations.storage.records import ROSE, TRACED_RUNS, Chunk, end_keys

FAILURES = ("stalled", "improving", "error", "degenerate", "rose")
KINDS = ("optimum", "saddle", "redundant", "degenerate", "unfinished", "not examined")
STOPS_AT_BUDGET = (b"budget", b"iterations")
# A run was still improving if the last fifth of it gained this share of the tolerance.
IMPROVING_SHARE = 0.01
CURVE_POINTS = 200

_PHASES = {phase.value: phase.name.lower() for phase in Phase}
_JUDGED = np.dtype(
    [
        ("success", "?"),
        ("passes", "i8"),
        ("seconds", "f8"),
        ("value", "f8"),
        ("stop", "S12"),
        ("iterations", "i8"),
        ("failure", "i1"),
        ("start", "f8"),
        ("kind", "i1"),
        ("finished", "f8"),
    ]
)


class Judge:
    """What success means on one problem."""

    def __init__(self, facts: ProblemFacts, details: FitDetails, tolerance: float) -> None:
        self.optimum, self.tolerance, self._is_found = facts.optimum, tolerance, not facts.is_given
        self._coarseness = details.coarseness(tolerance)
        ends = details.ends or []
        self._keys = pd.Index([end_keys(e.ended, e.has_collapsed, tolerance) for e in ends], float)
        # The last entries stand for an end that was not examined.
        self._kinds = np.array([*(KINDS.index(e.kind) for e in ends), len(KINDS) - 1])
        self._finished = np.array([*(end.value for end in ends), np.nan])

    def runs(self, chunk: Chunk) -> np.ndarray:
        """A row for each run. `failure` is 0, or else 1 + its place in FAILURES."""
        rows = np.zeros(len(chunk), _JUDGED)
        for name in ("passes", "seconds", "value", "stop", "iterations"):
            rows[name] = chunk.runs[name]
        place, starts = self._places(chunk), chunk.runs["start"]
        rows["kind"], rows["finished"] = self._kinds[place], self._finished[place]
        # Relabelled copies of a start differ by rounding. An unknown one is taken to be new.
        numbers = np.arange(chunk.first, chunk.first + len(chunk))
        rows["start"] = np.where(np.isnan(starts), numbers, _without_last_digits(starts))
        improving = np.isin(rows["stop"], STOPS_AT_BUDGET) & (
            chunk.runs["late_fall"] > IMPROVING_SHARE * self.tolerance
        )
        rows["failure"] = np.select(
            [
                (rows["stop"] == b"degenerate") | (rows["kind"] == KINDS.index("degenerate")),
                ~is_sound(chunk),
                rows["stop"] == ROSE,
                improving,
            ],
            [4, 3, 5, 2],
            1,
        )
        winners, steps = self.hits(chunk, self.tolerance)
        rows["success"][winners], rows["failure"][winners] = True, 0
        rows["passes"][winners], rows["iterations"][winners] = steps["passes"], steps["iteration"]
        # A run without times for its steps ended at its success.
        timed = ~np.isnan(steps["seconds"])
        rows["seconds"][winners[timed]] = steps["seconds"][timed]
        return rows

    def hits(self, chunk: Chunk, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the runs that came within a tolerance, and their first steps there."""
        owners = chunk.step_owners()
        tolerance, may_count = max(tolerance, self._coarseness), is_sound(chunk)
        if self._is_found:  # K* is the lowest optimum, so a run that ended below it found none
            may_count &= ~(chunk.runs["value"] < self.optimum - max(tolerance, self.tolerance))
        may_count &= self._kinds[self._places(chunk)] != KINDS.index("degenerate")
        within = (chunk.steps["value"] <= self.optimum + tolerance) & may_count[owners]
        winners, first = np.unique(owners[within], return_index=True)
        return winners, chunk.steps[np.flatnonzero(within)[first]]

    def _places(self, chunk: Chunk) -> np.ndarray:
        has_collapsed = chunk.runs["stop"] == b"degenerate"
        return self._keys.get_indexer(
            pd.Index(end_keys(chunk.runs["value"], has_collapsed, self.tolerance))
        )


def _without_last_digits(values: np.ndarray) -> np.ndarray:
    fraction, exponent = np.frexp(values)
    return np.ldexp(fraction.round(11), exponent)


def is_sound(chunk: Chunk) -> np.ndarray:
    """Which runs ended with no error and no collapse. No other can succeed, or set K*."""
    sound = chunk.runs["stop"] != b"degenerate"
    sound[[run - chunk.first for run in chunk.errors]] = False
    return sound


def distribution(hit_passes: np.ndarray, runs: int, budget: int) -> dict[str, np.ndarray]:
    """The share of all runs, failures included, that had succeeded by each number of passes."""
    passes = np.unique(hit_passes)
    if len(passes) > CURVE_POINTS:
        passes = np.geomspace(passes[0], passes[-1], CURVE_POINTS).round()
    passes = np.union1d(passes, [1, budget]).astype(np.int64)
    return {"passes": passes, "share": np.sort(hit_passes).searchsorted(passes, "right") / runs}


def traces(chunk: Chunk) -> pd.DataFrame:
    """The stored steps of the first few runs of a cell."""
    head = chunk.below(TRACED_RUNS)
    columns = {name: head.steps[name].astype(np.int64) for name in ("iteration", "passes")}
    phases = np.array([_PHASES.get(phase, "") for phase in head.steps["phase"]], object)
    run = head.first + head.step_owners()
    return pd.DataFrame({"run": run, **columns, "value": head.steps["value"], "phase": phases})
