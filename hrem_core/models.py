"""The one protocol by which the algorithms see a model, compiled or plain Python."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from hrem_core.arguments import finite_array, require_all
from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from hrem_core.jit.decorators import jitable
from hrem_core.jit.state import method
from hrem_core.perceptron import forward, projections
from hrem_core.perceptron.model import Perceptron
from hrem_core.perceptron.network import Network

STARTS = ("box", "small")


class Model(Protocol):
    """A `Network` or a `PlainModel`. No method changes or keeps its arguments, except `out`."""

    @property
    def lower(self) -> Array: ...
    @property
    def upper(self) -> Array: ...
    def objective(self, w: Array) -> float: ...
    def em_step(self, w: Array, out: Array) -> None: ...
    def draw(self, rng: np.random.Generator, small: bool, out: Array) -> None: ...


@jitable
def draw_point(model: Model, rng: np.random.Generator, small: bool, out: Array) -> None:
    """A point that is uniform in the box, or else standard normal and cut to the box."""
    for j in range(out.size):
        low, high = model.lower[j], model.upper[j]
        value = rng.standard_normal() if small else low + (high - low) * rng.random()
        out[j] = min(max(value, low), high)


@method(Network)
def objective(net: Network, w: Array) -> float:
    return forward.objective(net, w)


@method(Network)
def em_step(net: Network, w: Array, out: Array) -> None:
    projections.em_step(net, w, out)


@method(Network)
def draw(net: Any, rng: np.random.Generator, small: bool, out: Array) -> None:
    draw_point(net, rng, small, out)


class PlainModel:
    """A user's model. It gets copies, and what it returns is checked."""

    def __init__(self, model: Any) -> None:
        needed = ("objective", "em_step", "lower", "upper")
        if missing := [name for name in needed if not hasattr(model, name)]:
            raise InputError(f"a model needs {', '.join(needed)}; this lacks {', '.join(missing)}")
        self.model = model
        self.nonnegative = getattr(model, "nonnegative", False)
        self.lower = finite_array("lower", model.lower, (None,))
        self.upper = finite_array("upper", model.upper, self.lower.shape)
        if self.lower.size == 0:
            raise InputError("a model needs at least one coordinate, but lower is empty")
        require_all(self.lower <= self.upper, "lower", self.lower, "must not be above upper")

    def objective(self, w: Array) -> float:
        value = self.model.objective(w.copy())
        try:
            return float(value)
        except (TypeError, ValueError):
            raise InputError(f"objective must return a number, not {value!r:.60}") from None

    def em_step(self, w: Array, out: Array) -> None:
        self._receive(self.model.em_step, w.copy(), "em_step", out)

    def draw(self, rng: np.random.Generator, small: bool, out: Array) -> None:
        if hasattr(self.model, "start"):
            self._receive(self.model.start, rng, "start", out)
        else:
            draw_point(self, rng, small, out)

    def _receive(self, function: Callable[[Any], Any], given: Any, name: str, out: Array) -> None:
        point = function(given)
        if np.shape(point) != out.shape:
            raise InputError(f"{name} must return shape {out.shape}, not {np.shape(point)}")
        np.minimum(np.maximum(point, self.lower), self.upper, out=out)


def as_model(model: Any) -> Any:
    """The compiled form of a `Perceptron`. Anything else, a subclass too, runs interpreted."""
    if isinstance(model, Network | PlainModel):
        return model
    is_unchanged = type(model) is Perceptron and not {"objective", "em_step"} & vars(model).keys()
    return model.network if is_unchanged else PlainModel(model)


def is_small(start: str) -> bool:
    """Whether `start` names the standard normal distribution, and not the uniform one."""
    if start not in STARTS:
        raise unknown_name("start", str(start), STARTS)
    return start == "small"


def draw_start(model: Any, rng: np.random.Generator, start: str = "box") -> Array:
    """A starting point: the model's own `start(rng)` if it has one, else as `start` says."""
    model = as_model(model)
    w = np.empty_like(model.lower)
    model.draw(rng, is_small(start), w)
    return w
