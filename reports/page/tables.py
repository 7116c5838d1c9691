"""The page's tables. Each is also written as LaTeX, and its unrounded data as CSV."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from reports.page.evidence import Evidence
from reports.page.wording import DASH, amount, listed, p_value, percent, points, power_of_ten
from simulations.manifest import ProblemFacts
from simulations.results import Results

_COLUMNS = {
    "checks": ("Check", "Verdict", "Examples"),
    "rates": ("Algorithm", "Success", "ERT, passes", "ERT, CPU ms"),
    "comparisons": ("Algorithm", "Won : lost", "Difference", "Verdict"),
    "failures": ("Algorithm", "Stalled", "Still improving", "Error"),
    "guarantee": (
        "Problem",
        "log₁₀ \N{GREEK SMALL LETTER GAMMA}",
        "Iterations for 99%",
        "Measured",
    ),
    "sigma": ("Sigma", "Runs", "Success"),
    "problems": ("Problem", "Weights", "K*"),
}


class Cell(NamedTuple):
    text: str
    note: str = ""  # an interval, or a remark in small type
    mark: str = ""  # a verdict, which the page colours


@dataclass(frozen=True)
class Table:
    """Rows in titled groups. The first column names the row."""

    columns: tuple[str, ...]
    groups: dict[str, list[list[Cell]]]
    data: pd.DataFrame


def tables(
    results: Results, evidence: Evidence, bounds: pd.DataFrame, sigmas: pd.DataFrame
) -> dict[str, Table]:
    """Those that have rows, by the name of their files."""
    failures = results.failures
    failures = failures[failures[["stalled", "improving", "error"]].sum(axis=1) > 0]
    problems = pd.DataFrame(
        facts.model_dump()
        | {"inputs": "; ".join(facts.inputs), "ignored": "; ".join(facts.ignored)}
        for facts in results.problems.values()
    )
    made = {
        "checks": (_checks(evidence), "subject", _check),
        "rates": (results.summary, "problem", _rate),
        "comparisons": (results.comparisons, "problem", _comparison),
        "failures": (failures, "problem", _failure),
        "guarantee": (bounds, "algorithm", _bound),
        "sigma": (sigmas, "problem", _sigma),
        "problems": (problems, None, lambda row: _problem(results.problems[row.name])),
    }
    return {name: _table(_COLUMNS[name], *parts) for name, parts in made.items() if len(parts[0])}


def _table(
    columns: tuple[str, ...], data: pd.DataFrame, by: str | None, cells: Callable[[Any], list[Cell]]
) -> Table:
    groups: dict[str, list[list[Cell]]] = {}
    for row in data.itertuples(index=False):
        groups.setdefault(getattr(row, by) if by else "", []).append(cells(row))
    return Table(columns, groups, data)


def _checks(evidence: Evidence) -> pd.DataFrame:
    keys = ("id", "level", "statement", "status", "examples", "message", "expected", "actual")
    return pd.DataFrame(
        {"subject": f"{verified.candidate or 'Reference'}: {check.id.partition('.')[0]}"}
        | {key: getattr(check, key) for key in keys}
        for verified in evidence.verifications
        for check in verified.checks
    )


def _check(row: Any) -> list[Cell]:
    heading = "Found" if row.status == "failed" else "Note"
    remarks = {heading: row.message, "Expected": row.expected, "Actual": row.actual}
    lines = [row.statement, *(f"{key}: {text[:400]}" for key, text in remarks.items() if text)]
    return [
        Cell(row.id, "\n".join(lines)),
        Cell(row.status, row.level, row.status),
        Cell(f"{row.examples:,}"),
    ]


def _interval(show: Callable[[float], str], low: float, high: float) -> str:
    between = " to " if show is points else DASH  # beside signs, a dash would read as a minus
    return show(low).removesuffix("%") + between + show(high)


def _success(row: Any) -> Cell:
    return Cell(percent(row.rate), _interval(percent, row.rate_low, row.rate_high))


def _rate(row: Any) -> list[Cell]:
    if not row.successes:
        ert = Cell(f"> {amount(row.ert_low)}", "no success")
        return [Cell(row.algorithm), _success(row), ert, Cell("none")]
    ert = Cell(amount(row.ert_passes), _interval(amount, row.ert_low, row.ert_high))
    return [Cell(row.algorithm), _success(row), ert, Cell(amount(1000 * row.ert_seconds))]


def _comparison(row: Any) -> list[Cell]:
    return [
        Cell(row.algorithm),
        Cell(f"{row.wins:,} : {row.losses:,}"),
        Cell(points(row.difference), _interval(points, row.difference_low, row.difference_high)),
        Cell(row.verdict, f"p = {p_value(row.p_holm)}".replace("= <", "< "), row.verdict),
    ]


def _failure(row: Any) -> list[Cell]:
    return [Cell(row.algorithm), *(Cell(f"{n:,}") for n in (row.stalled, row.improving, row.error))]


def _bound(row: Any) -> list[Cell]:
    median = f"50% by {amount(row.measured_for_50)}" if math.isfinite(row.measured_for_50) else ""
    if math.isnan(row.rate):
        measured = Cell("not run")
    elif math.isinf(row.measured_for_99):
        measured = Cell(f"only {percent(row.rate)}", median)
    else:
        measured = Cell(amount(row.measured_for_99), median)
    if math.isnan(row.log10_gamma):
        promised = [Cell("no bound")] * 2
    else:
        promised = [Cell(amount(row.log10_gamma)), Cell(power_of_ten(row.log10_iterations_for_99))]
    return [Cell(row.problem, f"{row.weights} weights"), *promised, measured]


def _sigma(row: Any) -> list[Cell]:
    return [Cell(f"{row.sigma:g}"), Cell(f"{row.runs:,}"), _success(row)]


def _problem(facts: ProblemFacts) -> list[Cell]:
    lines = [facts.description]
    if facts.target is not None:
        scaling = "standardised" if facts.standardized else "as they are"
        meaning = f"{facts.positive_label} is 1" if facts.positive_label else "a frequency"
        lines.append(f"Inputs, {scaling}: {listed(facts.inputs, len(facts.inputs))}.")
        lines.append(f"Target: {facts.target} ({meaning}).")
        if facts.ignored:
            lines.append(f"Not used: {listed(facts.ignored, len(facts.ignored))}.")
    return [
        Cell(facts.name, "\n".join(lines)),
        Cell(f"{facts.dimension:,}", f"{facts.hidden} hidden" if facts.hidden else ""),
        Cell(f"{facts.optimum:.7g}" if math.isfinite(facts.optimum) else "none", facts.kind),
    ]
