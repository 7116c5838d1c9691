"""exp, log and the sigmoid on lanes, about as exact as their rounded arguments allow."""

import math

from hrem_core._jit.decorators import inlined
from hrem_core._jit.lanes import ROUNDER, Lanes, exponent, if_positive, larger, power_of_two

LN2 = math.log(2)
# Padé's quotient of degree 6 for exp(r) is P(r) / P(-r), and these are P's coefficients.
PADE = tuple(math.comb(6, k) / math.perm(12, k) for k in range(7))
# Taylor's for 2 atanh(s) / s in s**2, highest first.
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
def decay_as_quotient(a: Lanes) -> tuple[Lanes, Lanes]:
    """exp(-|a|), but no less than exp(-708), as a numerator and a denominator that is near 1."""
    x = larger(-abs(a), -708.0)
    rounded = x * (1 / LN2) + ROUNDER
    r = x - (rounded - ROUNDER) * LN2
    square = r * r
    even = ((PADE[6] * square + PADE[4]) * square + PADE[2]) * square + PADE[0]
    odd = (PADE[5] * square + PADE[3]) * square + PADE[1]
    return (even + r * odd) * power_of_two(rounded), even - r * odd


@inlined
def decay(a: Lanes) -> Lanes:
    above, below = decay_as_quotient(a)
    return above / below


@inlined
def log(x: Lanes) -> Lanes:
    """The logarithm of positive normal numbers."""
    k = exponent(x * math.sqrt(2.0))
    fraction = x * power_of_two(ROUNDER - k)
    s = (fraction - 1.0) / (fraction + 1.0)
    return k * LN2 + s * polynomial(LOG_SERIES, s * s)


@inlined
def sigmoids(a: Lanes) -> tuple[Lanes, Lanes]:
    """s(a) and s(-a), each to full precision however small."""
    above, below = decay_as_quotient(a)
    scale = 1.0 / (above + below)
    likely, unlikely = below * scale, above * scale
    return if_positive(a, likely, unlikely), if_positive(a, unlikely, likely)


@inlined
def log_one_plus(x: Lanes) -> Lanes:
    """log(1 + x) for x >= 0; the second term restores what rounding took from 1 + x."""
    rounded = 1.0 + x
    return log(rounded) + (x - (rounded - 1.0)) / rounded
