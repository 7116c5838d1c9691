"""The step is the M-step of the posterior, and is textbook EM where we know the family.

This sees steps that are sound and are not EM, such as a variance taken around the old mean. A model
claims to be plain EM by using a ready strategy, or by defining `posterior` and `m_step`.
"""

import numpy as np

from hrem_core.model.chart import varied
from hrem_core.model.iterate import Iterate
from verification.checks.model.drawing import check
from verification.checks.model.readings import Reading, readings
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import NotJudged, Seen, Skipped, Violation
from verification.oracles.families import textbook_objective, textbook_step
from verification.strategies import rules

_CAUSES = {
    "variances": "a variance around the old mean, a wrong divisor, or a regulariser",
    "covariances": "a covariance around the old mean, a wrong divisor, or a regulariser",
    "start": "counts that are not summed over all sequences, or a prior",
    "transitions": "counts that are not summed over all sequences, or a prior",
}
_UNKNOWN = "nothing was compared: that needs a ready strategy, or posterior and m_step of a mixture"


def judge(trajectory: Trajectory) -> Seen:
    model = trajectory.model.model
    has_halves = {"posterior", "m_step"} <= model.functions.keys()
    if model.stochastic or not (model.is_ready_family or has_halves):
        raise Skipped(_UNKNOWN)
    before = trajectory.first()
    after = trajectory.advance(before)
    trajectory.require_sound(after.w)
    compared = []
    if has_halves and "step" in model.found:
        _require_composition(trajectory, before, after)
        compared.append("step with m_step of posterior")
    if reading := _family(trajectory, before, after):
        compared.append("the objective with the textbook's")
        if "penalty" not in model.functions:
            _require_textbook_step(trajectory, reading, before, after)
            compared.append("the step with the textbook's")
    if not compared:
        raise Skipped("nothing was compared: this is not a family of mixtures that we know")
    rest = "" if reading else ". The family is not one that we know, so that is all"
    return Seen(f"compared {'; '.join(compared)}{rest}", rank=len(compared))


def _require_composition(trajectory: Trajectory, before: Iterate, after: Iterate) -> None:
    model = trajectory.model
    posterior = model.call("posterior", model.named(before.w))
    sums = np.sum(posterior, axis=-1) if np.ndim(posterior) == 2 else np.zeros(1)
    if not np.allclose(sums, 1, atol=1e-5):
        message = "posterior must return shape (rows, components), with each row summing to 1"
        raise Violation(message, 1, f"shape {np.shape(posterior)}, and sums such as {sums[0]}")
    composed = model.packed(model.call("m_step", posterior), "m_step")
    for part in model.space.parts:
        theirs, wanted = part.of(after.w), part.of(composed)
        allowed = max(1e-6, 1e3 * model.precision) * np.abs(wanted).max(initial=0.0)
        if not np.allclose(theirs, wanted, 0, allowed):
            message = f"step gives another {part.name!r} than m_step(posterior(params)) does"
            raise Violation(message, wanted, theirs)


def _family(trajectory: Trajectory, before: Iterate, after: Iterate) -> Reading | None:
    """The reading under which the objective is the textbook's, up to a constant and a factor."""
    model, rng = trajectory.model, np.random.default_rng(0)
    points = [before.w, *(varied(model, after.w, before.w, rng, 0.1) for _ in range(3)), after.w]
    for w in points:
        trajectory.require_sound(w)
    theirs = np.array([model.number("objective", w) for w in points])
    rises = theirs - theirs[-1]
    allowed = (
        10 * trajectory.least_gain(after) + max(1e-7, 300 * model.precision) * abs(theirs).max()
    )
    if not np.abs(rises).max() > 100 * allowed:
        raise NotJudged("the objective is flat nearby")
    for reading in readings(model):
        ours = np.array([reading.objective(model.named(w)) for w in points])
        expected = ours - ours[-1]
        factor = rises @ expected / (expected @ expected)
        if factor > 0 and np.abs(rises - factor * expected).max() <= allowed:
            return reading
        if model.model.is_ready_family:
            if not np.isfinite(factor):
                raise NotJudged("the objective is infinite nearby")
            raise Violation(
                "the objective is not the family's negative log-likelihood, even up to a constant "
                "and a positive factor: look for a missing term, or a prior that is no `penalty`",
                f"changes in proportion to {expected[:-1].tolist()}",
                rises[:-1],
            )
    return None


def _require_textbook_step(
    trajectory: Trajectory, reading: Reading, before: Iterate, after: Iterate
) -> None:
    """Weigh each difference by its effect on the likelihood, which ignores empty components."""
    model, data = trajectory.model, reading.data
    expected = textbook_step(reading.as_family(model.named(before.w)), data)
    theirs = reading.as_family(own := model.named(after.w))
    if rules.why_infeasible(expected) or rules.degenerate(expected, data):
        raise NotJudged("the fit collapsed")
    wanted = reading.as_theirs(expected, own)
    if model.why_infeasible(model.space.pack(wanted)):
        raise NotJudged("the textbook step is not feasible")
    level = textbook_objective(expected, data)
    allowed = max(1e-6, 1e3 * model.precision) * (1 + abs(level)) + 40 * trajectory.least_gain(
        after
    ) * ((1 + abs(level)) / model.magnitude(after.value))
    held = {role for role, name in reading.names.items() if name in model.model.fixed}
    held |= {"variances", "covariances"} if "means" in held else set()
    for role in (role for role in expected if role not in held):
        if not abs(textbook_objective(expected | {role: theirs[role]}, data) - level) <= allowed:
            name = reading.names[role]
            cause = _CAUSES.get(
                role, "a wrong posterior, missing weights, a prior, or a partial step"
            )
            message = f"the step's {name!r} is not that of textbook EM. A likely cause is {cause}"
            raise Violation(message, wanted[name], own[name])


CHECK = check(judge, examples=80, share=0.03, enough=0.25)
