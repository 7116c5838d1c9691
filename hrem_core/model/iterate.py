"""A point of a descent."""

from typing import NamedTuple

from hrem_core.contract import Array


class Iterate(NamedTuple):
    """Packed parameters, the objective there, and the steps that led to them."""

    w: Array
    value: float
    steps: int = 0
