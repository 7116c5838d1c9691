"""What the door must guess about a model that declares too little. Each guess is told."""

from dataclasses import replace

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.caller import Caller
from hrem_core.model.chart import varied
from hrem_core.model.constraints import NAMED, Constraint
from hrem_core.model.data import Data, Vault, count_numbers, float_arrays
from hrem_core.model.form import Model
from hrem_core.model.space import Params


def with_guessed_constraints(model: Model) -> Model:
    """Each parameter gets the narrowest usual constraint that its starts and first steps keep."""
    samples = list(model.samples)
    if "start" in model.functions:
        vault = Vault(model.data)
        samples += [(model.start(np.random.default_rng(s), vault), model.data) for s in range(5)]
    seen: dict[str, list[Array]] = {}
    for params, data in samples:
        caller = Caller(
            replace(model, constraints=dict.fromkeys(params, NAMED["real"])), params, data
        )
        with np.errstate(all="ignore"):
            points = caller.walk(caller.example)
        for part in caller.space.parts:
            seen.setdefault(part.key, []).extend(part.of(w) for w in points)
    guessed = {key: replace(_guess(values), is_guess=True) for key, values in seen.items()}
    words = ", ".join(
        f"{key!r} keeps a sum, and is not moved" if c.kind == "unknown" else f"{key!r} is {c}"
        for key, c in guessed.items()
    )
    told = f"There are no `constraints`, so we guessed from the first steps: {words}."
    return replace(model, constraints=guessed, guesses=(*model.guesses, told))


def with_guessed_start(model: Model) -> Model:
    """The data of the largest drawn case that is near the origin, and starts around its own."""

    def rank(case: tuple[Params, Data]) -> tuple[bool, int, int]:
        is_near = all(np.abs(a).max() <= 100 * np.ptp(a) for a in float_arrays(case[1]))
        return is_near, count_numbers(case[0]), count_numbers(case[1])

    params, data = max(model.samples, key=rank)
    caller = Caller(model, params, data)
    with np.errstate(all="ignore"):
        after = caller.walk(caller.example)[-1]

    def start(rng: np.random.Generator, _: Data) -> Params:
        with np.errstate(all="ignore"):
            return caller.named(varied(caller, caller.example, after, rng, 1.0))

    told = (
        f"There are no `start` and `dataset`, so a study runs on the largest of "
        f"{len(model.samples)} cases, from starts around its own."
    )
    functions, guesses = model.functions | {"start": start}, (*model.guesses, told)
    return replace(model, functions=functions, data=data, guesses=guesses, start_is_guess=True)


def _guess(values: list[Array]) -> Constraint:
    def holds(name: str) -> bool:
        return not any(NAMED[name].complaint(value, 1e-6) for value in values)

    values = [value for value in values if value.size]
    # An identity matrix has rows that sum to 1 by chance, so covariances are tried first.
    if any(value.ndim > 1 and value.shape[-1] > 1 for value in values) and holds("covariance"):
        return NAMED["covariance"]
    if values and all(value.ndim for value in values) and holds("simplex"):
        return NAMED["simplex"]
    if not any(value.any() for value in values):
        return NAMED["real"]
    with np.errstate(over="ignore"):
        if all(_sums_to_one(value) or _sums_to_one(np.exp(value)) for value in values):
            return Constraint("real", "unknown")
    return NAMED[next(filter(holds, ("positive", "nonnegative")), "real")]


def _sums_to_one(value: Array) -> bool:
    """Whether an array holds probabilities, along some axis or as a whole."""
    sums = [value.sum(axis=axis) for axis in (*range(value.ndim), None)]
    return bool(value.ndim and value.min() >= 0 and any(np.allclose(s, 1, 0, 1e-6) for s in sums))
