"""What a fit means: its standard errors, what is not identified, and em's rate of convergence."""

import math
from dataclasses import dataclass, field

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.chart import Chart, varied
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import Look
from hrem_core.model.packed import PackedModel

MOST_PARAMETERS = 300  # the curvature costs their square in calls
INVOLVED = 1e-3  # of an entry's unit: an entry that moves more along a flat direction is in it
RATE_STEPS = 200


@dataclass(frozen=True)
class Meaning:
    """Masks and errors are over the packed entries. None stands for not computed."""

    free_parameters: int
    rate: float | None
    flat_directions: int | None = None
    standard_errors: Array | None = None  # NaN for an entry that has none
    not_identified: list[int] = field(default_factory=list)
    on_bounds: list[int] = field(default_factory=list)


def meaning(model: PackedModel, point: Iterate, start: Array, most: float) -> Meaning:
    """`start` shows which entries are free. With more than `most`, the curvature is left out."""
    at_start = Chart(model, np.where(model.space.held, point.w, (point.w + start) / 2), start)
    free, chart = int((~at_start.is_spare).sum()), Chart(model, point.w, start)
    if not 0 < free <= min(most, MOST_PARAMETERS) or not len(chart.entries):
        return Meaning(free, _rate_by_steps(model, point, start))
    look, size = Look(chart, point.value), model.space.size
    is_ignored = ~chart.is_spare & ~look.is_on_bound
    is_ignored[look.curved] = False
    on_bounds = np.setdiff1d(at_start.entries, chart.entries[~look.is_on_bound])
    curvatures, directions = _spectrum(look)
    is_flat = curvatures == 0
    moves = look.basis @ directions  # what each direction adds to each entry
    variances = (moves[:, ~is_flat] ** 2 / curvatures[~is_flat]).sum(axis=1)
    is_loose = np.linalg.norm(moves[:, is_flat], axis=1) > INVOLVED * np.linalg.norm(moves, axis=1)
    is_loose[chart.entries[is_ignored]] = True
    is_loose[on_bounds] = False
    has_error = ~is_loose & (variances > 0) & ~np.isin(np.arange(size), on_bounds)
    return Meaning(
        free,
        _rate(look, directions, is_flat),
        int(is_flat.sum() + is_ignored.sum()),
        np.where(has_error, np.sqrt(variances), np.nan) if model.likelihood else None,
        np.flatnonzero(is_loose & chart.is_own).tolist(),
        on_bounds.tolist(),
    )


def _spectrum(look: Look) -> tuple[Array, Array]:
    """The Hessian's eigenvalues, with exactly 0 for a flat direction, and the directions."""
    scale = 1 / np.sqrt(np.abs(look.hessian.diagonal()))
    curvatures, directions = np.linalg.eigh(look.hessian * np.outer(scale, scale))
    directions, precision = directions * scale[:, None], look.chart.model.precision
    # The differences blur the small eigenvalues, so each of those is measured again by itself.
    for j in np.flatnonzero(curvatures < max(1e-4, 30 * math.sqrt(precision))):
        curvature = _curvature_along(look, look.widened(directions[:, j]))
        curvatures[j] = curvature if curvature > precision**0.6 else 0.0
    return curvatures, directions


def _curvature_along(look: Look, direction: Array) -> float:
    """It is 0 if the objective rises only with the fourth power, as beside a bent flat valley."""

    def bend(length: float) -> float:
        return (look.change(length * direction) + look.change(-length * direction)) / length**2

    longest = 1e4 * math.sqrt(look.aim)
    for length in longest * 2.0 ** -np.arange(14):
        move = length * direction
        is_inside = all((look.inside(side) == side).all() for side in (move, -move))
        if is_inside and abs(far := bend(length)) * length**2 <= 10 * look.aim:
            square = (4 * bend(length / 2) - far) / 3  # Richardson's: the fourth power cancels
            is_clear = square * length**2 > 1e-5 * look.aim
            return square if is_clear and square > far / 4 else 0.0
    return 0.0


def _rate(look: Look, directions: Array, is_flat: np.ndarray) -> float | None:
    """The step leaves a flat direction as it is, which says nothing of convergence."""
    if is_flat.all() or not np.isfinite(look.jacobian).all():
        return None
    jacobian = np.linalg.solve(directions, look.jacobian @ directions)[np.ix_(~is_flat, ~is_flat)]
    return min(float(np.abs(np.linalg.eigvals(jacobian)).max()), 1.0)


def _rate_by_steps(model: PackedModel, point: Iterate, start: Array) -> float | None:
    """The power method: near the fit, each step shrinks the objective's gap by the rate squared."""
    w, gaps = varied(model, point.w, start, np.random.default_rng(0), 0.01), list[float]()
    rounding = 1e3 * model.precision * model.magnitude(point.value)
    while len(gaps) < RATE_STEPS and (gap := model.kernels.objective(w) - point.value) > rounding:
        gaps.append(gap)
        model.kernels.step_into(w.copy(), w)
    falls = -np.diff(gaps)[-2:]
    return min(math.sqrt(falls[1] / falls[0]), 1.0) if len(falls) == 2 and falls.min() > 0 else None
