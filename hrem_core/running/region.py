"""The box that the random search covers. em's own steps may leave it."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from hrem_core._jit.links import Link
from hrem_core._jit.state import compiled, state
from hrem_core._jit.vectors import clip
from hrem_core.contract import Array
from hrem_core.model.packed import PackedModel
from hrem_core.model.space import Space
from hrem_core.running.coordinates import FROM_FREE, TO_FREE, converter

LARGEST_LOG_ODDS = 30.0
KEPT = (0.1, 0.9)  # the quantiles that a region is built around


@state
class Region:
    """The box of a model that has one; or else a box in free coordinates."""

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
        """Set w to the parameters at z. Held entries keep the values that they have in w."""
        if self.is_own_box:
            w[:] = z
        else:
            self.converter.call(FROM_FREE, z, w)


_REGIONS: WeakKeyDictionary[PackedModel, Region] = WeakKeyDictionary()


def region_of(model: PackedModel) -> Region:
    """The model's own box, or one around twelve starts and three em steps from each."""
    if (region := _REGIONS.get(model)) is None:
        space, rng = model.space, np.random.default_rng(0)
        if space.is_box:
            region = Region(space.lower, space.upper, True, Link())
        else:
            region = _around(space, [w for _ in range(12) for w in model.walk(model.draw(rng))])
        _REGIONS[model] = region
    return region


def _around(space: Space, points: Sequence[Array]) -> Region:
    """Twice the span of these points in each free coordinate, without the outer tenths."""
    link, free = converter(space), np.zeros((len(points), space.size))
    for w, z in zip(points, free, strict=True):
        link.call(TO_FREE, w, z)
    margins = _least_margins(space, free)
    # An entry that is exactly on its bound at some of the points is searched near the others.
    is_unit = np.isfinite(space.lower) & np.isfinite(space.upper) & (margins > 0)
    free[_on_bound(space, free) & (margins > 0)] = np.nan
    free[:, is_unit] = free[:, is_unit].clip(-LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    low, high = np.quantile(free, KEPT, axis=0)
    for j in np.flatnonzero(np.isnan(low)):  # only here, since `nanquantile` is far slower
        low[j], high[j] = np.nanquantile(free[:, j], KEPT)
    margins = np.maximum(margins, (high - low) / 2) * (margins > 0)
    return Region(low - margins, high + margins, False, link.ready())


def _on_bound(space: Space, free: Array) -> np.ndarray:
    is_bounded = np.isfinite(space.lower) | np.isfinite(space.upper)
    return (is_bounded & (np.abs(free) > 680)) | (space.lower == space.upper)


def _least_margins(space: Space, free: Array) -> Array:
    """A fair-sized move in each free coordinate, given some points, one a row.

    It is 0 for an entry that is held, or that is on its bound at all the points.
    """
    margins = np.zeros(space.size)
    for part in (part for part in space.parts if not space.held[part.where].all()):
        where = part.where
        values = free[:, where].reshape(-1, *part.shape)
        if part.constraint.kind == "covariance":
            is_free = ~part.of(space.held).any(axis=(-2, -1), keepdims=True)
            margins[where] = (_cholesky_margins(values) * is_free).ravel()
        else:
            is_real = np.isinf(space.lower[where]) & np.isinf(space.upper[where])
            margins[where] = np.where(is_real, _real_margins(values).ravel(), 1.0)
    return margins * ~space.held * ~_on_bound(space, free).all(axis=0)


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
