"""The one form that every model has behind the door."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hrem_core.errors import InputError, describe_error, unknown_name
from hrem_core.model.constraints import Constraint
from hrem_core.model.data import Data, Vault
from hrem_core.model.space import Params, as_numbers


@dataclass(frozen=True)
class Model:
    """An EM algorithm on named parameters. It always has `step`, `objective` and `start`."""

    functions: dict[str, Callable[..., Any]]
    constraints: dict[str, Constraint]
    data: Data = field(default_factory=dict)
    found: tuple[str, ...] = ()  # the names that its author defined
    guesses: tuple[str, ...] = ()  # what the door had to guess, as sentences
    start_is_guess: bool = False  # if so, its starts serve a study and accuse no step
    starts: tuple[str, ...] = ()  # the kinds of start that it has beside its default
    cases: Any = None  # a Hypothesis strategy of (params, data)
    samples: tuple[tuple[Params, Data], ...] = ()  # some of those, the same every time
    is_ready_family: bool = False  # whether its cases are those of a ready strategy
    fixed: dict[str, Any] = field(default_factory=dict)  # True, or a mask
    collapse_errors: tuple[type[BaseException], ...] = ()
    nonnegative: bool = False  # whether a run may stop once the objective is below epsilon
    likelihood: bool = False  # whether the objective is minus the summed log-likelihood
    stochastic: bool = False  # whether the step takes a generator
    slack: float = 0.0  # how far a step may go uphill
    calls: Counter[str] = field(default_factory=Counter)  # of each function, so far

    def start(self, rng: np.random.Generator, vault: Vault) -> Params:
        """One of the model's starts on the data in the vault."""
        start = prepared("start", self.functions["start"], rng, vault.copy())
        return self.checked(start, "start returned")

    def checked(self, params: Any, source: str) -> Params:
        """Starting parameters as arrays, if their names fit the declarations."""
        if not isinstance(params, Mapping) or not params:
            raise InputError(f"{source} {params!r:.60}, not a dict of the arrays that step updates")
        for where, names in (("constraints", self.constraints), ("fixed", self.fixed)):
            for name in (name for name in names if name not in params):
                raise unknown_name(f"parameter in `{where}`:", name[:100], params)
        for name in (name for name in params if self.constraints and name not in self.constraints):
            raise InputError(f'`constraints` lacks {name!r}; if it has none, declare it "real"')
        return {name: _arrays(value, f"{source}, as {name!r},") for name, value in params.items()}


def prepared(name: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function that only sets a model up. If it fails there is nothing to judge."""
    try:
        return function(*arguments)
    except InputError as error:
        raise InputError(f"in {name}: {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"{name} raised {describe_error(error)}") from error


def _arrays(value: Any, source: str) -> Any:
    """A copy as one array, or as a list of them if their shapes differ."""
    if (array := as_numbers(value)) is not None:
        return array.copy()[()]
    arrays = list(map(as_numbers, value)) if isinstance(value, list | tuple) else [None]
    if any(array is None for array in arrays):
        raise InputError(f"{source} {value!r:.60}, which is not an array of numbers")
    return [np.array(array)[()] for array in arrays]
