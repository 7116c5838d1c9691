"""The precision that a model's code really computes in."""

from collections.abc import Callable

import numpy as np

from hrem_core.contract import Array

DOUBLE, SINGLE = float(np.finfo(np.float64).eps), float(np.finfo(np.float32).eps)
RISE = 1e-9  # of the objective's magnitude: a smaller rise is rounding, in double precision


def is_far_from_origin(array: np.ndarray) -> bool:
    """Whether data lie so far out that single precision, or a cancellation, loses their spread."""
    spread = np.ptp(array, axis=0)
    return bool(np.any((spread > 0) & (np.abs(array).max(axis=0) > 30 * spread)))


def computes_in_single(at: Callable[[float], list[Array]], is_far: bool) -> bool:
    """Whether a function rounds its results, or its arguments, to float32.

    `at(share)` gives its results with all arguments moved by up to that share. Converting them back
    to float64 does not hide it. On data far from the origin, a cancellation also leaves few digits
    in some results, so there all of them must be float32.
    """
    here, near, far = at(1e-5 / 3), at(1e-5 / 3 + 1e-11), at(1e-3)
    responding = [a for a, b in zip(here, far, strict=True) if (abs(b - a) > 1e-6 * abs(a)).any()]
    # Halves and whole counts are float32 numbers too, but need few of its digits.
    are_single = [
        (a == a.astype(np.float32)).all() for a in responding if (np.frexp(a)[0] * 2**16 % 1).any()
    ]
    if is_far:
        return bool(are_single) and all(are_single)
    return any(are_single) or (bool(responding) and all(map(np.array_equal, here, near)))
