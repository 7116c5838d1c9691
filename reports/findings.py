"""The results in sentences, the most important first.

*Better* and *worse* come only from a corrected test of the very pairs that a sentence counts.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reports.fit_findings import Finding, featured
from reports.terminal.verdicts import conclusion
from reports.wording import amount, counted, listed, percent, points, power_of_ten

if TYPE_CHECKING:
    from reports.evidence import Evidence
    from simulations.analysis.results import Results


def check_line(results: "Results", evidence: "Evidence") -> tuple[str, bool]:
    """One line on the checks, and whether it is bad news. It says whose code was checked."""
    alarms, passes = results.alarms, []
    for verified in evidence.verifications:
        counts = Counter(check.status for check in verified.checks)
        if counts["failed"] or counts["inconclusive"]:
            alarms.append(f"{verified.subject}: {conclusion(verified.checks)}")
        elif verified.candidate or results.has_catalogue:
            passes.append(f"{verified.subject} passed {counted(counts['passed'], 'check')}")
    if alarms:
        return " ".join(alarms), True
    if passes:
        return f"No violation was found: {listed(passes)}.", False
    is_theirs = [facts.is_users_code for facts in results.algorithms.values()]
    if any(is_theirs) or any(facts.is_users_code for facts in results.problems.values()):
        return (
            "Your code was not checked for this report. In its runs, no step raised the objective.",
            False,
        )
    nothing = "This study runs only hrem's own models, so there was no code of yours to check."
    return "" if results.own_problems or results.planted else nothing, False


def findings(results: "Results", bounds: pd.DataFrame, sigmas: pd.DataFrame) -> list[Finding]:
    leading = results.labels_of("hrem")[:1] if results.has_catalogue else []
    others = [label for label in results.algorithms if label not in leading]
    return [
        *_no_success(results),
        *_against_baseline(results, leading),
        *(_cost(results) if results.has_catalogue or not featured(results) else ()),
        *_guarantee(bounds),
        *_against_baseline(results, others),
        *_sigma(sigmas),
    ]


def _no_success(results: "Results") -> Iterator[Finding]:
    if not results.runs["success"].any() and not results.starts["too_slow"].any():
        counts = results.failures.iloc[:, 2:].sum()
        words = {"improving": "were still improving at the budget", "error": "ended in an error"}
        words |= {
            "stalled": "stalled",
            "degenerate": "collapsed",
            "rose": "met a step that went uphill",
        }
        reasons = listed(f"{count:,} {words[str(key)]}" for key, count in counts.items() if count)
        advice = " Try a larger --budget." if counts["improving"] else ""
        yield Finding(
            "No run succeeded.", f"Of {counted(len(results.runs), 'run')}, {reasons}.{advice}"
        )


def _against_baseline(results: "Results", labels: list[str]) -> Iterator[Finding]:
    baseline = results.baseline
    for row in results.pooled[results.pooled["algorithm"].isin(labels)].to_dict("records"):
        if row["rate"] == row["baseline_rate"] == 0:
            continue
        label = "HRem" if row["algorithm"] == "hrem" and results.has_catalogue else row["algorithm"]
        headline = f"{label} succeeded in {percent(row['rate'])} of its runs, "
        headline += f"and {baseline} in {percent(row['baseline_rate'])}."
        over = f"Over {row['problems']} problems and from" if row["problems"] > 1 else "From"
        meaning = (
            "which these runs cannot tell from chance"
            if row["verdict"] == "undecided"
            else f"so it is {row['verdict']}"
        )
        detail = (
            f"{over} the same starts, it won {row['wins']:,} and lost {row['losses']:,}, {meaning}."
        )
        if row["problems"] > 1:
            detail += _by_problem(
                results.comparisons[results.comparisons["algorithm"] == row["algorithm"]]
            )
        yield Finding(headline, detail)


def _by_problem(compared: pd.DataFrame) -> str:
    clauses = []
    for verdict in ("better", "worse"):
        rows: Any = compared[compared["verdict"] == verdict].itertuples()
        if names := [f"{row.problem} ({points(row.difference)} points)" for row in rows]:
            clauses.append(f"{verdict} on {listed(names, 4)}")
    return f" Problem by problem, it is {', and '.join(clauses)}." if clauses else ""


def _cost(results: "Results") -> Iterator[Finding]:
    """Over the problems that every algorithm ran on, and whose optimum no single run defines."""
    erts = results.summary.pivot(index="problem", columns="algorithm", values="ert_passes").dropna()
    facts = [results.problems[name] for name in erts.index]
    erts = erts[[f.kind != "best found" or f.reached_by > 1 for f in facts]]
    means = erts.apply(np.log).mean().apply(np.exp).sort_values(kind="stable")
    finite, never = means[np.isfinite(means)], means.index[np.isinf(means)]
    if len(means) < 2 or finite.empty:
        return
    detail = "Expected passes"
    detail += (
        f", as a geometric mean over the {len(erts)} problems that all ran on: "
        if len(erts) > 1
        else f" on {erts.index[0]}: "
    )
    detail += listed((f"{label} {amount(mean)}" for label, mean in finite.items()), 12) + "."
    if len(never):
        detail += f" {listed(never)} failed in every run of some problem."
    if results.labels_of("hrem-plus") and results.has_catalogue:
        detail += " hrem-plus and the peers were tuned on these problems."
    tied = finite.index[finite == finite.iloc[0]]
    yield Finding(f"{listed(tied)} spent the fewest passes for each success.", detail)


def _guarantee(bounds: pd.DataFrame) -> Iterator[Finding]:
    if bounds.empty or bounds["log10_gamma"].isna().all():
        return
    exponents = bounds["log10_iterations_for_99"].dropna()
    promised = _span(map(power_of_ten, sorted(exponents)))
    detail = f"To promise 99% success it needs {promised} iterations of HRem."
    measured = bounds["measured_for_99"].dropna()
    reached = sorted(value for value in measured if math.isfinite(value))
    cases = counted(len(measured), "perceptron" if bounds["problem"].is_unique else "case")
    if reached:
        detail += f" In the runs, HRem reached 99% on {len(reached)} of {cases}, "
        detail += f"after {_span(map(amount, reached))} iterations."
    elif len(measured):
        detail += " In the runs, HRem did not reach 99% within the budget."
    headline = "is of no practical use here" if exponents.min() > 15 else "can be computed here"
    yield Finding(f"The theorem's guarantee {headline}.", detail)


def _span(ordered: Iterator[str]) -> str:
    texts = list(ordered)
    return " to ".join(dict.fromkeys([texts[0], texts[-1]]))


def _sigma(rates: pd.DataFrame) -> Iterator[Finding]:
    if rates.empty:
        return
    spread = rates.groupby("problem")["rate"].agg(np.ptp)
    rows = rates[rates["problem"] == spread.idxmax()].sort_values("rate", kind="stable")
    low, high = rows.iloc[0], rows.iloc[-1]
    # The widest of many gaps was picked, so it counts only if even the intervals are apart.
    if high["rate_low"] > low["rate_high"]:
        yield Finding(
            "Success varied with the step size sigma.",
            f"On {low['problem']}, {low['algorithm']} succeeded in {percent(low['rate'])} of "
            f"{low['runs']:,} runs with sigma = {low['sigma']:g}, and in {percent(high['rate'])} "
            f"with sigma = {high['sigma']:g}.",
        )
