"""The sentences that open the page. `better` and `worse` come only from the corrected test."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from reports.page.evidence import Evidence, Verification
from reports.page.theory import labels_of
from reports.page.wording import amount, counted, listed, percent, points, power_of_ten
from simulations.results import Results


class Finding(NamedTuple):
    headline: str
    detail: str
    section: str  # where the page supports it
    items: tuple[str, ...] = ()
    alarming: bool = False


def findings(
    results: Results, evidence: Evidence, bounds: pd.DataFrame, sigmas: pd.DataFrame
) -> list[Finding]:
    unchecked = Finding("No implementation was checked.", "This study was only simulated.", "")
    return [
        *([premises(verified) for verified in evidence.verifications] or [unchecked]),
        *_rates(results),
        *_restarts(results),
        *_cost(results),
        *_guarantee(bounds),
        *_sigma(sigmas),
        *_caveats(results),
    ]


def premises(verified: Verification) -> Finding:
    def ids(level: str, status: str) -> list[str]:
        return [c.id for c in verified.checks if (c.level, c.status) == (level, status)]

    subject, passed = verified.subject, ids("premise", "passed")
    examples = sum(check.examples for check in verified.checks if check.id in passed)
    if failed := ids("premise", "failed"):
        headline = f"The theorem does not cover {subject}."
        detail = f"It violates {counted(len(failed), 'premise')}: {listed(failed)}."
    elif ids("premise", "inconclusive") or not passed:
        headline = f"There is no verdict on {subject}."
        detail = "Too little could be judged."
    else:
        headline = f"The theorem's premises held for {subject}."
        parts = listed(dict.fromkeys(check.partition(".")[0] for check in passed))
        detail = (
            f"Its {parts} passed {counted(len(passed), 'premise check')} on "
            f"{counted(examples, 'example')}, which is evidence and not a proof."
        )
    if departures := ids("paper", "failed"):
        detail += f" It is not the paper's algorithm: it fails {listed(departures)}."
    elif agreed := ids("paper", "passed"):
        detail += f" It passed {counted(len(agreed), 'check')} against the paper's own rules."
    for status in ("inconclusive", "skipped"):
        if open_checks := ids("premise", status) + ids("paper", status):
            detail += f" {status.capitalize()}: {listed(open_checks)}."
    alarming = not passed or any(c.status in ("failed", "inconclusive") for c in verified.checks)
    return Finding(headline, detail, "checks", alarming=alarming)


def _rates(results: Results) -> Iterator[Finding]:
    rates = results.summary.groupby("algorithm", observed=True)["rate"].mean()
    baseline, hybrids = results.baseline, labels_of(results, "hrem")
    compared = results.comparisons
    others = [label for label in results.algorithms if label != baseline]
    if baseline is None or not others:
        why = "has no plain em to compare with" if others else "has only plain em"
        shares = tuple(f"{label}: {percent(rates[label])}" for label in results.algorithms)
        yield Finding("Share of runs that succeeded.", f"The study {why}.", "rates", shares)
        return
    if len(hybrids) == 1:
        others.remove(label := hybrids[0])
        own = compared[compared["algorithm"] == label]
        headline = (
            f"HRem succeeded in {percent(rates[label])} of its runs, "
            f"and plain em in {percent(rates[baseline])}."
        )
        pooled = f"Those are means over {len(own)} problems. " if len(own) > 1 else ""
        detail = f"{pooled}From the same starts, HRem {_verdicts(own, True)}."
        yield Finding(headline, detail, "rates")
    if others:
        alike = defaultdict(list)
        for label in others:
            verdicts = _verdicts(compared[compared["algorithm"] == label], False)
            alike[verdicts].append(f"{label} ({percent(rates[label])})")
        items = tuple(
            f"{'Each of ' * (len(names) > 1)}{listed(names, len(names))} {verdicts}."
            for verdicts, names in alike.items()
        )
        headline = "The other algorithms'" if len(hybrids) == 1 else "The algorithms'"
        headline += f" success, against plain em's {percent(rates[baseline])}:"
        yield Finding(headline, "", "", items)


def _verdicts(compared: pd.DataFrame, with_differences: bool) -> str:
    clauses = []
    for verdict in ("better", "worse"):
        rows = compared[compared["verdict"] == verdict]
        names = [
            f"{problem} ({points(difference)} points)" if with_differences else problem
            for problem, difference in zip(rows["problem"], rows["difference"], strict=True)
        ]
        if len(rows) == len(compared) > 2 and not with_differences:
            names = [f"all {len(rows)} problems"]
        if names:
            clauses.append(f"{verdict} than em on {listed(names)}")
    if not clauses:
        return "cannot be told apart from em with these runs"
    undecided = compared.loc[compared["verdict"] == "undecided", "problem"]
    rest = f"; on {listed(undecided)} the runs do not tell them apart"
    return f"is {', and '.join(clauses)}{rest if with_differences and len(undecided) else ''}"


def _restarts(results: Results) -> Iterator[Finding]:
    hybrids, restarts = labels_of(results, "hrem"), labels_of(results, "em-restarts")
    if not hybrids or not restarts:
        return
    wins = results.summary.pivot(index="problem", columns="algorithm", values="successes")
    hybrid, restart = max(hybrids, key=lambda label: wins[label].sum()), restarts[0]
    ours, theirs = wins[hybrid], wins[restart]
    if theirs.sum() > ours.sum():
        yield Finding(
            "Simply restarting em had more successes than the paper's hybrid.",
            f"On the same budget, {restart} succeeded in {theirs.sum():,} of "
            f"{len(wins) * results.study.runs:,} runs, and {hybrid} in {ours.sum():,}. "
            f"Restarts led on {(theirs > ours).sum()} of {counted(len(wins), 'problem')}, and "
            f"HRem on {(ours > theirs).sum() or 'none'}. These are counts, not a test.",
            "rates",
        )


def _cost(results: Results) -> Iterator[Finding]:
    erts = results.summary.pivot(index="problem", columns="algorithm", values="ert_passes")
    means = erts.apply(np.log).mean().apply(np.exp).sort_values(kind="stable")
    finite, never = means[np.isfinite(means)], means.index[~np.isfinite(means)]
    if len(means) < 2 or finite.empty:
        return
    detail = "Expected passes to a success"
    detail += ", as a geometric mean over the problems: " if len(erts) > 1 else ": "
    detail += listed((f"{label} {amount(mean)}" for label, mean in finite.items()), 12) + "."
    if len(never):
        detail += f" There is no figure for {listed(never)}: a problem had no success."
    if any(a.name == "hrem-plus" for a in results.algorithms.values()) and any(
        problem.kind == "certified" for problem in results.problems.values()
    ):
        detail += " Both hrem-plus and the peers were tuned on the catalogue's problems."
    tied = finite.index[finite == finite.iloc[0]]
    yield Finding(f"{listed(tied)} spent the fewest passes for each success.", detail, "cost")


def _guarantee(bounds: pd.DataFrame) -> Iterator[Finding]:
    if bounds.empty or bounds["log10_gamma"].isna().all():
        return
    exponents = bounds["log10_iterations_for_99"].dropna()
    detail = f"To promise 99% success it needs {_span(map(power_of_ten, sorted(exponents)))} "
    detail += "iterations of HRem."
    measured = bounds["measured_for_99"].dropna()
    reached = sorted(measured[np.isfinite(measured)])
    cases = counted(len(measured), "problem" if bounds["problem"].is_unique else "case")
    if reached:
        detail += f" In the runs, HRem reached 99% on {len(reached)} of {cases}, "
        detail += f"after {_span(map(amount, reached))} iterations."
    elif len(measured):
        detail += " In the runs, HRem did not reach 99% within the budget."
    hopeless = exponents.min() > 15
    headline = "is of no practical use here" if hopeless else "can be computed here"
    yield Finding(f"The theorem's guarantee {headline}.", detail, "theory")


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
            "sigma",
        )


def _caveats(results: Results) -> Iterator[Finding]:
    meanings = {
        "best found": "the best value that any run found, which may not be the global optimum",
        "stated": "the optimum that the study states, which nothing here proves",
    }
    for kind, meaning in meanings.items():
        if names := [name for name, facts in results.problems.items() if facts.kind == kind]:
            headline = f"No optimum is certified for {listed(names)}."
            yield Finding(headline, f"Success there means coming near {meaning}.", "problems")
    if results.notes:
        yield Finding("Read these results with care.", "", "", tuple(results.notes), alarming=True)
