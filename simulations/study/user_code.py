"""A user's model or algorithm as a study found it, and loading the same again in a worker."""

import math
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.data import Data
from hrem_core.model.door import is_built_in, pack_model
from hrem_core.model.packed import PackedModel
from simulations.storage.provenance import file_digest
from verification.isolation.models import read_model
from verification.isolation.source import Source

LOADING_TIMEOUT = 60.0
AGREEMENT = 1e-6  # single precision on another processor differs by less, and other data by more


@dataclass(frozen=True, eq=False)
class UserCode:
    source: Source
    # The digest of each of its source files, and one of those and of how it behaves.
    files: dict[str, str] = field(default_factory=dict)
    digest: str = ""
    probe: tuple[Array, float] | None = None  # a model's objective at one start

    def load(self) -> Any:
        """The object. This runs users' code, so it is for worker processes only."""
        if self.digest not in _loaded:
            watched = {} if self.source.packed else self.files
            for name, digest in watched.items():
                if not Path(name).is_file() or file_digest(name) != digest:
                    raise InputError(
                        f"{name} changed while the study ran; its runs would not belong together"
                    )
            _loaded[self.digest] = self.source.load()
        return _loaded[self.digest]

    def model(self) -> PackedModel:
        """The model on the study's data, if it is the one that was inspected."""
        model = packed_model(self.load(), self.source.dataset())
        assert self.probe
        w, expected = self.probe
        found = objective_at(model, w) if model.space.size == w.size else math.nan
        if not np.isclose(found, expected, AGREEMENT, 0, equal_nan=True):
            raise InputError(
                f"{self.source.reference} is not the same model in every process: at one start its "
                f"objective was {expected:.10g}, and in a worker it is {found:.10g}. Seed any "
                "random numbers that it draws when loaded, and let dataset() return all its data"
            )
        return model


_loaded: dict[str, Any] = {}


def packed_model(loaded: Any, data: Data | None = None) -> PackedModel:
    return pack_model(loaded if is_built_in(loaded) else read_model(loaded, data))


def seed_globals(seed: int) -> None:
    """Users' code that draws from the global generators must repeat too."""
    np.random.seed(seed)
    random.seed(seed)


def objective_at(model: PackedModel, w: Array) -> float:
    seed_globals(0)
    with np.errstate(all="ignore"):
        return model.kernels.objective(w)
