"""The page's tables. Each is also written as LaTeX, and its unrounded data as CSV."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from reports.evidence import Evidence
from reports.parameters import labelled
from reports.wording import DASH, MINUS, amount, listed, p_value, percent, points, power_of_ten
from simulations.analysis.judging import FAILURES
from simulations.analysis.results import Results
from simulations.storage.manifest import ProblemFacts

MOST_OPTIMA = 12  # for each problem
MOST_ROWS = 60  # of one parameter

_COLUMNS = {
    "failed": ("Check", "Verdict", "Cases"),
    "checks": ("Check", "Verdict", "Cases"),
    "components": ("k", "Log-likelihood", "Parameters", "BIC", "Starts that reached it"),
    "starts": (
        "Kind of start",
        "Reaches the best",
        "Too slow",
        "Trapped",
        "Starts for 99%",
        "Somewhere new",
    ),
    "references": ("Problem", "A run went below", "Collapsed", "Ended otherwise"),
    "estimates": ("Parameter", "Bias", "RMSE", "Coverage"),
    "optima": ("Objective", "Runs of em", "Share"),
    "rates": ("Algorithm", "Success", "Passes a success", "CPU ms a success"),
    "comparisons": ("Algorithm", "Won : lost", "Difference", "Verdict", "Cost"),
    "failures": ("Algorithm", "Stalled", "Still improving", "Error", "Collapse", "Rose"),
    "guarantee": (
        "Problem",
        "log₁₀ \N{GREEK SMALL LETTER GAMMA}",
        "Iterations for 99%",
        "Measured",
    ),
    "sigma": ("Sigma", "Runs", "Success"),
    "problems": ("Problem", "Parameters", "K*"),
}


class Entry(NamedTuple):
    text: str
    note: str = ""  # an interval, or a remark in small type
    mark: str = ""  # a verdict, which the page colours


@dataclass(frozen=True)
class PageTable:
    """Rows in titled groups. The first column names the row."""

    columns: tuple[str, ...]
    groups: dict[str, list[list[Entry]]]
    data: pd.DataFrame


def tables(
    results: Results, evidence: Evidence, bounds: pd.DataFrame, sigmas: pd.DataFrame
) -> dict[str, PageTable]:
    """Those that have rows, by the name of their files."""
    failures = results.failures
    failures = failures[failures[list(FAILURES)].sum(axis=1) > 0]
    problems = pd.DataFrame(
        facts.model_dump()
        | {key: "; ".join(getattr(facts, key)) for key in ("inputs", "ignored", "guesses")}
        for facts in results.problems.values()
    )
    checks, runs = _checks(results, evidence), results.study.runs
    is_fault = checks["status"].isin(["failed", "inconclusive"])
    own = [facts.name for facts in results.own_problems]
    optima = results.optima[results.optima["problem"].isin(own) & (results.optima["hits"] > 0)]
    made = {
        "failed": (checks[is_fault], "subject", _check),
        "checks": (checks[~is_fault], "subject", _check),
        "components": (_families(results), "family", _components),
        "starts": (results.starts[results.starts["problem"].isin(own)], "problem", _starts),
        "optima": (
            optima.groupby("problem").head(MOST_OPTIMA),
            "problem",
            lambda row: _optimum(row, runs),
        ),
        "references": (results.references, None, _reference),
        "estimates": (results.estimates.groupby("problem").head(MOST_ROWS), "problem", _estimate),
        "rates": (results.summary, "problem", _rate),
        "comparisons": (results.comparisons, "problem", _comparison),
        "failures": (failures, "problem", _failure),
        "guarantee": (bounds, "algorithm", _bound),
        "sigma": (sigmas, "problem", _sigma),
        "problems": (problems, None, lambda row: _problem(results.problems[row.name])),
    }
    return {name: _table(_COLUMNS[name], *parts) for name, parts in made.items() if len(parts[0])}


def _table(
    columns: tuple[str, ...],
    data: pd.DataFrame,
    by: str | None,
    cells: Callable[[Any], list[Entry]],
) -> PageTable:
    groups: dict[str, list[list[Entry]]] = {}
    for row in data.itertuples(index=False):
        groups.setdefault(getattr(row, by) if by else "", []).append(cells(row))
    return PageTable(columns, groups, data)


def parameters(results: Results, name: str) -> list[PageTable]:
    """The best fit of a problem, a few components to a table."""
    made = []
    for columns, rows in labelled(results.problems[name], results.fits[name], MOST_ROWS):
        entries = [[Entry(label), *(Entry(*cell) for cell in cells)] for label, cells in rows]
        made.append(PageTable(("Parameter", *columns), {"": entries}, pd.DataFrame()))
    return made


def _checks(results: Results, evidence: Evidence) -> pd.DataFrame:
    """On a user's problem, the checks of our own code appear only if they did not pass."""
    keys = ["id", "level", "statement", "status", "examples", "message", "expected", "actual"]
    rows = [
        [
            f"{verified.subject}: {check.id.partition('.')[0]}",
            *(getattr(check, key) for key in keys),
        ]
        for verified in evidence.verifications
        for check in verified.checks
        if verified.candidate or results.has_catalogue or check.status != "passed"
    ]
    return pd.DataFrame(rows, columns=["subject", *keys])


