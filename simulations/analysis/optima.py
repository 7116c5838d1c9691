"""The distinct optima that em's runs ended at, and how many starts it takes to find the best.

End points are told apart by their values, so relabelled copies of a fit count as one.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from simulations.analysis.judged import JudgedStudy
from simulations.analysis.statistics import rate_interval

CONFIDENCE = 0.99


def optima(results: JudgedStudy) -> pd.DataFrame:
    """Sound optima first, then degenerate fits. `hits` counts plain em, and `all_hits` every em."""
    rows = []
    for name, facts in results.problems.items():
        runs = _em_runs(results, name)
        for degenerate in (False, True):
            ended = runs[(runs["stop"] == "degenerate") == degenerate]
            values, is_settled = (
                ended["value"].to_numpy(),
                (ended["failure"] != "improving").to_numpy(),
            )
            best = [] if degenerate or math.isnan(facts.best) else [facts.best]
            levels = _levels(np.append(values[is_settled], best), results.study.tolerance)
            level = np.searchsorted(levels, values, "right") - 1
            # A run that was still improving counts only where it had all but arrived.
            arrived = (level >= 0) & (
                values <= np.append(levels, 0)[level] + results.study.tolerance
            )
            plain = arrived & (ended["algorithm"] == results.plain_em).to_numpy()
            hits, all_hits = (
                np.bincount(level[chosen], minlength=len(levels)) for chosen in (plain, arrived)
            )
            rows += [(name, *row, degenerate) for row in zip(levels, hits, all_hits, strict=True)]
    table = pd.DataFrame(rows, columns=["problem", "value", "hits", "all_hits", "degenerate"])
    return table[["problem", "value", "hits", "degenerate", "all_hits"]].astype(
        {"degenerate": bool}
    )


def starts(results: JudgedStudy) -> pd.DataFrame:
    """For each kind of start: how often em reaches K*, and how many starts give 99%."""
    columns = ["problem", "algorithm", "runs", "successes", "starts", "starts_high"]
    return pd.DataFrame(
        _starts(results), columns=[*columns, "degenerate", "unsettled", "chance_of_new"]
    )


def starts_needed(rate: float) -> float:
    """The starts after which at least one has succeeded, with probability 99%."""
    if rate in (0, 1):
        return 1 if rate else math.inf
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate) - 1e-9)


def _starts(results: JudgedStudy) -> Iterator[tuple[object, ...]]:
    for problem, label, runs in results.cells():
        if results.algorithms[label].is_our("em"):
            successes, failures = int(runs["success"].sum()), runs["failure"]
            needed = map(
                starts_needed, (successes / len(runs), rate_interval(successes, len(runs))[0])
            )
            values = np.sort(runs.loc[failures.isin(["", "stalled"]), "value"].to_numpy())
            level = np.searchsorted(_levels(values, results.study.tolerance), values, "right")
            seen_once = int((np.bincount(level) == 1).sum())  # Good and Turing's estimate
            counts = (int((failures == reason).sum()) for reason in ("degenerate", "improving"))
            yield problem, label, len(runs), successes, *needed, *counts, seen_once / len(runs)


def _em_runs(results: JudgedStudy, problem: str) -> pd.DataFrame:
    runs = results.runs
    chosen = (runs["problem"] == problem) & runs["algorithm"].isin(results.labels_of("em"))
    return runs[chosen & ~runs["failure"].isin(["error", "rose"]) & np.isfinite(runs["value"])]


def _levels(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Group the values that lie within the tolerance of a lowest one, and return those lowest."""
    values, levels, at = np.sort(values[np.isfinite(values)]), [], 0
    while at < len(values):
        levels.append(values[at])
        at = int(values.searchsorted(values[at] + tolerance, "right"))
    return np.array(levels, float)
