"""Short runs (emEM; Biernacki, Celeux and Govaert, 2003): try many starts, and finish the best."""

import math

from numpy.random import Generator

from hrem_core.methods.descents import Descent, descent_from
from hrem_core.model.space import Params
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem


def short_runs(
    problem: Problem,
    params: Params,
    rng: Generator,
    start: str | None = None,
    tries: int = 5,
    steps: int = 10,
    epsilon_prime: float | None = None,
    accelerate: str | None = None,
) -> None:
    """In each round, make `steps` em steps from each of `tries` starts, and finish the best."""
    problem.model.require_start(start)
    least_fall = problem.settling if epsilon_prime is None else epsilon_prime

    def descend(descent: Descent, most: int) -> Descent:
        point = descent.point
        for _ in range(most if point.value < math.inf else 0):
            problem.require_running()
            fall = descent.advance(problem, least_fall)
            problem.end_call()
            if math.isnan(fall):
                point.value = math.inf
            if problem.has_stalled(point, fall, least_fall):
                break
        return descent

    def fresh() -> Point:
        problem.require_running()
        problem.begin_at(point := Point(problem.model.draw(rng, start), math.inf), point.w)
        problem.end_call()
        return point

    def short_run(point: Point) -> Descent:
        return descend(descent_from(problem, point, accelerate), steps)

    tried = [short_run(problem.point(params))]
    while True:
        while len(tried) < tries:
            tried.append(short_run(fresh()))
        best = min(tried, key=lambda run: (not run.point.value < math.inf, run.point.value))
        descend(best, problem.budget)
        tried = []
