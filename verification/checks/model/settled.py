"""The iteration ends only where no feasible move is downhill.

After a descent, settled or not, we look at every entry and go to a lower point. A sound step never
goes uphill, from any point; a wrong one goes back towards its own fixed point. So every accusation
has a witness, and none rests on how far the descent or our search had got. A step that refuses to
go uphill is seen by resting on a slope.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from hrem_core.model.chart import varied
from hrem_core.model.collapse import has_collapsed, is_strained
from hrem_core.model.faults import Collapsed, Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import MOST_TOGETHER, Look
from hrem_core.model.steps import far_across, has_risen
from verification.checks.model.diagnosis import diagnose
from verification.checks.model.drawing import check
from verification.checks.model.entries import seen, sloping
from verification.checks.model.monotone import require_no_rise
from verification.checks.model.stochastic import judge_stochastic
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import NotJudged, Seen, Undecided, Violation

ROUNDS = 3
FAR_STARTS, FAR = 30, 2.0  # for each case; and their spread, as in `varied`
NEEDS_CONSTRAINTS = (
    "That is a fault, unless a constraint forbids the move. To settle it, declare `constraints`, "
    "or define feasible(params, data)"
)


def judge(trajectory: Trajectory) -> Seen:
    model = trajectory.model
    if model.model.stochastic:
        return judge_stochastic(trajectory)
    point, _ = trajectory.settle(trajectory.first(), partial(_descend, trajectory))
    if has_collapsed(model, point.w, point.w):
        raise Collapsed
    if not (look := trajectory.look(point := _off_bounds(trajectory, point))).unit.size:
        raise NotJudged("no feasible move was found")
    is_small, least = len(look.curved) <= MOST_TOGETHER, trajectory.least_gain(point)
    _require_no_rest_on_a_slope(trajectory, look, least)
    if not _has_hidden_state(look):
        last = look
        for _ in range(ROUNDS if is_small else 1):
            ends = [_follow(trajectory, low) for low in _lower_points(last, is_small, least / 30)]
            if (
                not ends
                or (end := min(ends, key=lambda end: end.value)).value > last.point.value - least
            ):
                break
            last = trajectory.look(end) if is_small else last
        for start in _worst_starts(last) if is_small else ():
            _follow(trajectory, start, steps=1)
        if trajectory.subject.knows_feasible:
            _try_far_starts(trajectory, point)
    return seen(look, "moved one by one, and together" if is_small else "moved one by one")


def _off_bounds(trajectory: Trajectory, point: Iterate) -> Iterate:
    """Entries that the step put on a bound go a little way back, so that they too are looked at."""
    model, space = trajectory.model, trajectory.space
    is_on = ((point.w == space.lower) | (point.w == space.upper)) & ~space.held
    if not is_on.any() or not trajectory.subject.knows_feasible:
        return point
    space.mend(w := point.w + 1e-5 * is_on * (model.example - point.w), point.w)
    value = trajectory.chart(point.w).value(w)
    return Iterate(w, value, point.steps) if np.isfinite(value) else point


def _descend(trajectory: Trajectory, before: Iterate) -> Iterate:
    after = trajectory.advance(before)
    require_no_rise(trajectory, before, after, "on the way to its end, a step")
    return after


def _lower_points(look: Look, is_small: bool, least: float) -> Iterator[Iterate]:
    """By the steepest entry alone, which others' progress cannot hide; and by all together."""
    if not look.unit.size:
        return
    steepest = look.alone * (np.arange(len(look.alone)) == look.gains.argmax())
    for move in (steepest, look.newton() if is_small else look.alone):
        if (low := look.lowest_along(move)).value < look.point.value - least:
            yield low


