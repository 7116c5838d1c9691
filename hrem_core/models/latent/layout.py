"""The arrays that the compiled emissions work on.

Rows come in blocks of 8, one in each lane. Column 0 holds ones, so that a component's mass and its
first moments come out of the same sums as its second moments. Categories become columns of zeros
and ones, which makes their log-density linear in the row, as that of counts is.
"""

import numpy as np

from hrem_core._jit.lanes import WIDTH, lane_array
from hrem_core._jit.state import state
from hrem_core.contract import Array
from hrem_core.models.latent.emissions import CATEGORICAL, Emission, Gaussian

TILE = 3  # columns that are worked on together
GROUP = 4  # blocks that are worked on together
CHUNK = 16  # blocks that stay in the cache while every component visits them


@state
class Emissions:
    """Data and scratch space for k components. D is 1 + the columns, rounded up to a TILE."""

    kind: int
    is_gaussian: int  # 0 or 1, since a link holds no bool
    has_matrices: int
    k: int
    d: int  # features, or items
    levels: int  # categories of an item, at most
    rows: int
    constant: float  # the part of the objective that no parameter changes
    x: Array  # (blocks rounded up to a GROUP, D, 8)
    weight: Array  # (blocks, 8); 0 in the lanes beyond the last row
    places: np.ndarray  # for each column of categories, its index among items * levels
    centre: Array  # (k, D): the means, which the sums are taken around
    factor: Array  # (k, D or 1, D): inverse Cholesky factors, precisions, or coefficients
    offset: Array  # (k,): the constant of each log-density
    apart: Array  # (CHUNK, D, 8): rows minus one centre
    sums: Array  # (k, D or 2, D, 8): weighted moments
    swept: Array  # the parameters that `sums` belong to


def lay_out(emission: Emission, x: np.ndarray, weight: Array, k: int, size: int) -> Emissions:
    """`x` holds numbers, or the categories' indices with -1 for a missing answer."""
    kind, levels, is_matrix = emission.kind, emission.levels, emission.has_matrices
    (rows, d), places = x.shape, np.zeros(0, np.int64)
    if kind == CATEGORICAL:
        codes = np.where(x >= 0, x + levels * np.arange(d), -1).astype(np.int64)
        places = np.unique(codes[codes >= 0])
    columns = len(places) if kind == CATEGORICAL else d
    blocks, width = -(-rows // WIDTH), -(-(columns + 1) // TILE) * TILE
    padded = -(-blocks // GROUP) * GROUP
    table = lane_array(padded, width)
    table[:, 0] = 1.0
    for j in range(columns):
        column = codes[:, places[j] // levels] == places[j] if len(places) else x[:, j]
        table[:, j + 1] = np.r_[column, np.full(padded * WIDTH - rows, column[0])].reshape(
            -1, WIDTH
        )
    weights = lane_array(blocks)
    weights.reshape(-1)[:rows] = weight
    return Emissions(
        kind,
        int(isinstance(emission, Gaussian)),
        int(is_matrix),
        k,
        d,
        levels,
        rows,
        constant=emission.constant(x, weight),
        x=table,
        weight=weights,
        places=places,
        centre=np.zeros((k, width)),
        factor=np.zeros((k, width if is_matrix else 1, width)),
        offset=np.zeros(k),
        apart=lane_array(CHUNK, width),
        sums=lane_array(k, width if is_matrix else 2, width),
        swept=np.full(size, np.nan),
    )
