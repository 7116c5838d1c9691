"""Drawing from a model's `cases`, a Hypothesis strategy of (params, data)."""

from collections.abc import Mapping
from typing import Any

import hypothesis
from hypothesis.strategies import SearchStrategy

from hrem_core.errors import InputError
from hrem_core.model.data import Data
from hrem_core.model.form import Model, prepared
from hrem_core.model.space import Params


def strategy_of(cases: Any) -> SearchStrategy[Any]:
    """The strategy that `cases` is, or returns."""
    strategy = prepared("cases()", cases) if callable(cases) else cases
    if not isinstance(strategy, SearchStrategy):
        raise InputError(f"cases() returned {_kind(strategy)}, not a Hypothesis strategy")
    return strategy


def sample(strategy: SearchStrategy[Any], count: int = 20, seed: int = 0) -> list[Any]:
    """Up to `count` of a strategy's values. One seed always gives the same ones."""
    drawn: list[Any] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count,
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


def split_case(model: Model, pair: Any) -> tuple[Params, Data]:
    """The parameters and the data of a drawn case, checked."""
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise InputError(f"cases() must give pairs (params, data), and gave {_kind(pair)}")
    for name, part in zip(("params", "data"), pair, strict=True):
        if not isinstance(part, Mapping):
            raise InputError(f"{name} must be a dict of arrays, and the case has {_kind(part)}")
    return model.checked(pair[0], "cases() gave"), dict(pair[1])


def _kind(value: Any) -> str:
    length = f" of {len(value)} items" if isinstance(value, tuple | list) else ""
    return f"a value of type {type(value).__name__}{length}"
