"""Short runs (emEM; Biernacki, Celeux and Govaert, 2003): try many starts, and finish the best."""

import math

from numpy.random import Generator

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
) -> None:
    """In each round, make `steps` em steps from each of `tries` starts, and finish the best."""
    problem.model.require_start(start)
    least_fall = problem.settling if epsilon_prime is None else epsilon_prime

    def descend(point: Point, most: int) -> Point:
        for _ in range(most if point.value < math.inf else 0):
            problem.require_running()
            fall = problem.em_step(point)
            problem.end_call()
            if math.isnan(fall):
                point.value = math.inf
            if problem.has_stalled(point, fall, least_fall):
                break
        return point

    def fresh() -> Point:
        problem.require_running()
        problem.begin_at(point := Point(problem.model.draw(rng, start), math.inf), point.w)
        problem.end_call()
        return point

    tried = [descend(problem.point(params), steps)]
    while True:
        while len(tried) < tries:
            tried.append(descend(fresh(), steps))
        descend(
            min(tried, key=lambda point: (not point.value < math.inf, point.value)), problem.budget
        )
        tried = []
