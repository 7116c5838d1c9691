"""The ways in which a model's parameters might be those of a ready family, whatever their names."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations, product
from typing import Any

import numpy as np

from hrem_core.model.caller import Caller
from hrem_core.model.data import Data
from hrem_core.model.space import Params
from verification.oracles.families import textbook_objective

_EMISSIONS = (("means", "covariances"), ("means", "variances"), ("rates",), ("probabilities",))
_MIXINGS = (("weights",), ("start", "transitions"))
_SPREADS = ("variances", "covariances")

Change = Callable[[Any], Any]
# To the family's form and back: as it is, a standard deviation, a precision, a precision matrix.
_FORMS: tuple[tuple[Change, Change], ...] = (
    (np.asarray, np.asarray),
    (np.square, np.sqrt),
    (np.reciprocal, np.reciprocal),
    (np.linalg.inv, np.linalg.inv),
)


@dataclass(frozen=True)
class Reading:
    names: dict[str, str]  # the model's parameter for each of the family's
    data: Data
    form: tuple[Change, Change] = _FORMS[0]

    def as_family(self, params: Params) -> Params:
        family = {role: params[name] for role, name in self.names.items()}
        leading = ("transitions" in family) + ("weights" in family)
        for role, value in family.items():
            if role in _SPREADS:
                family[role] = self.form[0](value)
            elif role in ("means", "rates", "probabilities") and value.ndim == leading:
                family[role] = value[..., None]  # a model of one feature may leave that axis out
        return family

    def as_theirs(self, family: Params, like: Params) -> Params:
        return {
            name: np.reshape(
                self.form[1](family[role]) if role in _SPREADS else family[role], like[name].shape
            )
            for role, name in self.names.items()
        }

    def objective(self, params: Params) -> float:
        """The textbook's; NaN if the shapes or the values do not fit this reading."""
        with suppress(ValueError, TypeError, IndexError, AttributeError):
            return textbook_objective(self.as_family(params), self.data)
        return math.nan


def readings(model: Caller) -> Iterator[Reading]:
    keys, constraints = model.space.keys, model.model.constraints
    if model.model.is_ready_family:
        yield Reading({key: key for key in keys}, model.data)
        return
    if any(c.is_pair for c in constraints.values()) or not (data := _family_data(model.data)):
        return
    for mixing, emission in product(_MIXINGS, _EMISSIONS):
        is_chain, roles = "transitions" in mixing, (*mixing, *emission)
        own = {"lengths": np.array([len(data["x"])])} | data if is_chain else data
        for names in permutations(keys) if len(keys) == len(roles) else ():
            if all(constraints[name].kind == "simplex" for name in names[: len(mixing)]):
                for form in _FORMS if len(emission) > 1 else _FORMS[:1]:
                    yield Reading(dict(zip(roles, names, strict=True)), own, form)


def _family_data(data: Data) -> Data | None:
    """One array of any name, or those of the ready strategies."""
    data = {key: value for key, value in data.items() if not isinstance(value, str)}
    data = {"x": next(iter(data.values()))} if len(data) == 1 else dict(data)
    with suppress(ValueError, TypeError, KeyError):
        x = np.asarray(data["x"], float)
        if "lengths" in data:
            data["lengths"] = np.ravel(data["lengths"]).astype(int)
        if data.keys() <= {"x", "lengths", "sample_weight"}:
            return data | {"x": x.reshape(len(x), -1)}
    return None
