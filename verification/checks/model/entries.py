"""Single entries of the parameters: which ones have a slope, and how a message lists them."""

from collections.abc import Sequence

import numpy as np

from hrem_core.model.look import Look
from hrem_core.model.space import Space
from verification.engine.check import Seen

MOST_NAMED = 10
MOST_CONFIRMED = 10


def sloping(look: Look, least: float, among: np.ndarray | bool = True) -> list[int]:
    """The steepest entries in which a move alone gains more than `least`, the steepest first."""
    promising = [
        j
        for j in np.argsort(-look.gains * among)[:MOST_CONFIRMED]
        if (look.gains * among)[j] > least
    ]
    return [int(look.chart.entries[j]) for j in promising if _has_slope(look, j, least)]


def _has_slope(look: Look, j: int, least: float) -> bool:
    """A slope gains in proportion to the move, and loses as much the other way.

    A saddle, a ledge and rounding errors do not.
    """
    for move in look.alone[j] / np.array([1, 10, 100]):
        if (whole := look.change(move, j)) < -least:
            eighth, back, third = (look.change(move / n, j) for n in (8, -8, 3))
            is_straight = abs(eighth + back) <= 0.3 * abs(eighth)
            if is_straight and whole < third < eighth < whole / 16:
                return True
    return False


def listed(space: Space, entries: Sequence[int]) -> str:
    names = [space.entry_name(entry) for entry in entries[:MOST_NAMED]]
    if len(entries) == 1:
        return names[0]
    rest = f", ... {space.entry_name(entries[-1])}" if len(entries) > MOST_NAMED else ""
    return f"{len(entries):,} entries ({', '.join(names)}{rest})"


def seen(look: Look, how: str) -> Seen:
    """How many entries a look tried, and why it left the others alone."""
    chart, space = look.chart, look.chart.model.space
    is_whole = np.zeros(space.size, bool)
    for part in space.parts:
        is_whole[part.where] = part.whole is not None
    is_left = chart.is_own.copy()
    is_left[chart.entries] = False
    reasons = {
        "fixed": is_left & space.fixed,
        "whole": is_left & ~space.fixed & is_whole,
        "on a bound or under an equality": is_left & ~space.fixed & ~is_whole,
    }
    left = ", ".join(f"{mask.sum():,} {why}" for why, mask in reasons.items() if mask.any())
    tried, total = len(chart.entries), int(chart.is_own.sum())
    text = f"in the largest case, {tried:,} of {total:,} entries were {how}"
    return Seen(f"{text}; the others are {left}" if left else text, rank=tried)
