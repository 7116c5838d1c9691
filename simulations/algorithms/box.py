"""A problem as a general optimiser sees it: a function on a box."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np

from hrem_core.contract import Array
from hrem_core.models.perceptron.starts import draw_network, is_saturated
from hrem_core.running.problem import Problem


class Box:
    """A model's own box, or the region that the random search covers."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._region = problem, problem.region
        self.lower, self.upper = self._region.lower, self._region.upper

    def contains(self, z: Array) -> bool:
        return bool(((self.lower <= z) & (z <= self.upper)).all())

    def locate(self, w: Array) -> Array:
        self._region.locate(w, z := self.lower.copy())
        return z

    def place(self, z: Array) -> Array:
        self._region.place(
            np.minimum(np.maximum(z, self.lower), self.upper), w := self.problem.first.w.copy()
        )
        return w

    def objective(self, z: Array) -> float:
        """K, for one pass."""
        return self._measure(z, lambda w: None)[0]

    def with_gradient(self, z: Array) -> tuple[float, Array]:
        """K and its gradient, for one pass."""
        return self._measure(z, lambda w: self.problem.model.call("gradient", {"w": w.copy()}))

    def _measure(self, z: Array, also: Callable[[Array], Any]) -> tuple[float, Any]:
        problem = self.problem
        result = problem.measure(self.place(z), lambda w: (problem.kernels.objective(w), also(w)))
        if problem.probation.pending.value <= problem.target:
            problem.begin_again()  # judges the point now, so that a success is not counted late
        return result

    def starts(self, rng: np.random.Generator, kind: str | None) -> Iterator[Array]:
        """The study's start, then fresh ones. On a perceptron the default rule is hrem-plus's."""
        problem, first = self.problem, self.problem.first.w
        net = getattr(problem.model, "geometry", None) if kind is None else None
        if net is None or not is_saturated(net, first):
            yield self.locate(first)
        for tries in count():
            problem.begin_again()
            if net is None:
                yield self.locate(problem.model.draw(rng, kind))
            else:
                draw_network(net, rng, tries, w := np.empty_like(first))
                yield w
