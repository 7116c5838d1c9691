"""The precision that a model's code really computes in, and the rises that rounding explains."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hrem_core.model.space import Params

DOUBLE, SINGLE = float(np.finfo(np.float64).eps), float(np.finfo(np.float32).eps)
RISE = 1e-9  # of 1 + |objective|: a smaller rise is rounding, in double precision


def allowed_rise(value: float, precision: float = DOUBLE) -> float:
    """The largest rise of the objective that is not a fault of the step."""
    return max(RISE, 100 * precision) * (1 + abs(value))


def is_far_from_origin(array: np.ndarray) -> bool:
    """Whether data lie so far out that single precision, or a cancellation, loses their spread."""
    spread = np.ptp(array, axis=0)
    return bool(np.any((spread > 0) & (np.abs(array).max(axis=0) > 30 * spread)))


def computes_in_single(
    function: Callable[[Params], Any], params: Params, is_far: bool = False
) -> bool:
    """Whether a step or an objective rounds its result, or its arguments, to float32.

    Converting the result back to float64 does not hide it. On data far from the origin, a
    cancellation also leaves few digits in some results, so there all of them must be float32.
    """

    def at(factor: float) -> list[np.ndarray]:
        result = function(scaled(params, factor))
        parts = result.values() if isinstance(result, dict) else [result]
        return [np.asarray(part, float).ravel() for part in parts]

    here, near, far = at(1 + 1e-5 / 3), at(1 + 1e-5 / 3 + 1e-11), at(1 + 1e-4)
    responding = [a for a, b in zip(here, far, strict=True) if (abs(b - a) > 1e-6 * abs(a)).any()]
    # Halves and whole counts are float32 numbers too, but need few of its digits.
    are_single = [
        (a == a.astype(np.float32)).all() for a in responding if (np.frexp(a)[0] * 2**16 % 1).any()
    ]
    if is_far:
        return bool(are_single) and all(are_single)
    return any(are_single) or (bool(responding) and all(map(np.array_equal, here, near)))


def scaled(params: Params, factor: Any) -> Params:
    """The parameters with every float multiplied by a factor near 1."""
    return {
        name: np.multiply(value, factor, dtype=float)
        if np.asarray(value).dtype.kind == "f"
        else value
        for name, value in params.items()
    }
