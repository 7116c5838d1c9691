"""The algorithms of a study: sweeps spelt out, settings checked, and a label for each."""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from hrem_core.contract import EPSILON
from hrem_core.errors import InputError
from simulations.algorithms import ALGORITHMS, Algorithm, find_algorithm
from simulations.inspection import inspect
from simulations.manifest import AlgorithmFacts
from simulations.study import AlgorithmEntry, Study
from simulations.user_code import UserCode


@dataclass(frozen=True)
class PlannedAlgorithm:
    facts: AlgorithmFacts
    algorithm: Algorithm
    # Those that the study gave, and those that follow from it.
    settings: dict[str, Any]
    candidate: UserCode | None
    files: dict[str, str]

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.algorithm.extra[:1] if self.algorithm.extra else ()


def plan_algorithms(study: Study, portable: bool) -> list[PlannedAlgorithm]:
    """One for each combination of settings, in the study's order."""
    variants = [(entry, given) for entry in study.algorithm or () for given in _spelt_out(entry)]
    siblings = defaultdict(list)
    for entry, given in variants:
        siblings[entry.name].append(given)
    varied = {name: _varied(settings) for name, settings in siblings.items()}
    look = cache(inspect)
    planned: dict[str, PlannedAlgorithm] = {}
    for entry, given in variants:
        shown = [f"{k}={v}".removesuffix(".0") for k, v in given.items() if k in varied[entry.name]]
        label = f"{entry.name}({', '.join(shown)})" if shown else entry.name
        if label in planned:
            raise InputError(f"the algorithm {label!r} is given twice with the same settings")
        algorithm = find_algorithm(entry.name)
        settings = _completed(algorithm, given, study)
        candidate, files = None, {}
        if entry.name not in ALGORITHMS:
            seen = look(entry.name, entry.folder, study.timeout, model=False, portable=portable)
            candidate, files = seen.code, seen.files(entry.folder)
        facts = AlgorithmFacts(label=label, name=entry.name, settings=given)
        planned[label] = PlannedAlgorithm(facts, algorithm, settings, candidate, files)
    return list(planned.values())


def _spelt_out(entry: AlgorithmEntry) -> list[dict[str, Any]]:
    allowed, sweeps = find_algorithm(entry.name).settings, entry.sweeps
    if foreign := [key for key in sweeps if key not in allowed]:
        choices = f"its settings are {', '.join(allowed)}" if allowed else "it has none"
        raise InputError(f"algorithm {entry.name!r} has no setting {foreign[0]!r}; {choices}")
    return [dict(zip(sweeps, row, strict=True)) for row in itertools.product(*sweeps.values())]


def _varied(variants: list[dict[str, Any]]) -> set[str]:
    keys = {key for given in variants for key in given}
    return {key for key in keys if len({given.get(key) for given in variants}) > 1}


def _completed(algorithm: Algorithm, given: dict[str, Any], study: Study) -> dict[str, Any]:
    settings = dict(given)
    if "start" in algorithm.settings:
        settings.setdefault("start", study.start)
    if "step" in given and given.get("m_step") != "gradient":
        raise InputError(f'algorithm {algorithm.name!r}: step needs m_step = "gradient"')
    if "epsilon" in algorithm.settings:
        # A run that stops at K < epsilon must have met every tolerance.
        lowered = min(EPSILON, *study.all_tolerances)
        epsilon = settings.setdefault("epsilon", min(lowered, given.get("epsilon_prime", lowered)))
        if "epsilon_prime" in algorithm.settings:
            settings.setdefault("epsilon_prime", max(epsilon, lowered))
        if settings.get("epsilon_prime", epsilon) < epsilon:
            raise InputError(
                f"algorithm {algorithm.name!r}: epsilon_prime ({settings['epsilon_prime']:g}) "
                f"must be at least epsilon ({epsilon:g})"
            )
    return settings
