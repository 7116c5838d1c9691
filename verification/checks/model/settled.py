"""The iteration settles only where no small feasible move is downhill.

A sound step can rest on a saddle, and can crawl. So a move counts only if the objective falls in
proportion to it, at a point that the step leaves unchanged to twelve digits.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from hrem_core.model.space import Params
from verification.checks.model.diagnosis import diagnose, least_gain
from verification.checks.model.drawing import check
from verification.checks.model.moves import Move, feasible_moves
from verification.checks.model.settling import is_nearly_settled, settle
from verification.checks.model.slow import NEEDS_CONSTRAINTS, judge_slow
from verification.checks.model.trajectory import Iterate, Trajectory, is_unchanged, shown
from verification.engine.check import NotJudged, Undecided, Violation

MOST_MOVES = 12  # of each array
AMOUNTS = 10.0 ** -np.arange(3, 12)  # relative; a mean far from the origin needs the smallest


def judge(trajectory: Trajectory) -> None:
    """Look once the objective has settled; before accusing, wait until the parameters have too."""
    subject, point = trajectory.subject, trajectory.first()
    for done in (is_nearly_settled, Trajectory.is_at_rest):
        point, has_settled = settle(trajectory, point, done)
        if not has_settled:
            return judge_slow(trajectory, point)
        if not (moves := _moves(trajectory, point.params)):
            raise NotJudged("no feasible move was found")
        least = least_gain(trajectory, point)
        slopes = ((move, _downhill(trajectory, point, move.by, least)) for move in moves)
        if not (found := next((pair for pair in slopes if pair[1]), None)):
            return None
    trajectory.excuse_collapse(point.params, point.params)
    assert found and found[1]
    move, (amount, value) = found[0], found[1]
    old, new = (params[move.key][move.index] for params in (point.params, move.by(amount)))
    what = (
        f"the iteration settles where changing {move} from {old:.6g} by {new - old:+.2g} lowers "
        f"the objective by {point.value - value:.3g}."
    )
    # Whatever the step returns is feasible, so a slope among its own results needs no `feasible`.
    stepped = (partial(_stepped, trajectory, move) for move in moves)
    if not subject.knows_feasible and not any(
        _downhill(trajectory, point, by, least) for by in stepped
    ):
        raise Undecided(f"{what} {NEEDS_CONSTRAINTS}")
    if is_unchanged(point.params[move.key][move.index], trajectory.start[move.key][move.index]):
        cause = f"The step never changes {move}; if that is meant, list {move.key!r} in `fixed`."
    else:
        cause = diagnose(trajectory, point)
    expected = f"at least {point.value}, the objective at {shown(point.params)}"
    raise Violation(f"{what} {cause}", expected, value)


def _moves(trajectory: Trajectory, params: Params) -> list[Move]:
    subject = trajectory.subject

    def is_feasible(moved: Params) -> bool:
        with suppress(Violation, NotJudged):
            return not subject.why_infeasible(moved, trajectory.data)
        return False

    declared = subject.model.constraints or {}
    return [
        move
        for key in params
        if key not in subject.fixed
        for move in feasible_moves(params, key, declared.get(key), is_feasible, MOST_MOVES)
    ]


def _stepped(trajectory: Trajectory, move: Move, amount: float) -> Params:
    return trajectory.subject.step(move.by(amount), trajectory.data)


def _downhill(
    trajectory: Trajectory, point: Iterate, curve: Callable[[float], Params], least: float
) -> tuple[float, float] | None:
    """An amount and the lower objective there, if a slope along the curve gains `least`."""

    def change(amount: float) -> float:
        with suppress(Violation, NotJudged):
            return trajectory.subject.value_or_nan(curve(amount), trajectory.data) - point.value
        return np.nan

    # In single precision, only a longer move gains more than the rounding.
    for amount in AMOUNTS * (30 if trajectory.subject.precision > 1e-10 else 1):
        up, down = change(amount), change(-amount)
        if abs(up) <= least and abs(down) <= least:
            break
        if up > down:
            amount, up, down = -amount, down, up
        # A slope gains in proportion to the move, in both directions; noise does not.
        parts = (change(amount / divisor) * divisor for divisor in (2, -3, 7))
        if up < -least and _is_near(-down, up) and all(_is_near(part, up) for part in parts):
            return amount, point.value + up
        # At a minimum the two sides rise alike, and the slope is too small to gain anything.
        if up > 0 and down < 1e-3 and (down - up) ** 2 < 8 * least * (down + up):
            break
    return None


def _is_near(change: float, expected: float) -> bool:
    return bool(np.isfinite(expected)) and abs(change - expected) <= 0.3 * abs(expected)


CHECK = check(judge, examples=120, share=0.3, enough=0.1, fewest=4)
