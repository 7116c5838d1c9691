"""A study's summary table in the terminal."""

import math
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table

from reports.text import printable

if TYPE_CHECKING:
    from simulations.manifest import ProblemFacts
    from simulations.results import Results


def print_summary(results: "Results") -> None:
    """Print each cell's success rate and ERT, and what a reader must know about them."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 500  # a log is better wide than wrapped
    study = results.study
    console.print(
        f"Success is K - K* <= {study.tolerance:g} within {study.budget:,} passes; "
        f"{study.runs:,} runs each, seed {study.seed}."
    )
    console.print(_table(results))
    own = [_about(facts) for facts in results.problems.values() if facts.kind != "certified"]
    for line in (*own, *results.notes):
        console.print(printable(line), soft_wrap=True)


def _table(results: "Results") -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
    table.add_column("problem, algorithm", overflow="fold")
    for title in ("success", "95% interval", "ERT, passes", "ERT, s"):
        table.add_column(title, justify="right", no_wrap=True)
    verdicts = {
        (row["problem"], row["algorithm"]): row["verdict"].replace("undecided", "")
        for row in results.comparisons.to_dict("records")
    }
    if verdicts:
        table.add_column("vs em", no_wrap=True)
    for problem, rows in groupby(results.summary.to_dict("records"), itemgetter("problem")):
        table.add_row(printable(problem), style="bold")
        for row in rows:
            verdict = [verdicts.get((problem, row["algorithm"]), "")] if verdicts else []
            table.add_row(f"  {printable(row['algorithm'])}", *_figures(row), *verdict)
    return table


def _figures(row: dict[Any, Any]) -> list[str]:
    never = math.isinf(row["ert_passes"])
    return [
        _percent(row["rate"]),
        f"{_percent(row['rate_low'])[:-1]}-{_percent(row['rate_high'])}",
        f"> {row['ert_low']:,.0f}" if never else f"{row['ert_passes']:,.0f}",
        "-" if never else f"{row['ert_seconds']:.2g}",
    ]


def _percent(share: float) -> str:
    """Only none is 0.0%, and only all is 100.0%."""
    return f"{share if share in (0, 1) else min(max(share, 0.001), 0.999):.1%}"


def _about(facts: "ProblemFacts") -> str:
    optimum = "unknown" if math.isnan(facts.optimum) else f"{facts.optimum:.10g}"
    text = f"{facts.name}: K* is {optimum} ({facts.kind})."
    if facts.target is not None:
        label = "a frequency" if facts.positive_label is None else f"1 is {facts.positive_label!r}"
        more = f" and {len(facts.inputs) - 40} more" if len(facts.inputs) > 40 else ""
        text += f" Target {facts.target} ({label}); inputs {', '.join(facts.inputs[:40])}{more}."
    if facts.ignored:
        text += f" Not used: {', '.join(facts.ignored[:40])}."
    return text
