"""The processor's limit, to which the kernels' speed is compared."""

import numba

from benchmarks.timing import seconds
from hrem_core._jit.lanes import lane_array, total
from hrem_core._jit.views import lanes
from hrem_core.contract import Array


@numba.njit
def multiply_adds(memory: Array, rounds: int, is_wide: bool) -> float:
    """Six independent chains fill the registers of AVX2, and AVX-512 needs ten to be kept busy."""
    v = lanes(memory)
    a, b, c, d, e, f, g, h, i, j = v[0], v[1], v[2], v[3], v[4], v[5], v[6], v[7], v[8], v[9]
    k = memory[0, 0]
    for _ in range(0 if is_wide else rounds // 6):
        a, b, c, d, e, f = a * k + k, b * k + k, c * k + k, d * k + k, e * k + k, f * k + k
    for _ in range(rounds // 10 if is_wide else 0):
        a, b, c, d, e = a * k + k, b * k + k, c * k + k, d * k + k, e * k + k
        f, g, h, i, j = f * k + k, g * k + k, h * k + k, i * k + k, j * k + k
    return total(a + b + c + d + e + f + g + h + i + j)


def multiply_adds_a_second() -> float:
    """Each is on a vector of 8 numbers."""
    times = (
        seconds(multiply_adds, lane_array(10), 10**8, wide, repeats=9) for wide in (False, True)
    )
    return 1e8 / min(times)
