"""From a study to its cells. Every bad input is found here, before anything is run or written."""

from dataclasses import dataclass
from typing import Any

from hrem_core.errors import InputError
from simulations.algorithms.registry import (
    ALGORITHMS,
    DEFAULT_ALGORITHMS,
    OWN,
    find_algorithm,
    function_name,
)
from simulations.storage.manifest import Manifest
from simulations.storage.provenance import code_digest, digest_of, fingerprint, processor, versions
from simulations.study.cell import Cell
from simulations.study.planned_algorithms import PlannedAlgorithm, plan_algorithms
from simulations.study.planned_problems import PlannedProblem, plan_problems
from simulations.study.schema import MAX_RUNS, Study
from simulations.study.sizing import sized
from simulations.study.user_code import UserCode

MAX_CELLS = 10_000
STARTS = ["kmeans", "kmeans++", "random"]


@dataclass(frozen=True)
class Plan:
    """A study with its defaults filled in and its inputs read."""

    study: Study
    manifest: Manifest
    cells: list[Cell]
    problems: list[PlannedProblem]
    algorithms: list[PlannedAlgorithm]


def make_plan(study: Study, *, portable: bool = False) -> Plan:
    """Check a study. A portable plan runs on machines that lack the user's files."""
    if not study.problem:  # the sizes are spelt out, so that the planted problem does not cut them
        from simulations.problems.catalogue import DEFAULT_PROBLEMS, PLANTED

        entries = [*DEFAULT_PROBLEMS, PLANTED]
        study = study.replace(problem=entries, runs=study.runs, budget=study.budget)
    _check_size(study)
    problems = plan_problems(study, portable)
    if not study.algorithm:
        study = study.replace(algorithm=_default_algorithms(problems, study.baseline))
    _check_size(study)
    algorithms = plan_algorithms(study, portable)
    study = sized(study, problems, algorithms)
    for start in {
        study.start,
        *(a.settings.get("start", "box") for a in algorithms if a.algorithm.form != OWN),
    }:
        _require_start(start, problems)
    cells = [[_cell(study, p, a, portable) for a in algorithms] for p in problems]
    for place, algorithm in enumerate(algorithms):
        if not any(row[place] for row in cells):
            raise InputError(
                str(algorithm.algorithm.refusal(problems[0].facts.name, problems[0].traits.offers))
            )
    digests = {"hrem": code_digest()}
    for files in [p.files for p in problems] + [a.files for a in algorithms]:
        digests |= files
    manifest = Manifest(
        study=study.model_dump(exclude_none=True),
        versions=versions(*(name for algorithm in algorithms for name in algorithm.libraries))
        | {"processor": "those of the cluster" if portable else processor()},
        digests=digests,
        problems=[problem.facts for problem in problems],
        algorithms=[algorithm.facts for algorithm in algorithms],
        keys=[[cell.key if cell else "" for cell in row] for row in cells],
    )
    return Plan(
        study, manifest, [cell for row in cells for cell in row if cell], problems, algorithms
    )


def _default_algorithms(problems: list[PlannedProblem], baseline: str | None) -> list[Any]:
    """On a table, the question is which way of starting finds the best fit."""
    chosen: list[Any] = [
        name
        for name in DEFAULT_ALGORITHMS
        if not all(find_algorithm(name).refusal("", p.traits.offers) for p in problems)
    ]
    if all(problem.facts.family for problem in problems):
        chosen = ["em", {"name": "em", "start": STARTS}, "em-restarts", "hrem-plus"]
    if any(STARTS[0] in problem.traits.starts for problem in problems):  # a built-in mixture
        accelerated = {"name": "em-restarts", "accelerate": "anderson"}
        chosen.insert(chosen.index("em-restarts") + 1, accelerated)
    elif all(problem.facts.is_users_code for problem in problems):
        chosen.insert(1, "anderson")
    if baseline in ALGORITHMS and baseline not in chosen:
        chosen.append(baseline)
    return chosen


def _require_start(start: str, problems: list[PlannedProblem]) -> None:
    """A model with starts of its own passes over "box" and "small"."""
    if start not in ("box", "small") and not any(start in p.traits.starts for p in problems):
        raise InputError(
            f"the start {start!r} is for the built-in mixtures and chains, and the study has none"
        )


def _check_size(study: Study) -> None:
    algorithms = sum(entry.combinations for entry in study.algorithm or ()) or 1
    cells = len(study.problem or ()) * algorithms
    if cells > MAX_CELLS:
        raise InputError(
            f"the study has {cells:,} pairs of problem and algorithm; the limit is {MAX_CELLS:,}"
        )
    if cells * study.runs > MAX_RUNS:
        raise InputError(
            f"runs = {study.runs:,} makes {cells * study.runs:,} runs in all; "
            f"the limit is {MAX_RUNS:,}"
        )


def _cell(
    study: Study, problem: PlannedProblem, planned: PlannedAlgorithm, portable: bool
) -> Cell | None:
    """None where the algorithm cannot run on the problem."""
    facts, algorithm, candidate = problem.facts, planned.algorithm, planned.candidate
    if algorithm.refusal(facts.name, offers := problem.traits.offers):
        return None
    settings = dict(planned.settings)
    if algorithm.form != OWN:
        if "m_step" in settings and "perceptron" not in offers:
            raise InputError(
                f"m_step is a perceptron's setting, and problem {facts.name!r} is none"
            )
        if settings.get("start") not in problem.traits.starts:
            settings.pop("start", None)
        if algorithm is ALGORITHMS["em-restarts"] and "perceptron" not in offers:
            # A sum over rows needs no 1e-8 to show that a descent has lost.
            is_given = "epsilon_prime" in planned.facts.settings
            settings["give_up"] = 0.0 if is_given else study.all_tolerances[-1] / 1000
    optimum = None if facts.kind == "best found" else facts.optimum
    tolerances = study.all_tolerances
    has_user_code = candidate is not None or isinstance(problem.model, UserCode)
    key = digest_of(
        [
            fingerprint(),
            None if portable else processor(),
            versions(*planned.libraries) if planned.libraries else None,
        ],
        [study.seed, study.budget, study.start, study.tolerance, tolerances],
        [facts.name, problem.digest, optimum],
        [algorithm.name, planned.facts.settings, candidate and candidate.digest],
        study.timeout if has_user_code else None,
    )
    return Cell(
        key=key,
        title=f"{planned.facts.label} on {facts.name}",
        problem=facts.name,
        model=problem.model,
        stream=facts.name if facts.kind == "certified" else "",
        own_stream=function_name(algorithm.name if candidate else algorithm.function),
        algorithm=algorithm,
        candidate=candidate,
        settings=settings,
        seed=study.seed,
        budget=study.budget,
        start=study.start,
        optimum=optimum,
        is_certified=facts.kind == "certified",
        tolerance=study.tolerance,
        tolerances=tolerances,
        pass_seconds=problem.traits.pass_seconds,
        timed=optimum is None or tolerances[-1] < study.tolerance,
        guarded=candidate is not None or "compiled" not in offers,
        timeout=study.timeout,
        planted=facts.settings if facts.planted_in else None,
    )
