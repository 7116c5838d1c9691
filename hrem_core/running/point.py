"""A point that compiled code can move."""

from hrem_core._jit.state import compiled, state
from hrem_core.contract import Array


@state
class Point:
    """Packed parameters, and the objective there."""

    w: Array
    value: float

    @compiled
    def move_to(self, w: Array, value: float) -> None:
        self.w[:] = w
        self.value = value
