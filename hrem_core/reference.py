"""The reference implementation as a candidate, to be checked like anyone else's."""

from collections.abc import Callable, Iterator
from itertools import islice
from types import SimpleNamespace

from hrem_core.algorithms import hrem as _hrem
from hrem_core.algorithms import hrem_plus as _hrem_plus
from hrem_core.algorithms import solis_wets as _solis_wets
from hrem_core.contract import Array, Options, Problem
from hrem_core.models import PlainModel
from hrem_core.perceptron.model import Perceptron
from hrem_core.settings import make_sigma, make_thresholds

Objective = Callable[[Array], float]
Step = Callable[[Array], Array]


def _perceptron(problem: Problem) -> Perceptron:
    return Perceptron(problem.x, problem.y, problem.hidden, problem.bound, problem.weight)


def _model(objective: Objective, step: Step | None, lower: Array, upper: Array) -> PlainModel:
    given = SimpleNamespace(objective=objective, em_step=step, lower=lower, upper=upper)
    given.nonnegative = True
    return PlainModel(given)


def kl(w: Array, problem: Problem) -> float:
    """K(W)."""
    return _perceptron(problem).objective(w)


def em_step(w: Array, problem: Problem) -> Array:
    """One exact em step."""
    return _perceptron(problem).em_step(w)


def solis_wets(
    objective: Objective, w0: Array, lower: Array, upper: Array, options: Options
) -> Iterator[Array]:
    """The point after each iteration of Solis-Wets."""
    model = _model(objective, None, lower, upper)
    walk = _solis_wets.begin(make_sigma(model, options.sigma))
    points = _solis_wets.driver.iterates(model, w0, lambda run: walk, options.seed)
    return islice(points, options.iterations)


def hrem(
    objective: Objective, em_step: Step, w0: Array, lower: Array, upper: Array, options: Options
) -> Iterator[Array]:
    """The point after each iteration of HRem."""
    model = _model(objective, em_step, lower, upper)
    thresholds = make_thresholds(model, options.epsilon, options.epsilon_prime, options.gain)
    hybrid = _hrem.Hybrid(thresholds, _solis_wets.begin(make_sigma(model, options.sigma)))
    points = _hrem.driver.iterates(model, w0, lambda run: hybrid, options.seed)
    return islice(points, options.iterations)


def _plus(
    objective: Objective, em_step: Step, w0: Array, lower: Array, upper: Array, options: Options
) -> Iterator[Array]:
    model = _model(objective, em_step, lower, upper)
    _, begin = _hrem_plus.prepare(
        model, make_thresholds(model, options.epsilon, options.epsilon_prime)
    )
    return islice(_hrem_plus.driver.iterates(model, w0, begin, options.seed), options.iterations)


# hrem-plus in HRem's place: `hrem verify hrem_core.reference:plus --premises-only`
plus = SimpleNamespace(hrem=_plus)
