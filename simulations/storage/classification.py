"""Each row's probability of each component under a best fit. It is stored with the study."""

import math
import zlib
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel, ConfigDict

from hrem_core.contract import Array
from hrem_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

DECIMALS = 12  # a probability of 1e-261 says no more than 0, and takes more room


class Classification(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    components: int
    entropy: float | None  # None with one component
    packed: bytes  # for each row, its number and its probabilities

    @classmethod
    def of(cls, posterior: Array, rows: np.ndarray, weights: Array | None = None) -> Self:
        """`rows` are the numbers of the posterior's rows in the user's table."""
        table = np.column_stack([rows, posterior.round(DECIMALS)])[np.argsort(rows)]
        k, packed = posterior.shape[1], zlib.compress(table.astype("<f8").tobytes(), 1)
        entropy = relative_entropy(posterior, weights) if k > 1 else None
        return cls(components=k, entropy=entropy, packed=packed)

    def table(self) -> "pd.DataFrame":
        import pandas as pd

        try:
            numbers = np.frombuffer(zlib.decompress(self.packed), "<f8")
            rows, *shares = numbers.reshape(-1, 1 + self.components).T
        except (zlib.error, ValueError):
            raise InputError("the stored posteriors are damaged; run in a new --out") from None
        columns = {f"probability_{c}": share for c, share in enumerate(shares, start=1)}
        likeliest = np.argmax(shares, axis=0) + 1
        return pd.DataFrame({"row": rows.astype(int), "component": likeliest, **columns})


def relative_entropy(posterior: Array, weights: Array | None = None) -> float:
    """1 - the rows' mean entropy / log k: 1 if every row is certain, 0 if all are evenly split."""
    mean = np.average(-(posterior * np.log(posterior + 1e-300)).sum(axis=1), weights=weights)
    return float(np.clip(1 - mean / math.log(posterior.shape[1]), 0, 1))
