"""The distinct optima that em's runs ended at, and how many starts it takes to find the best.

End points are told apart by their values, so relabelled copies of a fit count as one.
"""

import math

import numpy as np
import pandas as pd

from simulations.analysis.judged import JudgedStudy
from simulations.analysis.judging import KINDS
from simulations.analysis.statistics import rate_interval

CONFIDENCE = 0.99
FEWEST_STARTS = 10  # with fewer, no number of starts is advised
SUBLINEAR = 0.99999  # a rate that cannot be told from 1


def optima(results: JudgedStudy) -> pd.DataFrame:
    """By kind, and lowest first. `hits` counts plain em, and `all_hits` every em."""
    rows = []
    for name, facts in results.problems.items():
        if facts.planted_in:  # its runs share no objective
            continue
        ends = _em_ends(results, name)
        for kind in KINDS:
            own = ends[ends["kind"] == kind]
            is_best = kind == ("not examined" if results.details[name].ends is None else "optimum")
            values = np.append(own["finished"], [facts.best] if is_best else [])
            levels = _levels(values, _resolution(results, name))
            level = np.searchsorted(levels, own["finished"], "right") - 1
            hits, all_hits = (
                np.bincount(chosen, minlength=len(levels))
                for chosen in (level[own["algorithm"] == results.plain_em], level)
            )
            for value, *counts in zip(levels, hits, all_hits, strict=True):
                rows.append((name, value, counts[0], kind == "degenerate", counts[1], kind))
    columns = ["problem", "value", "hits", "degenerate", "all_hits", "kind"]
    return pd.DataFrame(rows, columns=columns).astype({"degenerate": bool})


def starts(results: JudgedStudy) -> pd.DataFrame:
    """For each kind of start: how often em is on its way to K*, and how many starts give 99%."""
    columns = ["problem", "algorithm", "runs", "successes", "starts", "starts_high", "degenerate"]
    columns += ["unsettled", "chance_of_new", "distinct", "too_slow", "trapped", "steps"]
    cells = (cell for cell in results.cells() if results.algorithms[cell[1]].is_our("em"))
    cells = (cell for cell in cells if not results.problems[cell[0]].planted_in)
    return pd.DataFrame([_starts(results, *cell) for cell in cells], columns=columns)


def starts_needed(rate: float) -> float:
    """The starts after which at least one has succeeded, with probability 99%."""
    if rate in (0, 1):
        return 1 if rate else math.inf
    return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-rate) - 1e-9)


def _starts(
    results: JudgedStudy, problem: str, label: str, runs: pd.DataFrame
) -> dict[str, object]:
    ends, resolution = _em_ends(results, problem), _resolution(results, problem)
    ends, count = ends[ends["algorithm"] == label], len(runs)
    is_on_its_way = ends["finished"] <= results.problems[problem].optimum + resolution
    slow = ends[is_on_its_way & ~ends["success"] & (ends["kind"] == "optimum")]
    successes, distinct = int(runs["success"].sum()), results.ends["start"][runs.index].nunique()
    good, failures = successes + len(slow), runs["failure"]
    row: dict[str, object] = {"problem": problem, "algorithm": label, "runs": count}
    row |= {"successes": successes, "distinct": distinct, "too_slow": len(slow)}
    row["trapped"] = int((~is_on_its_way & ~ends["success"] & (ends["kind"] != "degenerate")).sum())
    row["degenerate"] = int((failures == "degenerate").sum())
    row["unsettled"] = int((failures == "improving").sum())
    row["steps"] = _steps_needed(results, problem, ends[ends["success"]], slow)
    if distinct > 1 and count >= FEWEST_STARTS:
        values = ends.loc[ends["kind"] != "degenerate", "finished"].to_numpy()
        level = np.searchsorted(_levels(values, resolution), values, "right")
        seen_once = int((np.bincount(level) == 1).sum())  # Good and Turing's estimate
        # One more start is taken to fail, so that a few that all succeed promise little.
        row["starts"] = starts_needed(good / (count + 1))
        row["starts_high"] = starts_needed(rate_interval(good, count)[0])
        row["chance_of_new"] = rate_interval(seen_once, count)[1]
    return row


def _steps_needed(
    results: JudgedStudy, problem: str, successes: pd.DataFrame, slow: pd.DataFrame
) -> float:
    """The median of the runs on their way there. A step shrinks the gap by the rate squared."""
    rate = results.fits.get(problem, {}).get("rate") or math.nan
    gaps = (slow["value"] - results.problems[problem].optimum) / _resolution(results, problem)
    per_step = -2 * math.log(rate) if rate < SUBLINEAR else 0.0
    needed = np.append(successes["passes"], slow["passes"] + np.log(gaps.clip(lower=2)) / per_step)
    return float(np.quantile(needed, 0.5, method="lower")) if len(needed) else math.nan


def _resolution(results: JudgedStudy, problem: str) -> float:
    return max(results.study.tolerance, results.details[problem].resolution)


def _em_ends(results: JudgedStudy, problem: str) -> pd.DataFrame:
    """em's runs with their ends. One that was not examined stays where it is."""
    runs = results.runs
    chosen = (runs["problem"] == problem) & runs["algorithm"].isin(results.labels_of("em"))
    ends = runs[chosen & ~runs["failure"].isin(["error", "rose"])].join(results.ends)
    is_left = ends["kind"] == "not examined"
    ends.loc[is_left & (ends["failure"] == "improving"), "kind"] = "unfinished"
    ends.loc[is_left & (ends["failure"] == "degenerate"), "kind"] = "degenerate"
    if results.details[problem].ends is not None:
        ends.loc[ends["kind"] == "not examined", "kind"] = "unfinished"
    # A step that has come to rest above an optimum is not on its way there.
    is_above = ends["value"] > ends["finished"] + _resolution(results, problem)
    is_stuck = is_above & (ends["stop"] == "stalled") & (ends["kind"] == "optimum")
    ends.loc[is_stuck, "kind"] = "unfinished"
    ends["finished"] = ends["finished"].mask(is_stuck).fillna(ends["value"])
    return ends[np.isfinite(ends["finished"])]


def _levels(values: np.ndarray, tolerance: float) -> np.ndarray:
    """Group the values that lie within the tolerance of a lowest one, and return those lowest."""
    values, levels, at = np.sort(values[np.isfinite(values)]), [], 0
    while at < len(values):
        levels.append(values[at])
        at = int(values.searchsorted(values[at] + tolerance, "right"))
    return np.array(levels, float)
