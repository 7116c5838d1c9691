"""Where the iteration has settled, no small feasible move lowers the objective.

A sound step can rest on a saddle, and can crawl. So a move counts only if the objective falls in
proportion to it, at a point that the step leaves unchanged to twelve digits.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from hrem_core.contract import Array
from verification.check import NotJudged, Skipped, Violation
from verification.strategies.emissions import Arrays
from verification.subjects.diagnosis import diagnose, rounding_in_objective
from verification.subjects.moves import Move, feasible_moves
from verification.subjects.subject import Subject
from verification.subjects.trajectory import Point, Trajectory, check, shown, size

MOST_STEPS = 120
MOST_SECONDS = 3.0  # of CPU time to settle in, so that a slow subject is not taken for a hung one
MOST_MOVES = 12  # of each array
NEARLY = 1e-10  # of 1 + |objective|: a step that gains less has settled enough for a first look
GAIN = 1e-7  # of 1 + |objective|: what a move must gain to count
AMOUNTS = 10.0 ** -np.arange(3, 12)  # relative; a mean far from the origin needs the smallest


def judge(trajectory: Trajectory) -> None:
    """Look once the objective has settled; before accusing, wait until the parameters have too."""
    subject = trajectory.subject
    if not subject.is_ready and "feasible" not in subject.functions:
        raise Skipped(
            "feasible moves cannot be known: the subject defines no `feasible` (after a `map` of "
            "a ready strategy, import it from verification.strategies)"
        )
    point = trajectory.first()
    for has_settled in (_is_nearly_settled, trajectory.is_at_rest):
        point = _settle(trajectory, point, has_settled)
        trajectory.require_healthy(point.params)
        if not (moves := _moves(trajectory, point.params)):
            raise _without_moves(subject)
        least = GAIN * (1 + abs(point.value)) + rounding_in_objective(trajectory, point)
        slopes = (_downhill(trajectory, point, move, least) for move in moves)
        if not (found := next(filter(None, slopes), None)):
            return
    trajectory.excuse_collapse(point.params, point.params)
    assert found
    move, amount, value = found
    old, new = (params[move.key][move.index] for params in (point.params, move.by(amount)))
    if np.array_equal(point.params[move.key], trajectory.start[move.key]):
        cause = f"The step never changes {move.key!r}; if that is meant, list it in `fixed`."
    else:
        cause = diagnose(trajectory, point)
    raise Violation(
        f"the iteration settles where changing {move} from {old:.6g} by {new - old:+.2g} lowers "
        f"the objective by {point.value - value:.3g}. {cause}",
        f"at least {point.value}, the objective at {shown(point.params)}",
        value,
    )


def _is_nearly_settled(before: Point, after: Point) -> bool:
    return abs(after.value - before.value) <= NEARLY * (1 + abs(before.value))


def _settle(trajectory: Trajectory, point: Point, done: Callable[[Point, Point], bool]) -> Point:
    """Step until two steps in a row satisfy `done`, leaping ahead when progress is slow."""
    deadline = time.process_time() + MOST_SECONDS
    for _ in range(MOST_STEPS // 3):
        if time.process_time() > deadline:
            break
        first = trajectory.advance(point)
        second = trajectory.advance(first)
        third = trajectory.advance(second)
        if done(first, second) and done(second, third):
            return third
        point = _leap(trajectory, first, second, third) if point.steps > 5 else third
    raise NotJudged("the iteration did not settle")


def _leap(trajectory: Trajectory, *points: Point) -> Point:
    """Extrapolate three iterates as SQUAREM does, unless that is infeasible or worse."""
    last = points[-1]
    keys = [key for key, value in last.params.items() if value.dtype.kind == "f" and size(value)]
    a, b, c = ({key: 1.0 * point.params[key] for key in keys} for point in points)
    pace = {key: b[key] - a[key] for key in keys}
    bend = {key: c[key] - b[key] - pace[key] for key in keys}
    norms = [sum(np.sum((part[key] / size(c[key])) ** 2) for key in keys) for part in (pace, bend)]
    reach = min(np.sqrt(np.divide(norms[0], norms[1])), 1e3)
    while reach > 1.5:
        ahead = {key: a[key] + 2 * reach * pace[key] + reach**2 * bend[key] for key in keys}
        leap = replace(last, params=last.params | ahead)
        # The subject never chose this point, so whatever goes wrong from it is not held against it.
        with suppress(Violation, NotJudged):
            if _keeps_signs(c, ahead) and _is_feasible(trajectory, leap.params):
                landed = trajectory.advance(leap)
                if landed.value <= last.value + NEARLY * (1 + abs(last.value)):
                    return landed
        reach /= 4
    return last


def _keeps_signs(before: Arrays, after: Arrays) -> bool:
    return all(after[key].min() >= 0 for key in before if before[key].min() >= 0)


def _moves(trajectory: Trajectory, params: Arrays) -> list[Move]:
    is_feasible = partial(_is_feasible, trajectory)
    free = [key for key in params if not _is_fixed(trajectory.subject, key, params[key])]
    return [move for key in free for move in feasible_moves(params, key, is_feasible, MOST_MOVES)]


def _is_fixed(subject: Subject, key: str, value: Array) -> bool:
    """Declared so, or a single number that every start has and no step has changed."""
    starts = (case["params"].get(key, ()) for case in subject.samples)
    is_constant = value.ndim == 0 and all(np.array_equal(start, value) for start in starts)
    return is_constant or key in subject.fixed


def _without_moves(subject: Subject) -> NotJudged | Skipped:
    if any(_moves(Trajectory(subject, case), case["params"]) for case in subject.samples):
        return NotJudged("no feasible move was found")
    return Skipped("feasible moves cannot be known: none of the usual kinds is allowed")


def _downhill(
    trajectory: Trajectory, point: Point, move: Move, least: float
) -> tuple[Move, float, float] | None:
    """The move, an amount and the lower objective there, if a slope along it gains `least`."""

    def change(amount: float) -> float:
        with suppress(Violation, NotJudged):
            if _is_feasible(trajectory, params := move.by(amount)):
                return trajectory.subject.value(params, trajectory.data) - point.value
        return np.nan

    for amount in AMOUNTS:
        up, down = change(amount), change(-amount)
        if abs(up) <= least and abs(down) <= least:
            break
        if up > down:
            amount, up, down = -amount, down, up
        # A slope gains in proportion to the move, in both directions; noise does not.
        parts = (change(amount / divisor) * divisor for divisor in (2, -3, 7))
        if up < -least and _is_near(-down, up) and all(_is_near(part, up) for part in parts):
            return move, amount, point.value + up
        # At a minimum the two sides rise alike, and the slope is too small to gain anything.
        if up > 0 and down < 1e-3 and (down - up) ** 2 < 8 * least * (down + up):
            break
    return None


def _is_near(change: float, expected: float) -> bool:
    return bool(np.isfinite(expected)) and abs(change - expected) <= 0.3 * abs(expected)


def _is_feasible(trajectory: Trajectory, params: Arrays) -> bool:
    with suppress(Violation, NotJudged):
        return not trajectory.subject.why_infeasible(params, trajectory.data)
    return False


CHECK = check(judge, examples=120, enough=0.1)
