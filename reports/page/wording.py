"""Numbers and lists, as a reader wants them."""

import math
from collections.abc import Iterable

MINUS = "\N{MINUS SIGN}"
RAISED = "[⁰¹²³⁴⁵⁶⁷⁸⁹]+"  # a pattern
_RAISE = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def percent(share: float) -> str:
    """Never 0% or 100% by rounding."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def points(difference: float) -> str:
    """A difference of two shares, in percentage points."""
    text = f"{100 * difference:+.1f}".replace("-", MINUS)
    return "0.0" if text[1:] == "0.0" else text


def amount(value: float) -> str:
    """Three significant digits, or all those of a whole number."""
    if not math.isfinite(value):
        return "∞" if value > 0 else "none"
    return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}").replace("-", MINUS)


def power_of_ten(exponent: float) -> str:
    """Rounded up, so that a bound stays one."""
    if not math.isfinite(exponent):
        return "∞"
    return "10" + str(math.ceil(exponent)).translate(_RAISE)


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Iterable[str], most: int = 6) -> str:
    """`a, b and c`; a long list ends in `and 5 more`."""
    items = list(items)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
