"""The problems of a study, read and checked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

import hrem_core
from hrem_core.contract import PerceptronData
from hrem_core.errors import InputError, unknown_name
from hrem_core.models.latent.catalogue import BUILT_IN_MODELS
from simulations.storage.manifest import ProblemFacts, Settings, spelt
from simulations.storage.provenance import digest_of, file_digest
from simulations.study import planting
from simulations.study.inspection import Traits, built_in_traits, inspect, locate, look_at_model
from simulations.study.schema import ProblemEntry, Study
from verification.isolation.source import Source

NO_BIC = (
    "There is no BIC: it needs a number of rows, and the weights are not whole numbers. "
    "Give the number of times that each row occurred."
)


@dataclass(frozen=True)
class PlannedProblem:
    facts: ProblemFacts
    model: Any  # as in `Cell`
    traits: Traits
    # Of all that its runs depend on, apart from our own code.
    digest: str = ""
    files: dict[str, str] = field(default_factory=dict)
    source: Source | None = None  # of a user's model with its data, as the study names it


def plan_problems(study: Study, portable: bool) -> list[PlannedProblem]:
    """Each problem of the study, in its order. An entry with several `components` gives several."""
    planned: dict[str, PlannedProblem] = {}
    for entry in study.problem or ():
        if entry.data is None and entry.model is None and entry.command is None:
            problems = [_certified(entry.name)]
        else:
            try:
                problems = list(_own(entry, study.timeout, portable))
            except InputError as error:
                raise InputError(f"problem {entry.name!r}: {error}") from None
        for problem in problems:
            if planned.setdefault(problem.facts.name, problem) is not problem:
                raise InputError(f"two problems have the name {problem.facts.name!r}")
    return list(planned.values())


def _own(entry: ProblemEntry, timeout: float, portable: bool) -> Iterator[PlannedProblem]:
    if entry.planted is not None:
        yield from _planted(entry, timeout, portable)
    elif entry.data is None:
        yield _users_model(entry, timeout, portable)
    elif entry.model is None:
        yield _perceptron_table(entry)
    else:
        yield from _latent_table(entry)


def _certified(name: str) -> PlannedProblem:
    from simulations.certified import CertifiedProblem
    from simulations.problems.catalogue import CATALOGUE  # its import checks every proof

    if name not in CATALOGUE:
        raise unknown_name("problem", name, CATALOGUE)
    problem = CATALOGUE[name]
    if isinstance(problem, CertifiedProblem):
        ones, hidden = np.ones(len(problem.x)), problem.hidden
        model: Any = PerceptronData(problem.x, problem.y, ones, hidden, problem.bound)
        traits = _perceptron_traits(len(problem.witness))
    else:
        model, hidden = problem.model(), None
        traits = built_in_traits(model)
    facts = ProblemFacts(
        name=name,
        description=problem.description,
        dimension=traits.dimension,
        kind="certified",
        optimum=problem.lower_bound,
        bracket=problem.bracket,
        hidden=hidden,
        rows=len(problem.x),
    )
    return PlannedProblem(facts, model, traits)


def _perceptron_traits(weights: int) -> Traits:
    return Traits(
        weights, frozenset({"gradient", "perceptron", "vector", "compiled"}), ("box", "small")
    )


def _perceptron_table(entry: ProblemEntry) -> PlannedProblem:
    from simulations.certified import BOUND
    from simulations.tables import read_table

    assert entry.data and entry.target and entry.hidden
    if entry.optimum is not None and entry.optimum < 0:
        raise InputError(f"optimum cannot be {entry.optimum}: a perceptron's K is never negative")
    path, standardize = entry.folder / entry.data, entry.standardize is not False
    table = read_table(path, entry.target, entry.inputs, standardize)
    data = PerceptronData(
        table.x, table.y, np.ones(len(table.x)), entry.hidden, entry.bound or BOUND
    )
    model = hrem_core.Perceptron(data.x, data.y, data.hidden, data.bound)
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
    digest = digest_of(content, table.inputs, table.target, standardize, entry.hidden, data.bound)
    return PlannedProblem(
        facts, data, _perceptron_traits(facts.dimension), digest, {str(path): content}
    )


def _latent_table(entry: ProblemEntry) -> Iterator[PlannedProblem]:
    from hrem_core.models.latent.models import HiddenMarkovModel, LatentModel
    from simulations.tables.observations import read_observations

    assert entry.data and entry.model and entry.components
    path, (emission, is_chain, options) = entry.folder / entry.data, BUILT_IN_MODELS[entry.model]
    table = read_observations(path, emission, entry.inputs, entry.weight, entry.sequence, is_chain)
    content, covariance = file_digest(path), entry.covariance or "full"
    shape = f", {covariance} covariances" if "covariance" in options else ""
    for k in dict.fromkeys(entry.components):
        model = (
            HiddenMarkovModel(table.x, k, emission, table.lengths, covariance, table.weight)
            if is_chain
            else LatentModel(table.x, k, emission, covariance, table.weight)
        )
        model.rows = table.x.index.to_numpy()
        traits, unit = built_in_traits(model), "state" if is_chain else "component"
        size = f"{k} {unit}s" if k > 1 else f"1 {unit}"
        patterns = math.prod(map(len, model.categories))
        facts = ProblemFacts(
            name=f"{entry.name}-{k}" if len(entry.components) > 1 else entry.name,
            description=f"{entry.model} with {size}{shape}, on {path.name}",
            dimension=model.free_parameters,
            rows=len(table.x),
            inputs=model.columns,
            ignored=table.ignored,
            family=entry.name,
            components=k,
            observations=model.observations,
            patterns=min(patterns, 10**9) if model.categories and not is_chain else None,
            reading=(table.account,) if model.observations else (table.account, NO_BIC),
            collapse_rule=traits.collapse_rule,
            **_optimum(entry),
        )
        digest = digest_of(
            content, model.columns, entry.model, k, covariance, entry.weight, entry.sequence
        )
        yield PlannedProblem(facts, model, traits, digest, {str(path): content})


def _users_model(entry: ProblemEntry, timeout: float, portable: bool) -> PlannedProblem:
    given = entry.model if entry.command is None else Source(entry.command, is_command=True)
    source = locate(given, entry.folder)
    seen = inspect(look_at_model, source, timeout, portable)
    assert seen.traits
    facts = ProblemFacts(
        name=entry.name,
        description=f"the model {entry.command or entry.model_dump()['model']}",
        guesses=seen.traits.guesses,
        dimension=seen.traits.dimension,
        collapse_rule=seen.traits.collapse_rule,
        is_users_code=True,
        **_optimum(entry),
    )
    code, source = seen.code, replace(seen.code.source, reference=source.reference)
    return PlannedProblem(facts, code, seen.traits, code.digest, seen.files(entry.folder), source)


def _planted(entry: ProblemEntry, timeout: float, portable: bool) -> Iterator[PlannedProblem]:
    """One problem for each combination of the settings."""
    crossed, family = planting.crossed(entry), None
    if entry.components:
        family = entry.name
        made = [_planted_built_in(entry, settings) for settings in crossed]
    else:
        base = _users_model(entry, timeout, portable)
        traits = planting.traits_of(base.model, crossed, timeout)
        made = [replace(base, traits=own) for own in traits]
    for settings, problem in zip(crossed, made, strict=True):
        facts = {
            "name": f"{entry.name}({spelt(settings)})" if settings else entry.name,
            "dimension": problem.traits.dimension,
            "guesses": problem.facts.guesses if problem is made[0] else (),  # told once
            "kind": "planted",
            "optimum": 0.0,
            "family": family,
            "planted_in": entry.name,
            "settings": settings,
        }
        digest = digest_of(problem.digest, "planted", sorted(settings.items()))
        yield replace(problem, facts=problem.facts.model_copy(update=facts), digest=digest)


def _planted_built_in(entry: ProblemEntry, settings: Settings) -> PlannedProblem:
    from simulations.problems.planted import template

    model = template(str(entry.model), entry.covariance or "full", settings)
    description = f"{entry.model}, with the covariance {entry.covariance}"
    description = description if entry.covariance else str(entry.model)
    facts = ProblemFacts(name="", description=description, dimension=0, kind="planted")
    return PlannedProblem(facts, model, built_in_traits(model), description)


def _optimum(entry: ProblemEntry) -> dict[str, Any]:
    if entry.optimum is None:
        return {"kind": "best found"}
    return {"kind": "stated", "optimum": entry.optimum}
