"""The classification of a model's rows. This runs in a worker process."""

from typing import Any

import numpy as np

from hrem_core.model.door import is_built_in
from hrem_core.model.packed import PackedModel
from hrem_core.models.latent.models import LatentModel
from simulations.storage.classification import Classification


def classify(given: Any, model: PackedModel, params: dict[str, Any]) -> Classification | None:
    """`given` is the model as the study names it, and `model` its packed form."""
    if isinstance(given, LatentModel) and is_built_in(given):  # `model` may have merged the rows
        return Classification.of(np.asarray(given.posterior(params)), given.rows, given.row_weights)
    shares = model.shares(params)
    return None if shares is None else Classification.of(shares, np.arange(len(shares)) + 1)
