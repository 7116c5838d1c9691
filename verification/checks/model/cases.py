"""A model's cases: drawn from its `cases`, or made from its `start`, `dataset` and `simulate`.

A case is `{"params": ..., "data": ...}`. Data of None stand for `dataset()`; with "simulated", for
the data that `simulate` makes from those. "varied" marks a start that we moved.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any, TypeAlias

import numpy as np
from hypothesis.strategies import SearchStrategy

from hrem_core.errors import InputError
from hrem_core.model.door import Data, Model
from hrem_core.model.sampling import sample, split_case, strategy_of
from hrem_core.model.space import Params, broken_constraint
from verification.engine import exact_json
from verification.strategies import rules
from verification.strategies.families import ReadyCase

ModelCase: TypeAlias = dict[str, Any]


class Cases:
    def __init__(self, model: Model, uses_ready_rules: bool) -> None:
        self.model, self.are_ready = model, False
        self.strategy: SearchStrategy[ModelCase] | None = None
        self.samples: list[tuple[Params, Data]] = []  # a few, the same on every run
        self.own_data = model.dataset() if model.has_own_data else None
        if self.own_data is not None:
            self.samples = [(self.own_start(seed), self.own_data) for seed in range(5)]
        if model.cases is not None:
            strategy = strategy_of(model)
            drawn = sample(strategy)
            self.strategy = strategy.map(self._as_case)
            self.samples += [(case["params"], case["data"]) for case in map(self._as_case, drawn)]
            is_ready = all(isinstance(pair, ReadyCase) for pair in drawn)
            self.are_ready = uses_ready_rules or (is_ready and self.own_data is None)
        if uses_ready_rules:
            self._require_ready_names()

    def own_start(self, seed: int) -> Params:
        assert self.own_data is not None
        params = self.model.start(np.random.default_rng(seed), deepcopy(self.own_data))
        if complaint := broken_constraint(params, self.model.constraints or {}, 1e-5):
            raise InputError(f"start breaks a constraint: {complaint}")
        return params

    def read(self, case: ModelCase) -> tuple[Params, Data]:
        """The parameters and data of a case, which may come from a file."""
        data = self.own_data if case["data"] is None else case["data"]
        if data is None:
            raise ValueError("it is on the data of dataset(), which this model does not define")
        params, data = split_case(self.model, (case["params"], data))
        return params, data

    def outlines(self) -> set[str]:
        return {outline(*pair) for pair in self.samples}

    def _as_case(self, pair: Any) -> ModelCase:
        params, data = split_case(self.model, pair)
        for key, value in data.items():
            try:
                exact_json.encode({key: value})
            except TypeError as error:
                raise InputError(f"data[{key!r}] of a case cannot be used: {error}") from None
        return {"params": params, "data": data}

    def _require_ready_names(self) -> None:
        try:
            for params, data in self.samples:
                rules.degenerate(params, data)
        except (LookupError, ValueError) as error:
            raise InputError(
                "feasible and degenerate from verification.strategies need the names and shapes "
                f"of the ready strategies, and these cases differ: {error!r}"
            ) from None


def outline(params: Params, data: Mapping[str, Any]) -> str:
    """The names in a case, and the parameters' numbers of axes."""
    names = sorted(f"{key} ({value.ndim}-D)" for key, value in params.items())
    return f"{', '.join(names)} on {', '.join(sorted(data))}"
