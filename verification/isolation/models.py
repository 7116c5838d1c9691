"""A loaded model as the checks and the studies take it."""

from dataclasses import replace
from typing import Any

from hrem_core.model.door import Data, Model, describe


def read_model(loaded: Any, data: Data | None = None) -> Model:
    """As `describe`, and `cases` may also name a ready strategy. `data` stand for `dataset()`."""
    model = describe(loaded)
    if data is not None and model.has_own_data:
        model = replace(model, functions=model.functions | {"dataset": lambda: data})
    if not isinstance(model.cases, str | dict):
        return model
    from verification.strategies.families import strategy_named

    return replace(model, cases=strategy_named(model.cases))
