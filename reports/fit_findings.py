"""What a user's problem came to, in sentences: its best fit, what that means, and how to get it."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from reports.wording import amount, counted, listed, percent

if TYPE_CHECKING:
    from simulations.analysis.results import Results
    from simulations.storage.manifest import ProblemFacts

OTHER_ENDS = {
    "saddle": "ended on a saddle",
    "redundant": "ended with a component that is empty or the same as another",
    "degenerate": "collapsed",
    "unfinished": "stopped short of any optimum",
}


class Finding(NamedTuple):
    headline: str
    detail: str


def featured(results: "Results") -> "ProblemFacts | None":
    """The problem on the first screen: the user's first, with the components that BIC prefers."""
    own = results.own_fitted
    family = [facts for facts in own if own[0].family and facts.family == own[0].family]
    return min(family or own[:1], key=lambda f: results.fits[f.name].get("bic", 0), default=None)


def fit_findings(results: "Results", facts: "ProblemFacts | None") -> Iterator[Finding]:
    if facts is not None:
        yield _best_fit(results, facts)
        yield from _meaning(results, facts)
        yield from _classification(results, facts)
        is_own = (results.starts["problem"] == facts.name) & (
            results.starts["algorithm"] == results.plain_em
        )
        for row in results.starts[is_own].itertuples() if facts.components != 1 else ():
            yield from _steps(results, facts, row)
            yield _starts(results, facts, row)
        yield from _quickest(results, facts)


def _best_fit(results: "Results", facts: "ProblemFacts") -> Finding:
    fit, sentences = results.fits[facts.name], []
    headline = f"The best fit of {facts.name} has the objective {fit['value']:.8g}."
    if facts.components:
        sizes = [f.components or 0 for f in results.problems.values() if f.family == facts.family]
        is_chosen = len(sizes) > 1 and "bic" in fit and facts is featured(results)
        size = counted(facts.components, "state" if "transitions" in fit["params"] else "component")
        headline = f"BIC prefers {size}, with" if is_chosen else f"With {size}, the best fit has"
        headline += f" a log-likelihood of {amount(-fit['value'], 8)}."
        if is_chosen and facts.components == max(sizes):
            sentences.append("That is the largest number tried, so a larger one may be better.")
    if facts.components == 1:
        return Finding(headline, "There is only one optimum, so any start finds it.")
    if facts.starts == 1:
        sentences.append("One start was tried.")
    elif not facts.reached_by and facts.kind != "stated":
        sentences.append(
            "No run reached it; it is where their descents end when they are finished."
        )
    else:
        goal = "the stated optimum" if facts.kind == "stated" else "it"
        sentences.append(
            f"{facts.reached_by:,} of {facts.starts:,} distinct starts reached {goal}."
        )
    if facts.kind == "certified":
        sentences.append("It is proven to be the global optimum, by Lindsay's bound.")
    elif "possible_gain" in fit:
        sentences.append(
            "No Poisson mixture, with any number of components, can gain more than "
            f"{fit['possible_gain'] * 1.005:.3g} on it."
        )
    elif facts.kind == "best found":
        sentences.append("It is not proven to be the global optimum.")
    return Finding(headline, " ".join(sentences))


def _meaning(results: "Results", facts: "ProblemFacts") -> Iterator[Finding]:
    fit, sentences = results.fits[facts.name], []
    if (free := fit.get("free_parameters")) is None:
        return
    headline = f"It has {counted(free, 'free parameter')}"
    if (flat := fit["flat_directions"]) is None:
        sentences.append("That is too many for standard errors, or for a test of identification.")
    elif flat:
        headline += ", and is not identified"
        sentences.append(
            f"The objective is flat in {counted(flat, 'direction')}, so these data do not "
            f"determine {listed(fit['not_identified'], 8) or 'all of them'}."
        )
    elif facts.is_overparametrised:
        headline += ", and is not identified"
    else:
        subject = "It is" if free == 1 else "They are"
        sentences.append(f"{subject} identified here: every small change raises the objective.")
    if bounds := fit["on_bounds"]:
        which = f"{len(bounds):,}, marked in the table" if facts.family else listed(bounds, 8)
        sentences.append(f"On a bound, and so without a standard error: {which}.")
    if flat is not None and fit["standard_errors"] is None and facts.is_users_code:
        sentences.append(
            "If the objective is minus the summed log-likelihood, set likelihood = True for "
            "standard errors."
        )
    if (left := results.details[facts.name].left_by_fit) is not None:
        gain = (
            f"up to {amount(left, 2)}"
            if left > results.study.tolerance
            else "less than the tolerance"
        )
        sentences.append(f"From a few starts, your `fit` stopped with {gain} left to gain.")
    yield Finding(f"{headline}.", " ".join(sentences))


