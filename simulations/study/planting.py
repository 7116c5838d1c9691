"""The settings of a planted problem, and a user's model on the data that its `plant` draws."""

import itertools
import math
from dataclasses import replace
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.caller import Caller
from hrem_core.model.door import pack_model, planted
from hrem_core.model.packed import PackedModel
from simulations.storage.manifest import Settings, spelt
from simulations.study import inspection
from simulations.study.schema import ProblemEntry
from simulations.study.user_code import UserCode, objective_at, packed_model, seed_globals

MOST_COMBINATIONS = 1000


def crossed(entry: ProblemEntry) -> list[Settings]:
    """Each combination of the entry's lists."""
    sweeps: dict[str, list[Any]] = dict(entry.planted or {})
    if entry.components:
        if "components" in sweeps:
            raise InputError("a built-in model's components go in --components, not in --planted")
        sweeps = {"components": [*entry.components]} | sweeps
    if (count := math.prod(map(len, sweeps.values()))) > MOST_COMBINATIONS:
        raise InputError(f"it has {count:,} combinations; the limit is {MOST_COMBINATIONS:,}")
    rows = itertools.product(*map(dict.fromkeys, sweeps.values()))
    return [dict(zip(sweeps, row, strict=True)) for row in rows]


def plant_own(
    base: PackedModel, settings: Settings, rng: np.random.Generator
) -> tuple[PackedModel, Array]:
    """The model on fresh data, and the truth."""
    assert isinstance(base, Caller)
    seed_globals(int(rng.integers(2**32)))
    truth, data = planted(base.functions["plant"], rng, settings)
    model = pack_model(replace(base.model, data=data))
    truth = base.model.checked(truth, "plant returned")
    try:
        w = model.space.pack(truth)
    except InputError as error:
        raise InputError(f"plant returned {error}, as start has") from None
    if complaint := model.complaint(w):
        raise InputError(f"plant's parameters break a constraint: {complaint}")
    if not math.isfinite(objective_at(model, w)):
        raise InputError(f"the objective is not finite at plant's parameters{model.last_error()}")
    return model, w


def traits_of(code: UserCode, crossed: list[Settings], timeout: float) -> list[inspection.Traits]:
    """Try each combination in a child process, so that a bad one is refused before any run."""
    return inspection.inspect(_try_each, code.source, timeout, crossed)


def _try_each(code: UserCode, crossed: list[Settings]) -> list[inspection.Traits]:
    found, traits = code.load(), []
    if "plant" not in (base := packed_model(found, code.source.dataset())).functions:
        raise InputError("to be planted, it needs a function plant that returns (params, data)")
    for settings in crossed:
        try:
            twice = [plant_own(base, settings, np.random.default_rng(0)) for _ in range(2)]
        except InputError as error:
            raise InputError(f"with {spelt(settings) or 'no settings'}, {error}") from None
        if not math.isclose(*(objective_at(*made) for made in twice)):
            raise InputError("plant gave two data sets from one seed; draw only from its rng")
        traits.append(inspection.traits_of(found, twice[0][0], code.source))
    return traits
