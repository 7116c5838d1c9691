"""The best fit of each problem, with what its siblings of other sizes say about it."""

import math
from collections import defaultdict
from typing import Any

from simulations.storage.examined import DETAILS, FitDetails
from simulations.storage.manifest import ProblemFacts
from simulations.storage.store import Store, Unreadable


def read_details(problems: dict[str, ProblemFacts], store: Store) -> dict[str, FitDetails]:
    stored = store.attachments()
    try:
        return {n: FitDetails.model_validate_json(stored.get(DETAILS + n, "{}")) for n in problems}
    except ValueError as error:
        raise Unreadable(store.path, error) from None


def best_fits(
    problems: dict[str, ProblemFacts], details: dict[str, FitDetails], tolerance: float
) -> dict[str, dict[str, Any]]:
    """The entries of `fits.json`. A problem that Lindsay's bound certifies is marked so."""
    fits = {
        name: _entry(facts, details[name]) for name, facts in problems.items() if details[name].best
    }
    families = defaultdict(list)
    for name in sorted(fits, key=lambda name: problems[name].components or 0):
        families[problems[name].family or (name,)].append(name)
    for names in families.values():
        # Each bound holds for every number of components, so the tightest serves them all.
        gains = {name: details[name].possible_gain for name in names}
        bounds = [fits[name]["value"] - gain for name, gain in gains.items() if gain is not None]
        lowest = math.inf
        for name in names:
            fit, facts = fits[name], problems[name]
            # More components can copy fewer, so a worse optimum is not the best fit.
            if fit["value"] > lowest + tolerance and details[name].ends is not None:
                del fits[name]
                continue
            lowest = min(lowest, fit["value"])
            if bounds:
                fit["possible_gain"] = gain = max(fit["value"] - max(bounds), 0.0)
                if gain <= tolerance and facts.kind == "best found":
                    facts.kind, facts.bracket = "certified", gain
    return fits


def _entry(facts: ProblemFacts, details: FitDetails) -> dict[str, Any]:
    assert details.best
    entry = details.best.model_dump(exclude_unset=True)
    if facts.inputs:
        entry["columns"] = list(facts.inputs)
    if facts.target is not None:
        entry["standardized"] = facts.standardized
    if facts.observations:
        entry["bic"] = 2 * entry["value"] + facts.dimension * math.log(facts.observations)
    if details.categories:
        entry["categories"] = details.categories
    return entry
