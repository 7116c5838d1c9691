"""A model under test, and its cases.

A case is `{"params": ..., "data": ...}`. Data of None stand for `dataset()`; with "simulated", for
the data that `simulate` makes from those. "varied" marks a start that we moved.
"""

from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from hypothesis.strategies import SearchStrategy

from hrem_core.errors import InputError
from hrem_core.model.caller import Caller
from hrem_core.model.cases import split_case
from hrem_core.model.data import Data, Vault, count_numbers
from hrem_core.model.form import Model
from hrem_core.model.precision import DOUBLE, SINGLE
from hrem_core.model.space import Params, Space
from verification.engine import exact_json

ModelCase: TypeAlias = dict[str, Any]

MOST_ENTRIES = 100_000
# The calls that all checks together may make: fewer where each works through more numbers.
FEWEST_CALLS, MOST_CALLS, WORK = 3_000, 24_000, 1.5e9


class Subject:
    def __init__(self, model: Model) -> None:
        self.model, self.functions = model, model.functions
        self.has_own_starts = not model.start_is_guess
        self.strategy: SearchStrategy[ModelCase] | None = None
        self._vault = Vault(model.data)
        own = [(self.own_start(seed), model.data) for seed in range(5 * self.has_own_starts)]
        self.samples = [*own, *model.samples]  # a few cases, the same on every run
        if model.cases is not None:
            self.strategy = model.cases.map(self._as_case)
            for pair in model.samples:
                self._as_case(pair)
        if (entries := count_numbers(self.samples[0][0])) > MOST_ENTRIES:
            raise InputError(
                f"the model has {entries:,} parameters, and the limit is {MOST_ENTRIES:,}; check "
                "it on smaller data"
            )

    @property
    def calls(self) -> int:
        return self.model.calls.total()

    @property
    def knows_feasible(self) -> bool:
        """Whether a point that we choose is certain to be allowed."""
        is_guessed = any(constraint.is_guess for constraint in self.model.constraints.values())
        return "feasible" in self.functions or not is_guessed

    @cached_property
    def precision(self) -> float:
        """The machine epsilon that the code computes with, on most of a few cases."""
        votes = [Caller(self.model, *pair).precision == SINGLE for pair in self.samples[-5:]]
        return SINGLE if sum(votes) > len(votes) / 3 else DOUBLE

    @cached_property
    def allowance(self) -> float:
        """It rests on sizes alone, so that a verdict is the same on every machine."""
        work = np.mean([count_numbers(d) * min(count_numbers(p), 30) for p, d in self.samples])
        most = (
            MOST_CALLS if self.strategy is not None else MOST_CALLS / 2
        )  # one data set shows its faults soon
        return float(np.clip(WORK / (work + 1), FEWEST_CALLS, most))

    def caller(self, params: Params, data: Data) -> Caller:
        return Caller(self.model, params, data, self.precision)

    def own_start(self, seed: int) -> Params:
        params = self.model.start(np.random.default_rng(seed), self._vault)
        space = Space(params, self.model.constraints)
        if complaint := space.complaint(space.pack(params), 1e-5):
            raise InputError(f"start breaks a constraint: {complaint}")
        return params

    def read(self, case: ModelCase) -> tuple[Params, Data]:
        """The parameters and data of a case, which may come from a file."""
        if case["data"] is None and not self.has_own_starts:
            raise ValueError("it is on the data of dataset(), which this model does not define")
        data = self.model.data if case["data"] is None else case["data"]
        return split_case(self.model, (case["params"], data))

    def _as_case(self, pair: Any) -> ModelCase:
        params, data = split_case(self.model, pair)
        for key, value in data.items():
            try:
                exact_json.encode({key: value})
            except TypeError as error:
                raise InputError(f"data[{key!r}] of a case cannot be used: {error}") from None
        return {"params": params, "data": data}
