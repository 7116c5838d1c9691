"""From a study to its cells. Every bad input is found here, before anything is run or written."""

from dataclasses import dataclass

from hrem_core.errors import InputError
from simulations.algorithms import DEFAULT_ALGORITHMS, find_algorithm
from simulations.cell import Cell
from simulations.manifest import Manifest
from simulations.planned_algorithms import PlannedAlgorithm, plan_algorithms
from simulations.planned_problems import PlannedProblem, plan_problems
from simulations.problems import DEFAULT_PROBLEMS
from simulations.provenance import code_digest, digest_of, fingerprint, versions
from simulations.study import MAX_RUNS, Study
from simulations.user_code import UserCode

MAX_CELLS = 10_000


@dataclass(frozen=True)
class Plan:
    """A study with its defaults filled in and its inputs read."""

    study: Study
    manifest: Manifest
    cells: list[Cell]


def make_plan(study: Study, *, portable: bool = False) -> Plan:
    """Check a study. A portable plan runs on machines that lack the user's files."""
    study = study.replace(problem=study.problem or DEFAULT_PROBLEMS)
    _check_size(study)
    problems = plan_problems(study, portable)
    if not study.algorithm:
        usable = [
            name
            for name in DEFAULT_ALGORITHMS
            if not any(find_algorithm(name).refusal(p.facts.name, p.offers) for p in problems)
        ]
        study = study.replace(algorithm=usable)
        _check_size(study)
    algorithms = plan_algorithms(study, portable)
    cells = [[_cell(study, problem, algorithm) for algorithm in algorithms] for problem in problems]
    digests = {"hrem": code_digest()}
    for problem in problems:
        digests |= problem.files
    for algorithm in algorithms:
        digests |= algorithm.files
    manifest = Manifest(
        study=study.model_dump(exclude_none=True),
        versions=versions(*(name for algorithm in algorithms for name in algorithm.libraries)),
        digests=digests,
        problems=[problem.facts for problem in problems],
        algorithms=[algorithm.facts for algorithm in algorithms],
        keys=[[cell.key for cell in row] for row in cells],
    )
    return Plan(study, manifest, [cell for row in cells for cell in row])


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


def _cell(study: Study, problem: PlannedProblem, planned: PlannedAlgorithm) -> Cell:
    facts, algorithm, candidate = problem.facts, planned.algorithm, planned.candidate
    if refusal := algorithm.refusal(facts.name, problem.offers):
        raise InputError(refusal)
    compiled = "perceptron" in problem.offers
    if "m_step" in planned.settings and not compiled:
        raise InputError(f"m_step is a perceptron's setting, and problem {facts.name!r} is none")
    optimum = None if facts.kind == "best found" else facts.optimum
    tolerances = study.all_tolerances
    has_user_code = candidate is not None or isinstance(problem.model, UserCode)
    key = digest_of(
        [fingerprint(), versions(*planned.libraries) if planned.libraries else None],
        [study.seed, study.budget, study.start, study.tolerance, tolerances],
        [facts.name, problem.digest, optimum],
        [algorithm.name, planned.facts.settings, candidate and candidate.digest],
        study.timeout if has_user_code else None,
    )
    return Cell(
        key=key,
        title=f"{planned.facts.label} on {facts.name}",
        model=problem.model,
        stream=facts.name if facts.kind == "certified" else "",
        algorithm=algorithm,
        candidate=candidate,
        settings=planned.settings,
        seed=study.seed,
        budget=study.budget,
        start=study.start,
        optimum=optimum,
        tolerances=tolerances,
        timed=optimum is None or tolerances[-1] < study.tolerance,
        compiled=compiled,
        timeout=study.timeout,
    )
