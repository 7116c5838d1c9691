"""What a planted study came to, in sentences."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reports.fit_findings import Finding
from reports.wording import counted, percent

if TYPE_CHECKING:
    from simulations.analysis.results import Results

RELIABLE = 0.9  # a setting fails if its whole interval is below this rate


def labels(results: "Results") -> dict[str, str]:
    """Short names. One model is told by its settings, and beside the catalogue by its name."""
    if results.has_catalogue:
        return {
            f.name: f.name if results.planted[1:] else str(f.planted_in) for f in results.planted
        }
    models = {facts.planted_in for facts in results.planted}
    cut = len(next(iter(models))) + 1 if len(models) == 1 else None
    return {f.name: f.name[cut:-1] if cut and f.settings else f.name for f in results.planted}


def planted_findings(results: "Results") -> Iterator[Finding]:
    if not (names := labels(results)):
        return
    rates = results.summary[results.summary["problem"].isin(names)]
    label = results.baseline if results.baseline in set(rates["algorithm"]) else None
    label = label or rates["algorithm"].iloc[0]
    own = rates[rates["algorithm"] == label].sort_values("rate", kind="stable")
    worst, best = own.iloc[0], own.iloc[-1]
    span = " to ".join(dict.fromkeys(map(percent, (worst["rate"], best["rate"]))))
    detail = ""
    if worst["rate"] < best["rate"]:
        failing = int((own["rate_high"] < RELIABLE).sum())
        detail = (
            f"It does best at {names[best['problem']]}, and worst at {names[worst['problem']]}. "
            f"It is clearly under {percent(RELIABLE)} at {failing} of {len(own)} settings."
        )
    yield Finding(f"{label} reached the planted optimum in {span} of its runs.", detail)

    found = results.references
    total, below, collapsed, other = found[["runs", "below", "collapsed", "other"]].sum()
    yield Finding(
        f"Some run went below it on {below:,} of {counted(total, 'data set')}.",
        "The planted optimum is the end of the descent from the truth, and need not be global.",
    )
    detail = "Those have no optimum to reach, and count as failures. " if collapsed else ""
    if other:
        detail += f"On {other:,}, it ended redundant, unfinished, on a saddle or in an error. "
    yield Finding(
        f"The descent from the truth collapsed on {collapsed:,} of them.",
        f"{detail}estimates.csv has each parameter's bias, RMSE and coverage.",
    )
