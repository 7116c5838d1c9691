"""The descents that an algorithm which restarts can choose between."""

from typing import TypeAlias

from hrem_core._jit.state import compiled, state
from hrem_core.errors import unknown_name
from hrem_core.methods.accelerated import Accelerated
from hrem_core.methods.anderson import with_anderson
from hrem_core.methods.squarem import with_squarem
from hrem_core.running.point import Point
from hrem_core.running.problem import Problem

ACCELERATORS = {"anderson": with_anderson, "squarem": with_squarem}


@state
class Plain:
    """em in the form of an `Accelerated`."""

    point: Point

    @compiled
    def start_over(self) -> None:
        pass

    @compiled
    def advance(self, problem: Problem, enough: float) -> float:
        return problem.em_step(self.point)


Descent: TypeAlias = Plain | Accelerated


def descent_from(problem: Problem, point: Point, accelerate: str | None) -> Descent:
    if accelerate not in (None, *ACCELERATORS):
        raise unknown_name("accelerator", str(accelerate), ACCELERATORS)
    return Plain(point) if accelerate is None else ACCELERATORS[accelerate](problem, point)