def _families(results: Results) -> pd.DataFrame:
    rows = [
        (
            facts.family,
            facts.components,
            -fit["value"],
            facts.dimension,
            fit.get("bic", math.nan),
            facts.reached_by,
        )
        for name, fit in results.fits.items()
        if (facts := results.problems[name]).family
    ]
    table = pd.DataFrame(
        rows, columns=["family", "components", "log_likelihood", "parameters", "bic", "reached_by"]
    )
    return table.assign(is_best=table["bic"] == table.groupby("family")["bic"].transform("min"))


def _components(row: Any) -> list[Entry]:
    bic = Entry(f"{row.bic:,.2f}".replace("-", MINUS), mark="better" if row.is_best else "")
    value = Entry(f"{row.log_likelihood:,.4f}".replace("-", MINUS))
    return [
        Entry(str(row.components)),
        value,
        Entry(f"{row.parameters:,}"),
        Entry(DASH) if math.isnan(row.bic) else bic,
        Entry(f"{row.reached_by:,}"),
    ]


def _starts(row: Any) -> list[Entry]:
    needed = Entry("unknown")
    if math.isfinite(row.starts):
        needed = Entry(amount(row.starts), f"up to {amount(row.starts_high)}")
    return [
        Entry(row.algorithm, "one distinct start" if row.distinct == 1 else ""),
        Entry(percent(row.successes / row.runs), f"{row.successes:,} of {row.runs:,}"),
        Entry(f"{row.too_slow:,}"),
        Entry(f"{row.trapped:,}"),
        needed,
        Entry("unknown" if math.isnan(row.chance_of_new) else f"≤ {percent(row.chance_of_new)}"),
    ]


def _optimum(row: Any, runs: int) -> list[Entry]:
    return [
        Entry(amount(row.value, 9), "" if row.kind == "optimum" else row.kind),
        Entry(f"{row.hits:,}"),
        Entry(percent(row.hits / runs)),
    ]


def _reference(row: Any) -> list[Entry]:
    counts = row.below, row.collapsed, row.other
    return [Entry(row.problem), *(Entry(f"{count:,} of {row.runs:,}") for count in counts)]


def _estimate(row: Any) -> list[Entry]:
    coverage = Entry(percent(row.coverage), f"± {percent(row.coverage_mcse)}")
    return [
        Entry(row.parameter),
        Entry(amount(row.bias), f"± {amount(row.bias_mcse, 2)}"),
        Entry(amount(row.rmse), f"± {amount(row.rmse_mcse, 2)}"),
        coverage if row.coverage_runs else Entry(DASH),
    ]


