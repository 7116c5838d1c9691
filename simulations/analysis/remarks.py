"""What a study's runs show besides success and cost, in sentences."""

from collections.abc import Iterator

import numpy as np

from simulations.analysis.judged import JudgedStudy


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


def notes(results: JudgedStudy) -> Iterator[str]:
    yield from results.manifest.guesses()
    for name, facts in results.problems.items():
        if facts.beaten:
            yield (
                f"On {name}, a run reached {facts.best:.10g}, below the stated optimum "
                f"{facts.optimum:.10g}. Success is still judged against the stated one."
            )
        if facts.kind == "best found" and facts.reached_by == 1 and len(results.runs) > 1:
            yield (
                f"On {name}, only one run reached the best value, and so defines it. A better "
                "fit may well exist; raise --runs or --budget."
            )
        if facts.kind != "certified" and (faces := results.fits.get(name, {}).get("on_faces")):
            others = " and others" if len(faces) > 6 else ""
            yield (
                f"On {name}, the best fit rests on a face of the box, in {', '.join(faces[:6])}"
                f"{others}. Wider bounds would give another fit."
            )
        if (details := results.details.get(name)) and details.few_rows:
            shares = details.inferred_from
            premise = f"if `{shares}` holds the components' shares of the rows, " if shares else ""
            yield (
                f"On {name}, {premise}the best fit's smallest component rests on only "
                f"{details.few_rows:.1f} rows. If that is no real group, define "
                "degenerate(params, data), so that such fits are set aside."
            )
        if facts.kind == "best found" and np.isnan(facts.best):
            yield f"On {name}, no run ended on a sound fit, so there is no best value."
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
