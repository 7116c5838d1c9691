"""The tables that sum up a study's runs."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from simulations import statistics
from simulations.judging import FAILURES

if TYPE_CHECKING:
    from simulations.results import Results


def summary(results: "Results") -> pd.DataFrame:
    rows = []
    for problem, algorithm, runs in results.cells():
        success, passes = runs["success"].to_numpy(), runs["passes"].to_numpy()
        successes = int(success.sum())
        rate_low, rate_high = statistics.rate_interval(successes, len(runs))
        ert_low, ert_high = statistics.ert_interval(passes, success, results.study.seed)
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


def comparisons(results: "Results") -> pd.DataFrame:
    """Holm's correction is over every comparison of the study."""
    success = {(p, a): runs["success"].to_numpy() for p, a, runs in results.cells()}
    baseline, runs = results.baseline, results.study.runs
    rows = []
    for (problem, algorithm), own in success.items():
        if baseline not in (None, algorithm):
            other = success[problem, str(baseline)]
            wins, losses = int((own & ~other).sum()), int((other & ~own).sum())
            interval = statistics.difference_interval(wins, losses, runs)
            difference, p_value = (wins - losses) / runs, statistics.mcnemar(wins, losses)
            rows.append(
                (problem, algorithm, baseline, wins, losses, difference, *interval, p_value)
            )
    columns = ["problem", "algorithm", "baseline", "wins", "losses"]
    columns += ["difference", "difference_low", "difference_high", "p_value"]
    table = pd.DataFrame(rows, columns=columns)
    table["p_holm"] = statistics.holm(table["p_value"].tolist())
    direction = np.where(table["difference"] > 0, "better", "worse")
    table["verdict"] = np.where(table["p_holm"] <= statistics.ALPHA, direction, "undecided")
    return table


def failures(results: "Results") -> pd.DataFrame:
    rows = [
        (problem, algorithm, *(int((runs["failure"] == reason).sum()) for reason in FAILURES))
        for problem, algorithm, runs in results.cells()
    ]
    return pd.DataFrame(rows, columns=["problem", "algorithm", *FAILURES])


def notes(results: "Results") -> Iterator[str]:
    for name, facts in results.problems.items():
        if facts.beaten:
            yield (
                f"On {name}, a run reached {facts.best:.10g}, below the stated optimum "
                f"{facts.optimum:.10g}. Success is still judged against the stated one."
            )
        finest = results.tolerances[-1]
        if facts.bracket > finest and facts.best > facts.optimum + finest:
            yield (
                f"On {name}, K* is certified only to within {facts.bracket:.1g}, so the tolerance "
                f"{finest:g} may be out of every algorithm's reach."
            )
    errors = results.runs[results.runs["failure"] == "error"]
    for label, runs in errors.groupby("algorithm", observed=True):
        first = runs.iloc[0]
        yield (
            f"{label}: {len(runs):,} of {len(results.problems) * results.study.runs:,} runs ended "
            f"in an error, and count as failures. Run {first['run']} on {first['problem']}: "
            f"{first['error']}"
        )
