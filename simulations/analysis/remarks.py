"""What a study's runs show besides success and cost, in sentences."""

import math
from collections.abc import Iterator

from simulations.analysis.judged import JudgedStudy

_WHY_NONE = {
    "degenerate": "descents collapse",
    "redundant": "a component ends empty or the same as another",
    "saddle": "they end on a saddle",
    "unfinished": "they cannot be brought to an end",
}


def violations(results: JudgedStudy) -> list[str]:
    """Steps of users' code that raised the objective; one sentence for each such step."""
    found: dict[str, str] = {}
    for problem, label, runs in results.cells():
        is_step = results.algorithms[label].form == "em_step"
        culprit, place = (label, problem) if is_step else (problem, label)
        count = int((runs["stop"] == "em-failed").sum())
        if count and (is_step or results.problems[problem].is_users_code):
            found.setdefault(
                culprit,
                f"The step of {culprit} raised the objective, or gave NaN, "
                f"in {count:,} of {len(runs):,} runs of {place}.",
            )
    return list(found.values())


def breakdowns(results: JudgedStudy) -> list[str]:
    """Where every run ended in an error: the study, a user's algorithm, or a user's model's em."""
    runs, is_error = results.runs, results.runs["failure"] == "error"
    if is_error.all():
        return ["Every run ended in an error."]
    broken = [
        label
        for label, facts in results.algorithms.items()
        if facts.is_users_code and is_error[runs["algorithm"] == label].all()
    ]
    for problem, label, own in results.cells():
        is_their_em = results.problems[problem].is_users_code and label in results.labels_of("em")
        if is_their_em and (own["failure"] == "error").all():
            broken.append(f"{label} on {problem}")
    return [f"Every run of {name} ended in an error." for name in broken]


def cautions(results: JudgedStudy) -> list[str]:
    """Where there is no sound fit, or a better fit was set aside. These go on the first screen."""
    found = []
    for facts in results.own_problems:
        details, name = results.details[facts.name], facts.name
        ends, cause = details.ends or [], details.collapse_cause
        collapses = f" Its collapses rest on {cause}." if cause else ""
        if facts.patterns and facts.is_overparametrised:
            found.append(
                f"{name} has {facts.dimension} parameters for {facts.patterns - 1} degrees of "
                "freedom, so it is not identified."
            )
        if math.isnan(facts.best):
            kinds = {end.kind for end in ends}
            why = [text for kind, text in _WHY_NONE.items() if kind in kinds]
            if details.best:
                why = ["the best optimum is worse than one with fewer components"]
            reason = f": {', or '.join(why)}" if why else ""
            found.append(f"On {name}, there is no sound fit{reason}.{collapses}")
        elif better := [e.value for e in ends if e.is_bounded and e.value < facts.best]:
            rule = "as a needle" if facts.family else "by the model's `degenerate`"
            found.append(
                f"On {name}, a bounded fit that is better by {facts.best - min(better):.3g} was "
                f"set aside {rule}." + (f" Such fits rest on {cause}." if cause else "")
            )
    return found


def notes(results: JudgedStudy) -> Iterator[str]:
    yield from results.manifest.guesses()
    yield from dict.fromkeys(text for facts in results.problems.values() for text in facts.reading)
    for name, facts in results.problems.items():
        if facts.beaten:
            yield (
                f"On {name}, a run reached {facts.best:.10g}, below the stated optimum "
                f"{facts.optimum:.10g}. Success is still judged against the stated one."
            )
        if facts.kind == "best found" and facts.reached_by == 1 and facts.components != 1:
            yield (
                f"On {name}, only one start reached the best value, and so defines it. A better "
                "fit may well exist; raise --runs or --budget."
                if facts.starts > 1
                else f"On {name}, only one start was tried, so a better fit may well exist."
            )
        if facts.kind != "certified" and (faces := results.fits.get(name, {}).get("on_faces")):
            others = " and others" if len(faces) > 6 else ""
            yield (
                f"On {name}, the best fit rests on a face of the box, in {', '.join(faces[:6])}"
                f"{others}. Wider bounds would give another fit."
            )
        if (details := results.details[name]).few_rows:
            shares = details.inferred_from
            advice = " If that is no real group, define degenerate(params, data) to set it aside."
            premise = f"if `{shares}` holds the components' shares of the rows, " if shares else ""
            yield (
                f"On {name}, {premise}the best fit's smallest component rests on only "
                f"{details.few_rows:.1f} rows.{advice * facts.is_users_code}"
            )
        if details.ends is None and name in results.fits:
            yield f"On {name}, the end points were not examined: an earlier hrem made the runs."
        finest = results.tolerances[-1]
        if facts.bracket > finest and facts.best > facts.optimum + finest:
            yield (
                f"On {name}, K* is certified only to within {facts.bracket:.1g}, so the tolerance "
                f"{finest:g} may be out of every algorithm's reach."
            )
    errors = results.runs[results.runs["failure"] == "error"]
    for label, runs in errors.groupby("algorithm", observed=True):
        first = runs.iloc[0]
        yield (
            f"{label}: {len(runs):,} of {(results.runs['algorithm'] == label).sum():,} runs ended "
            f"in an error, and count as failures. Run {first['run']} on {first['problem']}: "
            f"{first['error']}"
        )
