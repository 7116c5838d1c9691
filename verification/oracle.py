"""The perceptron's quantities, straight from their definitions.

Slow on purpose: plain loops over inputs and hidden states, in logarithms throughout, and no code
shared with `hrem_core`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from math import exp, fsum, log, log1p
from typing import NamedTuple

import numpy as np

from hrem_core.contract import Array, Problem


class Outcome(NamedTuple):
    """One input, label and hidden state: a term of every sum below."""

    x: list[float]  # with the leading 1
    y: int
    z: tuple[int, ...]
    mass: float  # p_t
    label: float  # Q_t(y)
    log_joint: float  # log P(y, z | x_t)
    log_marginal: float  # log P(y | x_t)

    @property
    def log_q(self) -> float:
        """log Q_t(y, z) at the e-projection."""
        return log(self.label) + self.log_joint - self.log_marginal


def kl(w: Array, problem: Problem) -> float:
    """K(W), in nats."""
    return fsum(
        o.mass * o.label * (log(o.label) - o.log_marginal)
        for o in _outcomes(w, problem)
        if not any(o.z)  # one term for each input and label
    )


def joint_kl(w: Array, projected_from: Array, problem: Problem) -> float:
    """K(W, Q), where Q is the e-projection of the weights `projected_from`."""
    pairs = zip(_outcomes(projected_from, problem), _outcomes(w, problem), strict=True)
    return fsum(q.mass * exp(q.log_q) * (q.log_q - p.log_joint) for q, p in pairs)


def gradient(w: Array, problem: Problem) -> Array:
    """The gradient of K, which is that of K(., Q) at the e-projection."""
    hidden, output = _units(w, problem)
    total = [0.0] * len(w)
    for o in _outcomes(w, problem):
        share = o.mass * exp(o.log_q)
        units = [(unit, o.x, bit) for unit, bit in zip(hidden, o.z, strict=True)]
        index = 0
        for unit, inputs, bit in [*units, (output, [1.0, *o.z], o.y)]:
            miss = exp(_log_bit(1 - bit, _dot(unit, inputs)))
            for value in inputs:
                total[index] += share * (-miss if bit else miss) * value
                index += 1
    return np.array(total)


def predict(w: Array, problem: Problem) -> Array:
    """P(y = 1 | x_t) for each input."""
    certain = Problem(problem.x, np.ones(len(problem.x)), problem.weight, problem.hidden, 0.0)
    return np.array([exp(o.log_marginal) for o in _outcomes(w, certain) if not any(o.z)])


def _outcomes(w: Array, problem: Problem) -> Iterator[Outcome]:
    """Every term whose label has positive probability: 0 log 0 = 0 takes care of the others."""
    hidden, output = _units(w, problem)
    states = list(product((0, 1), repeat=problem.hidden))
    emission = [[_log_bit(y, _dot(output, (1, *z))) for z in states] for y in (0, 1)]
    rows = zip(problem.x.tolist(), problem.y.tolist(), problem.weight.tolist(), strict=True)
    for row, q, mass in rows:
        x = [1.0, *row]
        bits = [(_log_bit(0, a), _log_bit(1, a)) for a in (_dot(unit, x) for unit in hidden)]
        prior = [sum(logs[bit] for logs, bit in zip(bits, z, strict=True)) for z in states]
        for y, label in ((0, 1 - q), (1, q)):
            if label > 0:
                joint = [a + b for a, b in zip(prior, emission[y], strict=True)]
                marginal = _log_sum(joint)
                for z, log_joint in zip(states, joint, strict=True):
                    yield Outcome(x, y, z, mass, label, log_joint, marginal)


def _units(w: Array, problem: Problem) -> tuple[list[list[float]], list[float]]:
    weights, width = [float(value) for value in w], problem.x.shape[1] + 1
    hidden = [weights[i * width : (i + 1) * width] for i in range(problem.hidden)]
    return hidden, weights[problem.hidden * width :]


def _dot(a: Iterable[float], b: Iterable[float]) -> float:
    return fsum([u * v for u, v in zip(a, b, strict=True)])


def _log_bit(bit: int, activation: float) -> float:
    """log P(bit) for a unit that is 1 with probability s(activation)."""
    a = activation if bit else -activation
    return min(a, 0.0) - log1p(exp(-abs(a)))


def _log_sum(logs: Sequence[float]) -> float:
    top = max(logs)
    return top + log(fsum([exp(value - top) for value in logs]))
