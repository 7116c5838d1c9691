"""A loaded model, with what a ready strategy declares on its behalf."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from hrem_core.errors import InputError
from hrem_core.model.data import Data
from hrem_core.model.door import open_model
from hrem_core.model.form import Model


def read_model(loaded: Any, data: Data | None = None) -> Model:
    """As `open_model`, and `cases` may also name a ready strategy with its options."""
    if (cases := getattr(loaded, "cases", None)) is None:
        return open_model(loaded, data)
    from hrem_core.model.cases import sample, strategy_of
    from verification.strategies import rules
    from verification.strategies.families import ReadyCase, strategy_named

    cases = strategy_named(cases) if isinstance(cases, str | dict) else strategy_of(cases)
    drawn = sample(cases)
    feasible, degenerate = (getattr(loaded, name, None) for name in ("feasible", "degenerate"))
    is_drawn_ready = all(isinstance(case, ReadyCase) for case in drawn)
    if not (
        feasible is rules.feasible
        or degenerate is rules.degenerate
        or (is_drawn_ready and not hasattr(loaded, "dataset"))
    ):
        return open_model(loaded, data, cases=cases)
    try:
        for case in drawn:
            rules.degenerate(*case)
    except (LookupError, ValueError, TypeError) as error:
        raise InputError(
            "feasible and degenerate from verification.strategies need the names and shapes "
            f"of the ready strategies, and these cases differ: {error!r}"
        ) from None
    model = open_model(
        loaded,
        data,
        cases=cases,
        constraints=getattr(loaded, "constraints", None) or rules.constraints_of(drawn[0][0]),
        feasible=None if feasible is rules.feasible else feasible,
        degenerate=_either(degenerate, rules.degenerate),
    )
    return replace(model, is_ready_family=True)


def _either(theirs: Callable[..., Any] | None, ours: Callable[..., Any]) -> Callable[..., Any]:
    if theirs is None or theirs is ours:
        return ours
    return lambda params, data: ours(params, data) or theirs(params, data)