def _classification(results: "Results", facts: "ProblemFacts") -> Iterator[Finding]:
    if (found := results.details[facts.name].classification) and found.entropy is not None:
        yield Finding(
            f"The entropy of the classification is {found.entropy:.2f}.",
            "It is 1 if every row's component is certain, and 0 if nothing tells them apart. "
            "Each row's is in posteriors/.",
        )


def _steps(results: "Results", facts: "ProblemFacts", row: Any) -> Iterator[Finding]:
    """Where em was too slow, or an accelerator would save most of its steps."""
    rate, passes = (
        results.fits[facts.name].get("rate"),
        results.details[facts.name].accelerated_passes,
    )
    if not row.too_slow and not (passes and row.steps > 2 * passes):
        return
    headline = "em needs more steps." if row.too_slow else "em converges slowly."
    detail = ""
    if row.too_slow:
        detail = (
            f"{row.too_slow:,} of {counted(row.runs, 'run')} ended on the way to the best fit. "
        )
    if math.isfinite(row.steps):
        pace = (
            f"At its rate of convergence, {amount(rate, 6 if rate > 0.999 else 3)}, it"
            if rate
            else "It"
        )
        detail += f"{pace} takes about {amount(row.steps, 2)} steps from a typical start."
    else:
        detail += "It slows down without end there, so no number of steps can be promised."
    if passes:
        detail += f" With Anderson's acceleration it takes about {amount(passes, 2)} passes."
    yield Finding(headline, detail)


def _starts(results: "Results", facts: "ProblemFacts", row: Any) -> Finding:
    good, sentences = row.successes + row.too_slow, []
    lead = "led to" if row.too_slow else "reached"
    if row.distinct == 1:
        headline = f"em's one start {lead if good else 'missed'} the best fit."
        return Finding(headline, "That says nothing of other starts.")
    headline = f"{good:,} of em's {row.runs:,} starts {lead} the best fit."
    if 0 < good < row.runs and not math.isnan(row.starts):
        sentences += [headline, f"To be safe, take {row.starts_high:,.0f}."]
        headline = f"em needs {counted(int(row.starts), 'start')} for a 99% chance to find it."
    if row.distinct < row.runs:
        sentences.append(f"Only {row.distinct:,} of the starts differ.")
    ends = results.optima[(results.optima["problem"] == facts.name) & (results.optima["hits"] > 0)]
    if (found := int((ends["kind"] == "optimum").sum())) > 1 or (found and not good):
        sentences.append(f"It ended at {found} distinct optim{'um' if found == 1 else 'a'}.")
    hits = ends.groupby("kind")["hits"].sum()
    if others := [f"{hits[kind]:,} {what}" for kind, what in OTHER_ENDS.items() if kind in hits]:
        sentences.append(f"Of its runs, {listed(others)}.")
    if found and not math.isnan(row.chance_of_new):
        sentences.append(
            "The chance that another start ends somewhere new is at most about "
            f"{percent(row.chance_of_new)}."
        )
    return Finding(headline, " ".join(sentences))


def _quickest(results: "Results", facts: "ProblemFacts") -> Iterator[Finding]:
    rows = results.summary[results.summary["problem"] == facts.name].set_index("algorithm")
    # A single success may be the very run that defines the best value.
    ranked = rows.loc[rows["successes"] > 1, "ert_passes"].sort_values(kind="stable")
    if len(rows) > 1 and len(ranked):
        costs = listed((f"{label} {amount(ert)}" for label, ert in ranked.items()), 4)
        first = ranked.index[ranked == ranked.iloc[0]]
        yield Finding(
            f"{listed(first, 4)} {'gets' if len(first) == 1 else 'get'} there soonest.",
            f"Expected passes for each success: {costs}.",
        )
