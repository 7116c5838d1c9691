"""The problems of a study, read and checked."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

import hrem_core
from hrem_core.contract import Problem
from hrem_core.errors import InputError, unknown_name
from simulations.certified import BOUND
from simulations.inspection import inspect
from simulations.manifest import ProblemFacts
from simulations.problems import CATALOGUE
from simulations.provenance import digest_of
from simulations.study import ProblemEntry, Study
from simulations.user_code import UserCode, file_digest


@dataclass(frozen=True)
class PlannedProblem:
    facts: ProblemFacts
    model: Problem | UserCode
    # Of all that its runs depend on, apart from our own code.
    digest: str = ""
    files: dict[str, str] = field(default_factory=dict)
    offers: frozenset[str] = frozenset({"gradient", "perceptron"})


def plan_problems(study: Study, portable: bool) -> list[PlannedProblem]:
    """Each problem of the study, in its order."""
    planned: dict[str, PlannedProblem] = {}
    for entry in study.problem or ():
        if entry.name in planned:
            raise InputError(f"two problems have the name {entry.name!r}")
        if entry.data is None and entry.model is None:
            planned[entry.name] = _certified(entry.name)
            continue
        try:
            own = _table(entry) if entry.data else _model(entry, study.timeout, portable)
        except InputError as error:
            raise InputError(f"problem {entry.name!r}: {error}") from None
        planned[entry.name] = own
    return list(planned.values())


def _certified(name: str) -> PlannedProblem:
    if name not in CATALOGUE:
        raise unknown_name("problem", name, CATALOGUE)
    problem = CATALOGUE[name]
    facts = ProblemFacts(
        name=name,
        description=problem.description,
        dimension=len(problem.witness),
        kind="certified",
        optimum=problem.lower_bound,
        bracket=problem.bracket,
        hidden=problem.hidden,
        rows=len(problem.x),
    )
    ones = np.ones(len(problem.x))
    return PlannedProblem(facts, Problem(problem.x, problem.y, ones, problem.hidden, problem.bound))


def _table(entry: ProblemEntry) -> PlannedProblem:
    from simulations.tables import read_table

    assert entry.data and entry.target and entry.hidden
    if entry.optimum is not None and entry.optimum < 0:
        raise InputError(f"optimum cannot be {entry.optimum}: a perceptron's K is never negative")
    path, standardize = entry.folder / entry.data, entry.standardize is not False
    table = read_table(path, entry.target, entry.inputs, standardize)
    problem = Problem(table.x, table.y, np.ones(len(table.x)), entry.hidden, entry.bound or BOUND)
    model = hrem_core.Perceptron(problem.x, problem.y, problem.hidden, problem.bound)
    facts = ProblemFacts(
        name=entry.name,
        description=f"the table {path.name}",
        dimension=len(model.lower),
        hidden=entry.hidden,
        rows=len(table.x),
        inputs=table.inputs,
        target=table.target,
        positive_label=table.positive_label,
        ignored=table.ignored,
        standardized=standardize,
        **_optimum(entry),
    )
    content = file_digest(path)
    digest = digest_of(
        content, table.inputs, table.target, standardize, entry.hidden, problem.bound
    )
    return PlannedProblem(facts, problem, digest, {str(path): content})


def _model(entry: ProblemEntry, timeout: float, portable: bool) -> PlannedProblem:
    seen = inspect(entry.model, entry.folder, timeout, model=True, portable=portable)
    facts = ProblemFacts(
        name=entry.name,
        description=f"the model {entry.model_dump()['model']}",
        dimension=seen.dimension,
        **_optimum(entry),
    )
    return PlannedProblem(facts, seen.code, seen.code.digest, seen.files(entry.folder), seen.offers)


def _optimum(entry: ProblemEntry) -> dict[str, Any]:
    if entry.optimum is None:
        return {"kind": "best found"}
    return {"kind": "stated", "optimum": entry.optimum}
