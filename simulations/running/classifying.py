"""The classification of a model's rows. This runs in a worker process."""

from contextlib import suppress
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
    with suppress(Exception, SystemExit):  # there may be no posterior, or one of another kind
        posterior = np.asarray(model.call("posterior", params), float)
        if posterior.ndim == 2 and (posterior >= 0).all() and np.allclose(posterior.sum(axis=1), 1):
            return Classification.of(posterior, np.arange(len(posterior)) + 1)
    return None