def _worst_starts(look: Look) -> Iterator[Iterate]:
    """Points in the direction that the step stretches most, as the curvature measures it.

    They show a step that has the right fixed points, and overshoots from a few directions.
    """
    hessian, jacobian = look.hessian, look.jacobian
    if hessian.size and np.isfinite(jacobian).all():
        worst = look.widened(np.linalg.eigh(jacobian.T @ hessian @ jacobian - hessian)[1][:, -1])
        for length in (10, -10, 100, -100, 1000, -1000):
            w = look.at(look.inside(length * worst))
            if np.isfinite(value := look.chart.value(w)):
                yield Iterate(w, value)


def _try_far_starts(trajectory: Trajectory, end: Iterate) -> None:
    """A step with the right fixed points may still overshoot, from far away, across a bound."""
    model, space = trajectory.model, trajectory.space
    rng, after = np.random.default_rng(0), np.empty_like(end.w)
    for _ in range(FAR_STARTS):
        model.step_into(w := varied(model, end.w, model.example, rng, FAR), after)
        if (is_across := far_across(model, w, after)).any():
            entry = int(is_across.argmax())
            raise Violation(
                f"from a start that we moved, the step takes {space.entry_name(entry)} across "
                f"its bound, to {after[entry]:.6g}; EM cannot do that from any start",
                f"feasible parameters, from {model.named(w)}",
                after[entry],
            )


def _follow(trajectory: Trajectory, start: Iterate, steps: int = 4) -> Iterate:
    """Step from a point that we chose. A rise is a fault, and a breakdown is not."""
    point, where = start, "from a point near where the iteration ends, the step"
    with suppress(Fault, Excused):
        for _ in range(steps):
            before, point = point, trajectory.advance(point)
            is_known = trajectory.subject.knows_feasible or before is not start
            if is_known:
                require_no_rise(trajectory, before, point, where)
            elif has_risen(trajectory.model, before, point):
                require_no_rise(trajectory, point, trajectory.advance(point), where)
                rise = point.value - before.value
                raise Undecided(f"{where} raised the objective by {rise:.3g}. {NEEDS_CONSTRAINTS}")
    return point


def _require_no_rest_on_a_slope(trajectory: Trajectory, look: Look, least: float) -> None:
    model, point, entries = trajectory.model, look.point, look.chart.entries
    moves = np.abs(trajectory.advance(point).w - point.w)[entries]
    resting = sloping(look, least, among=moves <= 4 * model.precision * np.abs(point.w[entries]))
    # Where a variance has all but vanished, sound steps become too short to be seen.
    if not resting or is_strained(model, point.w):
        return
    j = int(np.searchsorted(entries, resting[0]))
    low = look.lowest_along(look.alone * (np.arange(len(entries)) == j))
    old, gain = point.w[resting[0]], point.value - low.value
    what = (
        f"the iteration comes to rest on a slope: changing "
        f"{trajectory.space.entry_name(resting[0])} from {old:.6g} by "
        f"{low.w[resting[0]] - old:+.2g} lowers the objective by {gain:.3g}."
    )
    # Whatever the step returns is feasible, so a lower point among its results needs no more proof.
    if (
        not trajectory.subject.knows_feasible
        and not _follow(trajectory, low, 1).value < point.value - least
    ):
        raise Undecided(f"{what} {NEEDS_CONSTRAINTS}")
    why = partial(diagnose, trajectory, point, gain)
    raise Violation(what, f"at least {point.value}", low.value, why)


def _has_hidden_state(look: Look) -> bool:
    """Whether the objective ignores a whole parameter, such as statistics kept for the next step.

    A point of our choosing would be at odds with it.
    """
    chart, is_felt = look.chart, np.abs(look.slope) + np.abs(look.bend) > 0
    parts = [chart.model.space.part_at(entry) for entry in chart.entries]
    felt = {part.key for part, has_effect in zip(parts, is_felt, strict=True) if has_effect}
    return any(part.key not in felt and part.constraint.kind != "simplex" for part in parts)


CHECK = check(judge, examples=120, share=0.35, enough=0.1, fewest=4)
