"""A subject's cases: drawn from its own strategy, and refused when they have the wrong shape."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import hypothesis
import numpy as np
from hypothesis.strategies import SearchStrategy

from hrem_core.errors import InputError
from verification import exact_json
from verification.strategies.emissions import Arrays

SubjectCase: TypeAlias = dict[str, Arrays]  # "params" and "data"


def strategy_of(cases: Callable[[], Any] | SearchStrategy[Any]) -> SearchStrategy[Any]:
    """The strategy that `cases` is, or returns."""
    try:
        strategy = cases if isinstance(cases, SearchStrategy) else cases()
    except InputError as error:
        raise InputError(f"in cases(): {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"cases() raised {type(error).__name__}: {error}") from error
    if not isinstance(strategy, SearchStrategy):
        raise InputError(f"cases() returned {_kind(strategy)}, not a Hypothesis strategy")
    return strategy


def sample(strategy: SearchStrategy[Any]) -> list[Any]:
    """A few of its values, the same on every run."""
    drawn: list[Any] = []

    @hypothesis.seed(0)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=20,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(strategy)
    def collect(value: Any) -> None:
        drawn.append(value)

    try:
        collect()
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot draw from cases(): {type(error).__name__}: {error}") from error
    return drawn


def as_case(pair: Any) -> SubjectCase:
    """A drawn (params, data) in the form that is judged and stored."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"cases() must give pairs (params, data), and gave {_kind(pair)}")
    for name, part in zip(("params", "data"), pair, strict=True):
        if not isinstance(part, Mapping):
            raise InputError(f"{name} must be a dict of arrays, and the case has {_kind(part)}")
        for key, value in part.items():
            try:
                exact_json.encode({key: value})
                if name == "params" and np.array(value).dtype.kind not in "biuf":
                    raise TypeError(f"{value!r:.60} is not an array of numbers")
            except (TypeError, ValueError) as error:
                raise InputError(f"{name}[{key!r}] of a case cannot be used: {error}") from None
    params, data = pair
    if not params:
        raise InputError("params is empty: it must hold the arrays that step estimates")
    return {"params": {key: np.array(value)[()] for key, value in params.items()}, "data": {**data}}


def outline(case: SubjectCase) -> str:
    """The names in a case, and the parameters' numbers of axes."""
    params = sorted(f"{key} ({value.ndim}-D)" for key, value in case["params"].items())
    return f"{', '.join(params)} on {', '.join(sorted(case['data']))}"


def _kind(value: Any) -> str:
    length = f" of {len(value)} items" if isinstance(value, tuple | list) else ""
    return f"a value of type {type(value).__name__}{length}"
