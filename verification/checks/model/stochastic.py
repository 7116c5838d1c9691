"""`subject.settled` for a step that draws random numbers: it wanders around the optimum.

We find the optimum, and walk a few steps from it, many times over. The walks are independent. Sound
ones scatter around the optimum, and those of a biased step go to one side. The first walks choose
the side, and the others are counted; so the count is binomial, whatever the noise is like.
"""

from functools import partial

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import MOST_TOGETHER, Look
from verification.checks.model.entries import listed, seen
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import NotJudged, Seen, Violation

BURN_IN, STEPS = 40, 3
CHOOSING, COUNTED = 20, 150  # walks
SOUND_SHARE = 0.7  # of the walks may go to one side, since few draws bring a small bias
FALSE_ALARM = 1e-9  # for each case


def judge_stochastic(trajectory: Trajectory) -> Seen:
    model, point = trajectory.model, trajectory.first()
    for _ in range(BURN_IN):
        point = trajectory.advance(point)
    look = _optimum_near(trajectory, point)
    walk, best = partial(_walk, trajectory, look), look.point
    first = np.array([walk() for _ in range(CHOOSING)])
    mean = first.mean(axis=0)
    model.space.mend(mean, best.w)
    # Draws that mostly repeat show no spread, and so hide the rare ones that balance them.
    repeats = len(np.unique(first, axis=0)) < CHOOSING / 2
    least = trajectory.least_gain(best) * (1000 if repeats else 1)
    excess = look.chart.value(mean) - best.value
    typical = np.mean([look.chart.value(w) for w in first]) - best.value
    if excess > max(least, typical / 2):
        entries = look.chart.entries
        bias = (mean - best.w)[entries] / look.unit * np.sqrt(np.maximum(look.bend, 0))
        from scipy.stats import binom  # slow to import, and seldom needed

        most = int(binom.isf(FALSE_ALARM, COUNTED, SOUND_SHARE))
        side = bias * np.sqrt(np.maximum(look.bend, 0)) / look.unit
        count = sum((walk() - best.w)[entries] @ side > 0 for _ in range(COUNTED))
        if count > most:
            order = np.argsort(-np.abs(bias))
            off = entries[order[np.abs(bias[order]) > np.abs(bias).max() / 3]].tolist()
            raise Violation(
                f"the step is biased: from the optimum, {count} of {COUNTED} walks "
                f"of {STEPS} steps end on the same side of it, above all in "
                f"{listed(model.space, off)}. Their mean is {excess:.3g} above the optimum",
                f"at most {most} on one side",
                count,
            )
    chance = f"a false alarm has a chance below {FALSE_ALARM:g} a case"
    return seen(look, f"tried for a bias; {chance}")


def _optimum_near(trajectory: Trajectory, point: Iterate) -> Look:
    for _ in range(12):
        look = trajectory.look(point)
        if not look.unit.size:
            raise NotJudged("no feasible move was found")
        low = look.lowest_along(look.newton() if len(look.curved) <= MOST_TOGETHER else look.alone)
        if point.value - low.value < trajectory.least_gain(point) / 10:
            break
        point = low
    trajectory.require_sound(look.point.w)
    return look


def _walk(trajectory: Trajectory, look: Look) -> Array:
    point = look.point
    try:
        for _ in range(STEPS):
            point = trajectory.advance(point)
    except Fault:  # we chose this point
        raise Excused from None
    return point.w
