"""The page's tables. Each is also written as LaTeX, and its unrounded data as CSV."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from reports.page.evidence import Evidence
from reports.page.wording import amount, listed, p_value, percent, points, power_of_ten
from simulations.manifest import ProblemFacts
from simulations.results import Results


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
    summary = results.summary
    problems = pd.DataFrame(
        facts.model_dump()
        | {"inputs": "; ".join(facts.inputs), "ignored": "; ".join(facts.ignored)}
        for facts in results.problems.values()
    )
    made = {
        "checks": _table(_checks(evidence), "subject", _check, "Check", "Verdict", "Examples"),
        "rates": _table(
            summary, "problem", _rate, "Algorithm", "Success", "ERT, passes", "ERT, CPU ms"
        ),
        "comparisons": _table(
            results.comparisons,
            "problem",
            _comparison,
            "Algorithm",
            "Won : lost",
            "Points",
            "Verdict",
        ),
        "failures": _table(
            failures, "problem", _failure, "Algorithm", "Stalled", "Still improving", "Error"
        ),
        "guarantee": _table(
            bounds,
            "algorithm",
            _bound,
            "Problem",
            "log₁₀ \N{GREEK SMALL LETTER GAMMA}",
            "Theorem, 99%",
            "Measured, 99%",
            "Measured, 50%",
        ),
        "sigma": _table(sigmas, "problem", _sigma, "Sigma", "Runs", "Success"),
        "problems": _table(
            problems,
            None,
            lambda row: _problem(results.problems[row.name]),
            "Problem",
            "Weights",
            "K*",
        ),
    }
    return {name: table for name, table in made.items() if table.groups}


def _table(
    data: pd.DataFrame, by: str | None, cells: Callable[[Any], list[Cell]], *columns: str
) -> Table:
    groups: dict[str, list[list[Cell]]] = {}
    for row in data.itertuples(index=False):
        groups.setdefault(getattr(row, by) if by else "", []).append(cells(row))
    return Table(columns, groups, data)


def _checks(evidence: Evidence) -> pd.DataFrame:
    keys = ("id", "level", "statement", "status", "examples", "message", "expected", "actual")
    return pd.DataFrame(
        {"subject": verified.subject} | {key: getattr(check, key) for key in keys}
        for verified in evidence.verifications
        for check in verified.checks
    )


def _check(row: Any) -> list[Cell]:
    remarks = {"Found": row.message, "Expected": row.expected, "Actual": row.actual}
    lines = [row.statement, *(f"{key}: {text[:400]}" for key, text in remarks.items() if text)]
    return [
        Cell(row.id, "\n".join(lines)),
        Cell(row.status, row.level, row.status),
        Cell(f"{row.examples:,}"),
    ]


def _interval(show: Callable[[float], str], low: float, high: float) -> str:
    return f"{show(low)} to {show(high)}"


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
    def measured(iterations: float) -> Cell:
        if math.isinf(iterations):
            return Cell("not reached", f"{percent(row.rate)} in all")
        return Cell("not run" if math.isnan(iterations) else amount(iterations))

    promised = [Cell(amount(row.log10_gamma)), Cell(power_of_ten(row.log10_iterations_for_99))]
    return [
        Cell(row.problem, f"{row.weights} weights"),
        *([Cell("no bound")] * 2 if math.isnan(row.log10_gamma) else promised),
        measured(row.measured_for_99),
        measured(row.measured_for_50),
    ]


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
