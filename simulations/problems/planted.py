"""True parameters for the built-in mixtures and chains, and data drawn from them."""

import math
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from hrem_core.model.packed import PackedModel
from hrem_core.models.latent.catalogue import BUILT_IN_MODELS
from hrem_core.models.latent.emissions import MOST_COMPONENTS, MOST_NUMBERS, Gaussian, Poisson
from hrem_core.models.latent.models import HiddenMarkovModel, LatentModel
from hrem_core.support.arguments import number, whole_number

DEFAULTS: dict[str, Any] = {"features": 2, "rows": 100, "separation": 4}
ITEMS = 24  # the default for answers of yes or no, two of which tell no classes apart
STAYING = 0.8  # a chain keeps its state with this chance, and otherwise draws any


def template(name: str, covariance: str, settings: dict[str, Any]) -> LatentModel:
    """The model on placeholders of the size of its data. Bad settings are refused here."""
    emission, is_chain, _ = BUILT_IN_MODELS[name]
    for key in settings.keys() - {"components", *DEFAULTS}:
        raise unknown_name("planted setting", key, DEFAULTS)
    given = DEFAULTS | ({"features": ITEMS} if emission == "categorical" else {}) | settings
    k = whole_number("components", given["components"], 1, MOST_COMPONENTS)
    d, rows = (whole_number(key, given[key], 1, MOST_NUMBERS) for key in ("features", "rows"))
    if not 0 < (separation := number("separation", given["separation"])) <= 1000:
        raise InputError(f"separation must be above 0 and at most 1,000, not {separation:g}")
    if rows <= (fewest := d if emission == "gaussian" else 1):
        raise InputError(f"rows is for each component, and must be above {fewest}, not {rows}")
    if k * rows * (d + k) > MOST_NUMBERS:
        raise InputError(f"{rows:,} rows for each of {k} components are too many; plant fewer")
    x = np.random.default_rng(0).integers(
        2 if emission == "categorical" else 10**6, size=(k * rows, d)
    )
    x[:2] = [[0], [1]]  # so that every item has both answers
    if emission == "categorical" and separation >= (most := math.pi * math.sqrt(d / 2)):
        raise InputError(f"with features={d}, separation must be below {most:.3g}; add features")
    if is_chain:
        return HiddenMarkovModel(x, k, emission, covariance=covariance)
    return LatentModel(x, k, emission, covariance, None)


def plant_built_in(
    model: LatentModel, settings: dict[str, Any], rng: np.random.Generator
) -> tuple[PackedModel, Array]:
    """The model on fresh data, and the truth. `separation` is in standard deviations."""
    emission, k, d = model.emission, model.k, model.emission.d
    separation, even = float((DEFAULTS | settings)["separation"]), np.full(k, 1 / k)
    truth = {"weights": even}
    if model.is_chain:
        truth = {"start": even, "transitions": STAYING * np.eye(k) + (1 - STAYING) / k}
    if isinstance(emission, Gaussian):
        truth["means"] = separation * _scattered(k, d, rng)
        shape = emission.parameters(k)[emission.spread_name][1]
        truth[emission.spread_name] = np.ones(shape) * (np.eye(d) if emission.has_matrices else 1)
    elif isinstance(emission, Poisson):  # twice the root of a count has a variance near 1
        truth["rates"] = (1 + separation * _scattered(k, d, rng) / 2) ** 2
    else:  # so has twice the arcsine of an answer's root. Two classes differ in half of the items
        angles = math.pi / 4 + rng.choice([-1, 1], (k, d)) * separation / math.sqrt(8 * d)
        truth["probabilities"] = np.stack([np.cos(angles), np.sin(angles)], axis=-1) ** 2
    bound = type(model.packed)(emission, k, model.simulate(truth, None, rng))
    return bound, bound.space.pack(truth)


def _scattered(k: int, d: int, rng: np.random.Generator) -> Array:
    """Random points, of which the closest two are 1 apart. Their cube grows until they fit."""
    points, side = list[list[float]](), 0.5
    while len(points) < k:
        new = (side * rng.random(d)).tolist()
        if all(math.dist(new, point) >= 1 for point in points):
            points.append(new)
        else:
            side *= 1.01
    return np.array(points) / (pdist(points).min() if k > 1 else 1)