def _check(row: Any) -> list[Entry]:
    heading = "Found" if row.status == "failed" else "Note"
    remarks = {heading: row.message, "Expected": row.expected, "Actual": row.actual}
    lines = [row.statement, *(f"{key}: {text[:400]}" for key, text in remarks.items() if text)]
    return [
        Entry(row.id, "\n".join(lines)),
        Entry(row.status, row.level, row.status),
        Entry(f"{row.examples:,}"),
    ]


def _interval(show: Callable[[float], str], low: float, high: float) -> str:
    between = " to " if show is points else DASH  # beside signs, a dash would read as a minus
    return show(low).removesuffix("%") + between + show(high)


def _success(row: Any) -> Entry:
    return Entry(percent(row.rate), _interval(percent, row.rate_low, row.rate_high))


def _rate(row: Any) -> list[Entry]:
    if not row.successes:
        ert = Entry(f"> {amount(row.ert_low)}", "no success")
        return [Entry(row.algorithm), _success(row), ert, Entry("none")]
    ert = Entry(amount(row.ert_passes), _interval(amount, row.ert_low, row.ert_high))
    return [Entry(row.algorithm), _success(row), ert, Entry(amount(1000 * row.ert_seconds))]


def _comparison(row: Any) -> list[Entry]:
    return [
        Entry(row.algorithm),
        Entry(f"{row.wins:,} : {row.losses:,}"),
        Entry(points(row.difference), _interval(points, row.difference_low, row.difference_high)),
        Entry(row.verdict, f"p = {p_value(row.p_holm)}".replace("= <", "< "), row.verdict),
        Entry("")
        if math.isnan(row.cost_ratio)
        else Entry(f"{amount(row.cost_ratio, 2)}x", row.cost_verdict),
    ]


def _failure(row: Any) -> list[Entry]:
    return [
        Entry(row.algorithm),
        *(Entry(f"{getattr(row, reason):,}") for reason in FAILURES),
    ]


def _bound(row: Any) -> list[Entry]:
    median = f"50% by {amount(row.measured_for_50)}" if math.isfinite(row.measured_for_50) else ""
    if math.isinf(row.measured_for_99):
        measured = Entry(f"only {percent(row.rate)}", median)
    else:
        measured = Entry(amount(row.measured_for_99), median)
    if math.isnan(row.log10_gamma):
        promised = [Entry("no bound")] * 2
    else:
        promised = [
            Entry(amount(row.log10_gamma)),
            Entry(power_of_ten(row.log10_iterations_for_99)),
        ]
    return [Entry(row.problem, f"{row.weights} weights"), *promised, measured]


def _sigma(row: Any) -> list[Entry]:
    return [Entry(f"{row.sigma:g}"), Entry(f"{row.runs:,}"), _success(row)]


def _problem(facts: ProblemFacts) -> list[Entry]:
    lines = [facts.description]
    if facts.target is not None:
        scaling = "standardised" if facts.standardized else "as they are"
        meaning = f"{facts.positive_label} is 1" if facts.positive_label else "a frequency"
        lines.append(f"Inputs, {scaling}: {listed(facts.inputs, len(facts.inputs))}.")
        lines.append(f"Target: {facts.target} ({meaning}).")
    elif facts.inputs:
        lines.append(f"Columns: {listed(facts.inputs, len(facts.inputs))}.")
    if facts.ignored:
        lines.append(f"Not used: {listed(facts.ignored, len(facts.ignored))}.")
    return [
        Entry(facts.name, "\n".join(lines)),
        Entry(f"{facts.dimension:,}", f"{facts.hidden} hidden" if facts.hidden else ""),
        Entry(f"{facts.optimum:.7g}" if math.isfinite(facts.optimum) else "none", facts.kind),
    ]
