"""The algorithms of a study: sweeps spelt out, settings checked, and a label for each."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hrem_core.contract import EPSILON
from hrem_core.errors import InputError, unknown_name
from simulations.algorithms.registry import OWN, Algorithm, find_algorithm, users_algorithm
from simulations.algorithms.signatures import require_settings
from simulations.storage.manifest import AlgorithmFacts
from simulations.study.inspection import inspect, locate, look_at_function
from simulations.study.messages import explained
from simulations.study.schema import AlgorithmEntry, Study
from simulations.study.user_code import UserCode
from verification.isolation.source import Source


@dataclass(frozen=True)
class PlannedAlgorithm:
    facts: AlgorithmFacts
    algorithm: Algorithm
    # Those that the study gave, and those that follow from it.
    settings: dict[str, Any]
    candidate: UserCode | None
    files: dict[str, str]
    source: Source | None  # of the candidate, as the study names it

    @property
    def libraries(self) -> tuple[str, ...]:
        return self.algorithm.extra[1:] if self.algorithm.extra else ()


def plan_algorithms(study: Study, portable: bool) -> list[PlannedAlgorithm]:
    """One for each combination of settings, in the study's order."""
    variants = [one for entry in study.algorithm or () for one in _variants(entry, study, portable)]
    siblings = defaultdict(list)
    for variant in variants:
        siblings[variant.facts.label].append(variant.facts.settings)
    varied = {name: _varied(settings) for name, settings in siblings.items()}
    planned: dict[str, PlannedAlgorithm] = {}
    for variant in variants:
        facts, keys = variant.facts, varied[variant.facts.label]
        if shown := [f"{k}={v}".removesuffix(".0") for k, v in facts.settings.items() if k in keys]:
            facts.label += f"({', '.join(shown)})"
        if planned.setdefault(facts.label, variant) is not variant:
            raise InputError(f"the algorithm {facts.label!r} is given twice with the same settings")
    if study.baseline not in (None, *planned):
        raise unknown_name("baseline", str(study.baseline), planned)
    return list(planned.values())


def _variants(entry: AlgorithmEntry, study: Study, portable: bool) -> Iterator[PlannedAlgorithm]:
    """One for each combination of an entry's settings, all with the same label so far."""
    sweeps, candidate, files, source = entry.sweeps, None, {}, None
    if entry.is_users_code:
        source = locate(entry.function or entry.name, entry.folder)
        seen = inspect(look_at_function, source, study.timeout, portable, [*sweeps])
        algorithm = users_algorithm(entry.name, seen.form)
        candidate, files = seen.code, seen.files(entry.folder)
    else:
        algorithm = find_algorithm(entry.name)
    if algorithm.form != OWN:
        require_settings(entry.name, sweeps, algorithm.settings)
        with explained({"": AlgorithmEntry}):  # a candidate's settings are ours, with our limits
            sweeps = AlgorithmEntry.model_validate({"name": "candidate", **sweeps}).sweeps
    for row in itertools.product(*sweeps.values()):
        given = dict(zip(sweeps, row, strict=True))
        facts = AlgorithmFacts(
            label=entry.label or entry.name, name=entry.name, settings=given, form=algorithm.form
        )
        settings = _completed(algorithm, given, study)
        yield PlannedAlgorithm(facts, algorithm, settings, candidate, files, source)


def _varied(variants: list[dict[str, Any]]) -> set[str]:
    keys = {key for given in variants for key in given}
    return {key for key in keys if len({given.get(key) for given in variants}) > 1}


def _completed(algorithm: Algorithm, given: dict[str, Any], study: Study) -> dict[str, Any]:
    settings = dict(given)
    if algorithm.form == OWN:
        return settings
    if not algorithm.form and algorithm.name in ("em-restarts", "short-runs", "scikit-learn"):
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
