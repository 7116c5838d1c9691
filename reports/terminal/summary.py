"""A study's summary in the terminal."""

import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table

from reports.fit_findings import featured, fit_findings
from reports.parameters import Labelled, labelled
from reports.planted import labels, planted_findings
from reports.terminal.verdicts import print_alarm
from reports.text import printable
from reports.wording import amount, brief, listed, percent, whole_percent

if TYPE_CHECKING:
    from simulations.analysis.results import Results

MOST_ROWS = 24  # of one parameter


def print_summary(results: "Results") -> None:
    """Print the faults that the runs showed, the user's best fit, and success and cost."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 500  # a log is better wide than wrapped
    for alarm in results.alarms:
        print_alarm(alarm)
    study, facts = results.study, featured(results)
    leads_with_planted = bool(results.planted) and not results.has_catalogue
    found = (
        *(planted_findings(results) if leads_with_planted else ()),
        *fit_findings(results, facts),
    )
    findings = (f"{headline} {detail}" for headline, detail in found)
    for line in (*results.cautions, *findings):
        console.print(printable(line.strip()), soft_wrap=True)
    if leads_with_planted:
        console.print("", _planted(results), "")
    for block in labelled(facts, results.fits[facts.name], MOST_ROWS) if facts else ():
        console.print("", _parameters(block), "")
    for line in _own_problems(results):
        console.print(printable(line), soft_wrap=True)
    if results.own_problems:
        console.print()
    console.print(
        f"{study.runs:,} runs each, seed {study.seed}. "
        f"A run succeeds within {study.tolerance:g} of "
        f"the optimum in {study.budget:,} passes."
    )
    console.print(_by_algorithm(results) if len(results.problems) == 1 else _grid(results))
    for line in results.notes[len(results.cautions) :]:
        console.print(printable(line), soft_wrap=True)


def _parameters(block: Labelled) -> Table:
    table = Table("", box=None, pad_edge=False)
    for column in block.columns:
        table.add_column(column, justify="right", overflow="fold")
        table.add_column("", overflow="fold")
    for label, cells in block.rows:
        table.add_row(printable(label), *(text for cell in cells for text in cell))
    return table


def _planted(results: "Results") -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column("success, %, and 95% interval", overflow="fold")
    for label in results.algorithms:
        table.add_column(printable(label.replace("(", "\n(")), justify="right", overflow="fold")
    cells = {
        (row["problem"], row["algorithm"]): "{:.0f} ({:.0f}-{:.0f})".format(
            *(100 * row[key] for key in ("rate", "rate_low", "rate_high"))
        )
        for row in results.summary.to_dict("records")
    }
    for name, label in labels(results).items():
        table.add_row(printable(label), *(cells.get((name, a), "") for a in results.algorithms))
    return table


def _by_algorithm(results: "Results") -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column(printable(next(iter(results.problems))), overflow="fold")
    for title in ("success", "95% interval", "passes a success", "seconds"):
        table.add_column(title, justify="right", no_wrap=True)
    verdicts = {
        row["algorithm"]: ", ".join(
            v for v in (row["verdict"], row["cost_verdict"]) if v != "undecided"
        )
        for row in results.comparisons.to_dict("records")
    }
    if verdicts:
        table.add_column(printable(f"vs {results.baseline}"), no_wrap=True)
    for row in results.summary.to_dict("records"):
        never = math.isinf(row["ert_passes"])
        cells = [
            printable(row["algorithm"]),
            percent(row["rate"]),
            f"{percent(row['rate_low'])[:-1]}-{percent(row['rate_high'])}",
            f"> {row['ert_low']:,.0f}" if never else f"{row['ert_passes']:,.0f}",
            "-" if never else f"{row['ert_seconds']:.2g}",
        ]
        if verdicts:
            cells.append(verdicts.get(row["algorithm"], ""))
        table.add_row(*cells)
    return table


def _grid(results: "Results") -> Table:
    """Problems down, algorithms across."""
    cells: dict[Any, str] = {
        (
            row["problem"],
            row["algorithm"],
        ): f"{whole_percent(row['rate']):>4} {brief(row['ert_passes']):>4}"
        for row in results.summary.to_dict("records")
    }
    table = Table(box=None, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column("success,\npasses a\nsuccess", overflow="fold")
    for label in results.algorithms:
        name = label.replace("-", "-\n") if len(label) > 9 else label
        name = re.sub(r"\((start|accelerate)=", "\n(", name)
        table.add_column(printable(name), justify="right", overflow="fold")
    short = labels(results)
    for problem in results.problems:
        table.add_row(
            printable(short.get(problem, problem)),
            *(cells.get((problem, a), "") for a in results.algorithms),
        )
    return table


def _own_problems(results: "Results") -> Iterator[str]:
    own = results.own_problems
    for facts in own:
        fit = results.fits.get(facts.name, {})
        if facts.family and fit:
            bic = f"; BIC {fit['bic']:.2f}" if "bic" in fit else ""
            value = amount(-fit["value"], 10)
            yield f"{facts.name}: the log-likelihood is {value} ({facts.kind}){bic}."
        elif not math.isnan(facts.optimum):
            yield f"{facts.name}: K* is {facts.optimum:.10g} ({facts.kind})."
    for facts in {(f.inputs, f.target, f.ignored): f for f in own if f.inputs}.values():
        text = f"Inputs: {listed(facts.inputs, 40)}."
        if facts.target is not None:
            label = (
                "a frequency" if facts.positive_label is None else f"1 is {facts.positive_label!r}"
            )
            text += f" Target {facts.target} ({label})."
        yield text + (f" Not used: {listed(facts.ignored, 40)}." if facts.ignored else "")
