"""The box that the random search covers. em's own steps may leave it."""

from collections.abc import Sequence

import numpy as np

from hrem_core._jit.links import Link
from hrem_core._jit.state import compiled, state
from hrem_core._jit.vectors import clip
from hrem_core.contract import Array
from hrem_core.model.space import Space
from hrem_core.running.coordinates import FROM_FREE, TO_FREE, converter

LARGEST_LOG_ODDS = 30.0


@state
class Region:
    """A vector model's own box; or a box in the free coordinates of named parameters."""

    lower: Array
    upper: Array
    is_own_box: bool
    converter: Link

    @compiled
    def locate(self, w: Array, z: Array) -> None:
        """Set z to the point of the region that is nearest to the parameters w."""
        if self.is_own_box:
            z[:] = w
        else:
            self.converter.call(TO_FREE, w, z)
            clip(z, self.lower, self.upper)

    @compiled
    def place(self, z: Array, w: Array) -> None:
        """Set w to the parameters at z. Fixed parameters keep the values that they have in w."""
        if self.is_own_box:
            w[:] = z
        else:
            self.converter.call(FROM_FREE, z, w)


def own_box(lower: Array, upper: Array) -> Region:
    return Region(lower, upper, True, Link())


def region_around(space: Space, points: Sequence[Array]) -> Region:
    """Twice the span of these points in each free coordinate, without the outer tenths."""
    link, free = converter(space), np.zeros((len(points), space.size))
    for w, z in zip(points, free, strict=True):
        link.call(TO_FREE, w, z)
    margins = least_margins(space, free)
    # An entry that is exactly on its bound at some of the points is searched near the others.
    is_unit = np.isfinite(space.lower) & np.isfinite(space.upper) & (margins > 0)
    free[on_bound(space, free) & (margins > 0)] = np.nan
    free[:, is_unit] = free[:, is_unit].clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    low, high = np.nanquantile(free, [0.1, 0.9], axis=0)
    margins = np.maximum(margins, (high - low) / 2) * (margins > 0)
    return Region(low - margins, high + margins, False, link.ready())


def on_bound(space: Space, free: Array) -> np.ndarray:
    is_bounded = np.isfinite(space.lower) | np.isfinite(space.upper)
    return (is_bounded & (np.abs(free) > 680)) | (space.lower == space.upper)


def least_margins(space: Space, free: Array) -> Array:
    """A fair-sized move in each free coordinate, given some points, one a row.

    It is 0 for an entry that is fixed, or that is on its bound at all the points.
    """
    margins = np.zeros(space.size)
    for name, constraint in space.constraints.items():
        where = space.slices[name]
        if name in space.fixed or constraint.kind == "unknown" or where.start == where.stop:
            continue
        values = free[:, where].reshape(-1, *space.shapes[name])
        if constraint.kind == "covariance":
            margins[where] = _cholesky_margins(values).ravel()
        else:
            is_real = np.isinf(space.lower[where]) & np.isinf(space.upper[where])
            margins[where] = np.where(is_real, _real_margins(values).ravel(), 1.0)
    return margins * ~on_bound(space, free).all(axis=0)


def _real_margins(values: Array) -> Array:
    """Half the spread over the points and the first axis, which usually counts components."""
    spread = np.ptp(values, axis=(0, 1)[: values.ndim], keepdims=True)[0]
    size = np.abs(values).max(axis=0)
    return np.where(spread > 1e-12 * size, spread, np.where(size > 0, size, 2.0)) / 2


def _cholesky_margins(factors: Array) -> Array:
    """1 for the logarithms on the diagonal, half a row's diagonal below it, and 0 above it."""
    identity = np.eye(factors.shape[-1])
    diagonal = np.exp(np.median((factors * identity).sum(axis=-1, keepdims=True), axis=0))
    return identity + np.tri(len(identity), k=-1) * diagonal / 2
