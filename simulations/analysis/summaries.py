"""The tables that sum up a study's runs."""

import numpy as np
import pandas as pd

from simulations.analysis import statistics
from simulations.analysis.judged import JudgedStudy
from simulations.analysis.judging import FAILURES


def summary(results: JudgedStudy) -> pd.DataFrame:
    rows = []
    for problem, algorithm, runs in results.cells():
        success, passes = runs["success"].to_numpy(), runs["passes"].to_numpy()
        successes = int(success.sum())
        rate_low, rate_high = statistics.rate_interval(successes, len(runs))
        ert_low, ert_high = statistics.ert_interval(
            passes, success, results.study.budget, results.study.seed
        )
        rows.append(
            {
                "problem": problem,
                "algorithm": algorithm,
                "runs": len(runs),
                "successes": successes,
                "rate": successes / len(runs),
                "rate_low": rate_low,
                "rate_high": rate_high,
                "ert_passes": statistics.ert(passes, success),
                "ert_seconds": statistics.ert(runs["seconds"].to_numpy(), success),
                "ert_low": ert_low,
                "ert_high": ert_high,
                "optimum": results.problems[problem].optimum,
                "optimum_kind": results.problems[problem].kind,
            }
        )
    return pd.DataFrame(rows)


def comparisons(results: JudgedStudy) -> pd.DataFrame:
    """Holm's correction is over every comparison of the study: once for success, once for cost."""
    needed = {
        (p, a): runs["passes"].where(runs["success"], np.inf).to_numpy()
        for p, a, runs in results.cells()
    }
    baseline, runs = results.baseline, results.study.runs
    rows = []
    for (problem, algorithm), own in needed.items():
        if algorithm != baseline and (other := needed.get((problem, str(baseline)))) is not None:
            wins, losses = (
                int((np.isfinite(a) & np.isinf(b)).sum()) for a, b in ((own, other), (other, own))
            )
            interval = statistics.difference_interval(wins, losses, runs)
            both = np.isfinite(own) & np.isfinite(other)
            ratio = float(np.median(own[both] / other[both])) if both.any() else np.nan
            cheaper, dearer = int((own < other)[both].sum()), int((own > other)[both].sum())
            success = (
                wins,
                losses,
                (wins - losses) / runs,
                *interval,
                statistics.mcnemar(wins, losses),
            )
            cost = cheaper, dearer, ratio, statistics.mcnemar(cheaper, dearer)
            rows.append((problem, algorithm, baseline, *success, *cost))
    columns = ["problem", "algorithm", "baseline", "wins", "losses"]
    columns += ["difference", "difference_low", "difference_high", "p_value"]
    table = pd.DataFrame(
        rows, columns=[*columns, "cheaper", "dearer", "cost_ratio", "cost_p_value"]
    )
    p_holm, verdict = _verdicts(
        table["p_value"], table["wins"] > table["losses"], "better", "worse"
    )
    table.insert(len(columns), "p_holm", p_holm)
    table.insert(len(columns) + 1, "verdict", verdict)
    is_cheaper = table["cheaper"] > table["dearer"]
    table["cost_p_holm"], table["cost_verdict"] = _verdicts(
        table["cost_p_value"], is_cheaper, "cheaper", "dearer"
    )
    return table


def pooled(summary: pd.DataFrame, comparisons: pd.DataFrame, baseline: str | None) -> pd.DataFrame:
    """Each algorithm against the baseline, with the pairs of all their problems taken together."""
    rates = summary.set_index(["problem", "algorithm"])["rate"].to_dict()
    rows = []
    for algorithm, own in comparisons.groupby("algorithm", sort=False):
        wins, losses = int(own["wins"].sum()), int(own["losses"].sum())
        means = (np.mean([rates[p, a] for p in own["problem"]]) for a in (algorithm, baseline))
        rows.append((algorithm, len(own), *means, wins, losses, statistics.mcnemar(wins, losses)))
    table = pd.DataFrame(
        rows,
        columns=["algorithm", "problems", "rate", "baseline_rate", "wins", "losses", "p_value"],
    )
    table["p_holm"], table["verdict"] = _verdicts(
        table["p_value"], table["wins"] > table["losses"], "better", "worse"
    )
    return table


def _verdicts(
    p_values: pd.Series, is_ahead: pd.Series, ahead: str, behind: str
) -> tuple[np.ndarray, np.ndarray]:
    corrected = np.array(statistics.holm(p_values.tolist()), float)
    return corrected, np.where(
        corrected <= statistics.ALPHA, np.where(is_ahead, ahead, behind), "undecided"
    )


def finals(results: JudgedStudy) -> pd.DataFrame:
    """Quantiles of the runs' final values. A run with an error or a collapse counts as infinite."""
    rows = []
    for problem, algorithm, runs in results.cells():
        values = (
            runs["value"]
            .where(~runs["failure"].isin(["error", "degenerate"]), np.inf)
            .fillna(np.inf)
        )
        rows.append(
            (problem, algorithm, *np.quantile(values, [0, 0.25, 0.5, 0.75, 1], method="nearest"))
        )
    return pd.DataFrame(
        rows, columns=["problem", "algorithm", "best", "q25", "median", "q75", "worst"]
    )


def failures(results: JudgedStudy) -> pd.DataFrame:
    rows = [
        (problem, algorithm, *(int((runs["failure"] == reason).sum()) for reason in FAILURES))
        for problem, algorithm, runs in results.cells()
    ]
    return pd.DataFrame(rows, columns=["problem", "algorithm", *FAILURES])
