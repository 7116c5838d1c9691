"""The perceptron as users see it."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hrem_core._jit.lanes import lane_array
from hrem_core.contract import Array, PerceptronData
from hrem_core.errors import InputError, unknown_name
from hrem_core.models.perceptron import forward, projections
from hrem_core.models.perceptron.bound import BoundPerceptron
from hrem_core.models.perceptron.data import (
    LARGEST_ACTIVATION,
    checked_inputs,
    make_problem,
    second_moments,
)
from hrem_core.models.perceptron.network import build_network, in_blocks
from hrem_core.running.kernels import OBJECTIVE, STEP
from hrem_core.support.arguments import finite_array, number, require_all


class Perceptron:
    """A stochastic perceptron with `hidden` random bits, and the data that it is to fit.

    Its one parameter is the vector [w_10..w_1n, ..., w_m0..w_mn, v_0..v_m].

    Parameters
    ----------
    x : array of shape (rows, inputs)
    y : array of shape (rows,)
        Labels or frequencies, in [0, 1].
    hidden : int
        The number of hidden units, from 1 to 16.
    bound : float
        Every weight lies in [-bound, bound].
    weight : array of shape (rows,), optional
        The rows' weights.
    m_step : "exact" or "gradient"
        The m-projection, or the paper's increment.
    step : float, optional
        The size of the increment. By default, one that can never raise K.
    """

    nonnegative = True

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        hidden: int = 2,
        bound: float = 10.0,
        weight: ArrayLike | None = None,
        m_step: str = "exact",
        step: float | None = None,
    ) -> None:
        if m_step not in ("exact", "gradient"):
            raise unknown_name("m_step", str(m_step), ("exact", "gradient"))
        if m_step == "exact" and step is not None:
            raise InputError('step applies only with m_step="gradient"')
        problem = make_problem(x, y, hidden, bound, weight)
        if m_step == "gradient":
            step = _safe_step(problem) if step is None else number("step", step, positive=True)
        self.__setstate__((problem, step))

    def __getstate__(self) -> tuple[PerceptronData, float | None]:
        return self.problem, self.step

    def __setstate__(self, state: tuple[PerceptronData, float | None]) -> None:
        self.problem: PerceptronData = state[0]
        self.step: float | None = state[1]
        self.network = build_network(self.problem, self.step or 0.0)

    @property
    def lower(self) -> Array:
        """The box's lower corner."""
        return self.network.lower.copy()

    @property
    def upper(self) -> Array:
        """The box's upper corner."""
        return self.network.upper.copy()

    @cached_property
    def packed(self) -> BoundPerceptron:
        """The form that the algorithms use."""
        return BoundPerceptron(self.problem, self.network)

    def objective(self, w: ArrayLike) -> float:
        """K(W) in nats: the divergence of the labels from the model."""
        return projections.run_job(self.network, OBJECTIVE, w := self._weights(w), w)

    def gradient(self, w: ArrayLike) -> Array:
        """The gradient of K."""
        out = np.empty_like(self.network.lower)
        projections.run_job(self.network, projections.GRADIENT, self._weights(w), out)
        return out

    def em_step(self, w: ArrayLike) -> Array:
        """The weights after one e-projection and one m-step."""
        out = np.empty_like(self.network.lower)
        projections.run_job(self.network, STEP, self._weights(w, boxed=True), out)
        return out

    def predict(self, w: ArrayLike, x: ArrayLike) -> Array:
        """P(y = 1 | x) for each row of x."""
        x = checked_inputs(x, self.problem.x.shape[1])
        blocks = in_blocks(x)
        out = lane_array(len(blocks))
        forward.predict(self.network, self._weights(w), blocks, out)
        return out.ravel()[: len(x)]

    def linearise(self, w: ArrayLike) -> tuple[Array, Array]:
        """P(y | x_t) for y = 0, 1 as (2, T), and the Jacobian (T, d) of the log-odds of y = 1."""
        return self.packed.linearise(self._weights(w))

    def _weights(self, values: Any, *, boxed: bool = False) -> Array:
        """Checked weights. Only em needs the box, so finite differences may cross its faces."""
        bound, shape = self.problem.bound, self.network.lower.shape
        is_ready = type(values) is np.ndarray and values.dtype == float and values.shape == shape
        if is_ready and np.abs(values).max() <= bound:  # the usual case, kept quick
            return values.copy()
        w = finite_array("w", values, shape)
        limit = bound if boxed else LARGEST_ACTIVATION
        require_all(np.abs(w) <= limit, "w", w, f"must lie in the box [{-bound}, {bound}]")
        if np.abs(w[-self.problem.hidden - 1 :]).sum() > LARGEST_ACTIVATION + 1:
            raise InputError("w is so far outside the box that probabilities underflow")
        return w


def _safe_step(problem: PerceptronData) -> float:
    """1 / C, where C bounds the Hessian of K(., Q)."""
    return 4 / max(float(np.linalg.eigvalsh(second_moments(problem))[-1]), problem.hidden + 1)
