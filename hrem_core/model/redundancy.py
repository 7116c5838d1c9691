"""Whether a fit has a component that it does not need: an empty one, or two alike."""

from contextlib import suppress

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import Look
from hrem_core.model.packed import PackedModel

MENDING_STEPS = 10  # a chain's transitions need some after its states are merged
FLAT = 1e-5  # of the curvature of single coordinates


def is_redundant(model: PackedModel, point: Iterate, tolerance: float, look: Look | None) -> bool:
    """With a posterior and an M-step, by merging two components. Otherwise by the curvature."""
    if "m_step" in model.functions and (shares := model.shares(model.named(point.w))) is not None:
        with suppress(Fault, Excused, InputError, ValueError):
            return _can_merge(model, shares, point.value + tolerance)
    return look is not None and _has_idle_weights(look)


def _can_merge(model: PackedModel, shares: Array, enough: float) -> bool:
    if (k := shares.shape[1]) < 2:
        return False
    shapes = shares / (shares.max(axis=0) + 1e-300)
    shapes /= np.linalg.norm(shapes, axis=0) + 1e-300
    overlap, mass = shapes.T @ shapes - 2 * np.eye(k), shares.sum(axis=0)
    lightest = int(mass.argmin())
    for pair in {
        (*sorted(divmod(int(overlap.argmax()), k)),),
        (lightest, overlap[lightest].argmax()),
    }:
        merged = shares.copy()
        merged[:, pair] = shares[:, pair].mean(axis=1, keepdims=True)
        w = model.space.pack(model.call("m_step", merged))
        for _ in range(MENDING_STEPS):
            if model.kernels.objective(w) <= enough:
                return True
            model.kernels.step_into(w.copy(), w)
    return False


def _has_idle_weights(look: Look) -> bool:
    """Whether the objective ignores a move among the entries of a one-axis simplex.

    A weight on its bound is no such move, but then the objective ignores its component.
    """
    chart, space = look.chart, look.chart.model.space
    is_idle = ~chart.is_spare & ~look.is_on_bound
    is_idle[look.curved] = False
    for part in space.parts:
        if part.constraint.kind != "simplex" or len(part.shape) != 1 or part.item is not None:
            continue
        is_own = (part.where.start <= chart.entries) & (chart.entries < part.where.stop)
        is_empty = (is_own & look.is_on_bound).any() or (part.of(chart.w) < 1e-300).any()
        if (is_own & is_idle).any() or (is_empty and is_idle.any()):
            return True
        own = look.hessian[np.ix_(*2 * [is_own[look.curved]])]
        sizes = np.sqrt(np.abs(own.diagonal()))
        if np.linalg.eigvalsh(own / np.outer(sizes, sizes)).min(initial=1.0) < FLAT:
            return True
    return False
