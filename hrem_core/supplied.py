"""Models made of the two functions that the checks supply, so that our own searches can be checked.

hrem-plus takes other paths on mixtures and on the perceptron. To put those through the same
checks, the supplied functions are dressed up with a made-up posterior, or a made-up curvature.
"""

from collections.abc import Callable, Iterator

import numpy as np

from hrem_core._jit.decorators import entry_point
from hrem_core._jit.links import Callback, Link
from hrem_core._jit.state import state
from hrem_core._jit.vectors import assign
from hrem_core.contract import Array, Options
from hrem_core.methods import hrem_plus
from hrem_core.model.constraints import Constraint
from hrem_core.model.packed import BOX_STARTS, PackedModel
from hrem_core.model.space import Space
from hrem_core.models.perceptron.starts import Geometry
from hrem_core.running.kernels import kernels_of
from hrem_core.running.problem import Problem

Objective = Callable[[Array], float]
Step = Callable[[Array], Array]


class SuppliedModel(PackedModel):
    nonnegative = True
    starts = BOX_STARTS

    def __init__(self, objective: Objective, em_step: Step, lower: Array, upper: Array) -> None:
        self._objective, self._em_step = objective, em_step
        self.kernels, self.functions, self.data = self, {}, {}
        self.space = Space({"w": lower}, {"w": Constraint("in the box", low=lower, high=upper)})

    def objective(self, w: Array) -> float:
        return float(self._objective(w.copy()))

    def step_into(self, w: Array, out: Array) -> None:
        np.clip(self._em_step(w.copy()), self.space.lower, self.space.upper, out=out)

    def problem(self, w0: Array, options: Options) -> Problem:
        return Problem(self, np.array(w0, float), iterations=options.iterations)


class _WithPosterior(SuppliedModel):
    """Two rows for each coordinate, whose share of component 0 is its place in the box."""

    collapse_rule = "never"

    def __init__(self, objective: Objective, em_step: Step, lower: Array, upper: Array) -> None:
        super().__init__(objective, em_step, lower, upper)

        def posterior(params: dict[str, Array], _: object) -> Array:
            place = np.repeat((params["w"] - lower) / (upper - lower), 2)
            return np.column_stack([place, 1 - place]).clip(0.01, 0.99)

        def m_step(shares: Array, _: object) -> dict[str, Array]:
            return {"w": np.clip(lower + (upper - lower) * shares[::2, 0], lower, upper)}

        self.functions = {"posterior": posterior, "m_step": m_step}


@state
class _Bridge:
    point: Array
    gradient: Array
    evaluate: Callback


@entry_point
def _call_back(bridge: _Bridge, job: int, w: Array, gradient: Array) -> float:
    assign(bridge.point, w)
    value = bridge.evaluate.call()
    assign(gradient, bridge.gradient)
    return value


class _WithCurvature(SuppliedModel):
    """Compiled, in [-1, 1]. The gradient is minus em's move, and the matrix the identity."""

    def __init__(
        self, objective: Objective, em_step: Step, w0: Array, lower: Array, upper: Array
    ) -> None:
        d = len(w0)
        super().__init__(objective, em_step, -np.ones(d), np.ones(d))
        self.z0, self._box = (
            (2 * (w0 - lower) / (upper - lower) - 1).clip(-1, 1),
            (w0, lower, upper),
        )
        z, gradient, matrix = np.empty(d), np.empty(d), np.empty((d, d))

        def score() -> float:
            w = self.in_given_box(z)
            gradient[:], matrix[:] = 2 * (w - em_step(w.copy())) / (upper - lower), np.eye(d)
            return float(objective(w))

        def evaluate() -> float:
            gradient[:] = z  # the link copies this over the point
            return float(objective(self.in_given_box(z)))

        self.kernels = kernels_of(
            Link(_call_back, _Bridge(z, gradient, Callback(evaluate))), self.space
        )
        net = Geometry(int(d >= 4), max(d - 2, 1), 1.0, np.eye(d))
        self.curvature = (
            net,
            Link(_call_back, _Bridge(z, gradient, Callback(score))).ready(),
            matrix,
        )

    def in_given_box(self, z: Array) -> Array:
        w0, lower, upper = self._box
        return np.where(
            z == self.z0, w0, np.clip(lower + (upper - lower) * (z + 1) / 2, lower, upper)
        )


def run_path(
    path: str,
    objective: Objective,
    em_step: Step,
    w0: Array,
    lower: Array,
    upper: Array,
    options: Options,
) -> Iterator[Array]:
    """The best point after each iteration of hrem-plus, on one of its three paths."""
    convert: Callable[[Array], Array] = np.copy
    if path == "compiled":
        scored = _WithCurvature(objective, em_step, w0, lower, upper)
        problem, convert = scored.problem(scored.z0, options), scored.in_given_box
    else:
        kind = _WithPosterior if path == "moves" else SuppliedModel
        problem = kind(objective, em_step, lower, upper).problem(w0, options)
    start, rng = {"w": problem.first.w}, np.random.default_rng(options.seed)
    plus = hrem_plus.begin(problem, start, rng, options.epsilon, options.epsilon_prime)
    return map(convert, hrem_plus.loop.points(problem, plus, rng))
