"""A study's summary in the terminal."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import Console
from rich.table import Table

from reports.findings import fit_findings
from reports.terminal.verdicts import print_alarm
from reports.text import printable
from reports.wording import brief, listed, percent, whole_percent

if TYPE_CHECKING:
    from simulations.analysis.results import Results

MOST_NUMBERS = 24  # of one parameter; larger ones are only in fits.json


def print_summary(results: "Results") -> None:
    """Print the faults that the runs showed, success and cost, and the user's best fits."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 500  # a log is better wide than wrapped
    for alarm in results.alarms:
        print_alarm(alarm)
    study = results.study
    console.print(
        f"{study.runs:,} runs each, seed {study.seed}. "
        f"A run succeeds within {study.tolerance:g} of "
        f"the optimum in {study.budget:,} passes."
    )
    console.print(_by_algorithm(results) if len(results.problems) == 1 else _grid(results))
    for line in (*_own_problems(results), *results.notes):
        console.print(printable(line), soft_wrap=True)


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
        table.add_column(
            printable(name.replace("(start=", "\n(")), justify="right", overflow="fold"
        )
    for problem in results.problems:
        table.add_row(
            printable(problem), *(cells.get((problem, a), "") for a in results.algorithms)
        )
    return table


def _own_problems(results: "Results") -> Iterator[str]:
    own = results.own_problems
    for facts in own:
        fit = results.fits.get(facts.name, {})
        optimum = "unknown" if math.isnan(facts.optimum) else f"{facts.optimum:.10g}"
        bic = f"; BIC {fit['bic']:.2f}" if "bic" in fit else ""
        yield f"{facts.name}: K* is {optimum} ({facts.kind}){bic}."
        for name, value in fit.get("params", {}).items() if len(own) == 1 else ():
            if np.size(value) <= MOST_NUMBERS:
                numbers = np.array2string(np.array(value), 999, formatter={"all": "{:.5g}".format})
                yield f"  {name} = {' '.join(numbers.split())}"
    for facts in {(f.inputs, f.target, f.ignored): f for f in own if f.inputs}.values():
        text = f"Inputs: {listed(facts.inputs, 40)}."
        if facts.target is not None:
            label = (
                "a frequency" if facts.positive_label is None else f"1 is {facts.positive_label!r}"
            )
            text += f" Target {facts.target} ({label})."
        yield text + (f" Not used: {listed(facts.ignored, 40)}." if facts.ignored else "")
    for finding in fit_findings(results):
        yield f"{finding.headline} {finding.detail}"
