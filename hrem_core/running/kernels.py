"""The objective and the em step of a compiled model, as the algorithms call them."""

from hrem_core._jit.links import Link
from hrem_core._jit.state import compiled, state
from hrem_core.contract import Array

OBJECTIVE, STEP = 0, 1  # the jobs of every compiled model


@state
class Kernels:
    link: Link

    @compiled
    def objective(self, w: Array) -> float:
        return self.link.call(OBJECTIVE, w, w)

    @compiled
    def step_into(self, w: Array, out: Array) -> None:
        self.link.call(STEP, w, out)
