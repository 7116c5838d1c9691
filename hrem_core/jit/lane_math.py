"""exp, log and the sigmoid on lanes, to about one unit in the last place."""

import math

from hrem_core.jit.decorators import inlined
from hrem_core.jit.lanes import Lanes, exponent, if_positive, power_of_two

# ln 2 in two parts, the first short enough that k * LN2_HIGH is exact.
LN2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
LN2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
ROUNDER = 1.5 * 2.0**52  # adding it and taking it away rounds to a whole number
# Taylor coefficients, highest first: of exp(r) in r, and of 2 atanh(s) / s in s**2.
EXP_SERIES = tuple(1 / math.factorial(k) for k in range(13, -1, -1))
LOG_SERIES = tuple(2 / k for k in range(19, 0, -2))


@inlined
def polynomial(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    """Horner's rule in x**2, on the even and the odd terms side by side to halve the wait."""
    square = x * x
    odd, even = coefficients[0], coefficients[1]
    for k in range(1, len(coefficients) // 2):
        odd = odd * square + coefficients[2 * k]
        even = even * square + coefficients[2 * k + 1]
    return odd * x + even


@inlined
def decay(a: Lanes) -> Lanes:
    """exp(-|a|), but no less than exp(-708), which is the last that is a normal number."""
    x = if_positive(abs(a) - 708.0, -708.0, -abs(a))
    k = (x * (1 / LN2_HIGH) + ROUNDER) - ROUNDER
    return polynomial(EXP_SERIES, x - k * LN2_HIGH - k * LN2_LOW) * power_of_two(k)


@inlined
def log(x: Lanes) -> Lanes:
    """The logarithm of positive normal numbers."""
    k = exponent(x * math.sqrt(2.0))
    fraction = x * power_of_two(-k)
    s = (fraction - 1.0) / (fraction + 1.0)
    return k * LN2_HIGH + (s * polynomial(LOG_SERIES, s * s) + k * LN2_LOW)


@inlined
def sigmoids(a: Lanes) -> tuple[Lanes, Lanes]:
    """s(a) and s(-a), each to full precision however small."""
    tail = decay(a)
    likely = 1.0 / (1.0 + tail)
    unlikely = tail * likely
    return if_positive(a, likely, unlikely), if_positive(a, unlikely, likely)


@inlined
def log_one_plus(x: Lanes) -> Lanes:
    """log(1 + x) for x >= 0; the second term restores what rounding took from 1 + x."""
    rounded = 1.0 + x
    return log(rounded) + (x - (rounded - 1.0)) / rounded
