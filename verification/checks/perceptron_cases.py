"""Cases for `kl` and `em_step`: weights, and a problem."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

import numpy as np
from hypothesis import strategies as st

from hrem_core.contract import Array, Problem
from verification import oracle
from verification.checks.fields import Case, array, number

_TENTHS = st.integers(-30, 30).map(lambda n: n / 10)
_LABELS = st.sampled_from([0.5, 0.0, 1.0, 0.9, 0.1, 0.3, 0.75, 1e-9, 0.999999])
_MASSES = st.sampled_from([1.0, 2.0, 3.0, 10.0, 1000.0])
_SHARES = st.sampled_from([0.0, 1.0, -1.0, 0.5, -0.5, 0.9, -0.9])  # of the bound


def parse(case: Case) -> tuple[Array, Problem]:
    """The weights and the problem of a case."""
    hidden = int(number(case, "hidden", 1, 10))
    bound = number(case, "bound", 1e-6, 700 / (hidden + 1))
    x = array(case, "x", (0, 0), -1e6, 1e6)
    y, weight = (array(case, key, x.shape[:1], 0, 1) for key in ("y", "weight"))
    if abs(weight.sum() - 1) > 1e-14:
        raise ValueError("weight must sum to 1")
    w = array(case, "w", (_size(x, hidden),), -bound, bound)
    return w, Problem(x, y, weight, hidden, bound)


def validate(_: Any, case: Case) -> None:
    """`Check.validate` for these cases."""
    parse(case)


@st.composite
def cases(
    draw: st.DrawFn, bounds: Sequence[float] = (10, 1, 3, 20), scales: Sequence[float] = (1, 10)
) -> Case:
    """Small problems: saturated units, faces, collinear and repeated rows, hard labels."""
    n, hidden, rows = draw(st.integers(1, 3)), draw(st.integers(1, 3)), draw(st.integers(1, 6))
    bound, scale = float(draw(st.sampled_from(bounds))), draw(st.sampled_from([1, *scales]))
    x = scale * _draw_array(draw, _TENTHS, rows * n).reshape(rows, n)
    layout = draw(st.sampled_from(["free", "free", "free", "collinear", "constant", "repeated"]))
    if layout == "collinear":
        x[:, -1] = -2 * x[:, 0]
    elif layout == "constant":
        x[:, -1] = x[0, -1]
    elif layout == "repeated":
        x[-1] = x[0]
    y, mass = _draw_array(draw, _LABELS, rows), _draw_array(draw, _MASSES, rows)
    saturated = _SHARES.map(lambda share: share * bound)
    values = draw(st.sampled_from([_TENTHS, saturated, _TENTHS | saturated]))
    w = np.clip(_draw_array(draw, values, _size(x, hidden)), -bound, bound)
    problem = _merged(x, y, mass, hidden, bound)
    if draw(st.integers(0, 4)) == 4:  # at the optimum, where any other objective's step shows
        problem.y[:] = np.clip(oracle.predict(w, problem), 0, 1)
    return {"w": w, **vars(problem)}


@st.composite
def confidently_wrong(draw: st.DrawFn) -> Case:
    """Weights on the faces, and labels that the model gives almost no probability."""
    case = draw(cases(bounds=(10, 30, 100), scales=(1, 10, 100)))
    hidden, bound, sign = case["hidden"], case["bound"], draw(st.sampled_from([1, -1]))
    case["w"][-hidden - 1 :] = sign * bound
    if draw(st.booleans()):  # all that is left comes from states in which a sure unit is off
        case["w"][: -hidden - 1] = np.abs(case["w"][: -hidden - 1])
        case["w"][: -hidden - 1 : case["x"].shape[1] + 1] = bound
        case["x"] = np.abs(case["x"]) + np.arange(len(case["x"]))[:, None] / 64
    case["y"] = np.minimum(case["y"], 0.5) if sign > 0 else np.maximum(case["y"], 0.5)
    return case


def larger(_: Any, random: Random, effort: float) -> Iterator[Case]:
    """Problems with more rows, inputs and hidden units than are worth shrinking."""
    rng = np.random.default_rng(random.getrandbits(64))
    for rows, n, hidden in [(20, 2, 4), (70, 5, 5), (300, 9, 2), (9, 1, 7)] * max(1, int(effort)):
        problem = _random_problem(rng, rows, n, hidden, 10.0)
        yield {"w": rng.uniform(-2, 2, _size(problem.x, hidden)).round(2), **vars(problem)}


def one_slope(_: Any, random: Random, effort: float) -> Iterator[Case]:
    """For each coordinate of several networks, a point that is stationary in all the others.

    Slow steps would take too long to settle by themselves. The gradient is linear in the labels,
    so labels can be chosen that cancel all of it but one coordinate.
    """
    rng = np.random.default_rng(random.getrandbits(64))
    shapes = [(1, 1, 10.0), (2, 2, 10.0), (1, 1, 3.0), (3, 3, 10.0), (1, 1, 20.0), (4, 4, 10.0)]
    for n, hidden, bound in (shapes * 5)[: max(4, round(6 * effort))]:
        size = hidden * (n + 2) + 1
        for j in range(size):
            problem = _random_problem(rng, 2 * size + 2, n, hidden, bound)
            w = (rng.uniform(1, 2.5, size) * rng.choice([-1, 1], size)).round(1)
            w[-hidden - 1] = np.clip(-w[-hidden:].sum() / 2, -bound, bound).round(1)
            if bound > 10:  # a steep unit: the whole box must be open to em
                w[1] *= 7.5
                problem.x[:] /= 8
            scores, p = oracle.scores(w, problem), oracle.predict(w, problem)
            slopes = problem.weight[:, None] * (scores[:, 1] - scores[:, 0])
            # gradient = slopes.T @ (p - y); `room` keeps y within [0, 1].
            room = np.minimum(p, 1 - p)
            others = room[:, None] * np.delete(slopes, j, axis=1)
            own = room * slopes[:, j]
            own -= others @ np.linalg.lstsq(others, own)[0]
            problem.y[:] = p + rng.choice([-0.95, 0.95]) * room * own / np.abs(own).max()
            yield {"w": w, **vars(problem)}


def _random_problem(
    rng: np.random.Generator, rows: int, n: int, hidden: int, bound: float
) -> Problem:
    x, y = rng.normal(size=(rows, n)).round(2), rng.uniform(size=rows).round(1)
    return _merged(x, y, rng.integers(1, 5, rows).astype(float), hidden, bound)


def _merged(x: Array, y: Array, mass: Array, hidden: int, bound: float) -> Problem:
    """Equal rows as one, as the contract promises."""
    distinct, index = np.unique(x + 0.0, axis=0, return_inverse=True)
    total = np.bincount(index.ravel(), mass)
    labels = np.clip(np.bincount(index.ravel(), mass * y) / total, 0, 1)
    return Problem(distinct, labels, total / total.sum(), hidden, bound)


def _draw_array(draw: st.DrawFn, values: st.SearchStrategy[float], size: int) -> Array:
    return np.array([draw(values) for _ in range(size)])


def _size(x: Array, hidden: int) -> int:
    return int(hidden * (x.shape[1] + 2) + 1)
