"""The objective and the step are those of textbook EM.

This sees steps that are sound and are not EM, such as a variance taken around the old mean. It
needs a family that we know: a ready strategy, or parameters and data with the same names.
"""

import numpy as np

from hrem_core.model.door import Data
from hrem_core.model.space import NAMED, Params
from verification.checks.model.diagnosis import least_gain
from verification.checks.model.drawing import check
from verification.checks.model.neighbourhood import Neighbourhood
from verification.checks.model.trajectory import Iterate, Trajectory, distance, size
from verification.engine.check import NotJudged, Skipped, Violation
from verification.oracles.families import textbook_objective, textbook_step
from verification.strategies import rules

_EMISSIONS = ({"means", "covariances"}, {"means", "variances"}, {"rates"}, {"probabilities"})
_MIXINGS = ({"weights"}, {"start", "transitions"}, {"start", "transitions", "weights"})
_CAUSES = {
    "variances": "a variance around the old mean, a wrong divisor, or a regulariser",
    "covariances": "a covariance around the old mean, a wrong divisor, or a regulariser",
    "start": "counts that are not summed over all sequences, or a prior",
    "transitions": "counts that are not summed over all sequences, or a prior",
}
_UNKNOWN = (
    "this is not one of the ready families of mixtures and chains, under their names; with step, "
    "posterior and m_step, the three would be compared"
)


def judge(trajectory: Trajectory) -> None:
    subject, before = trajectory.subject, trajectory.first()
    after = trajectory.advance(before)
    is_split = {"step", "posterior", "m_step"} <= {*subject.model.found}
    if is_split:
        _require_composition(trajectory, before, after)
    data = _as_family(trajectory)
    if data is not None and _has_textbook_objective(trajectory, before, after, data):
        _require_textbook_step(trajectory, before, after, data)
    elif not is_split:
        raise Skipped(_UNKNOWN)


def _require_composition(trajectory: Trajectory, before: Iterate, after: Iterate) -> None:
    subject, data = trajectory.subject, trajectory.data
    posterior = subject.call("posterior", before.params, data)
    sums = np.sum(posterior, axis=-1) if np.ndim(posterior) == 2 else np.zeros(1)
    if not np.allclose(sums, 1, atol=1e-5):
        message = "posterior must return shape (rows, components), with each row summing to 1"
        raise Violation(message, 1, f"shape {np.shape(posterior)}, and sums such as {sums[0]}")
    composed = subject.like(before.params, subject.call("m_step", posterior, data), "m_step")
    trajectory.require_healthy(after.params)
    for name, value in composed.items():
        if not distance(value, after.params[name]) <= max(1e-6, 1e3 * subject.precision) * size(
            value
        ):
            message = f"step gives another {name!r} than m_step(posterior(params)) does"
            raise Violation(message, value, after.params[name])


def _as_family(trajectory: Trajectory) -> Data | None:
    """The data as the oracle takes them, if the model looks like one of the ready families."""
    subject, data = trajectory.subject, trajectory.data
    if subject.is_ready:
        return data
    names, declared = {*trajectory.start}, subject.model.constraints or {}
    is_named = any(names == emission | mixing for emission in _EMISSIONS for mixing in _MIXINGS)
    is_plain = declared and all(constraint.name in NAMED for constraint in declared.values())
    if not (is_named and is_plain and "x" in data and {*data} <= {"x", "lengths", "sample_weight"}):
        return None
    try:
        x = np.asarray(data["x"], float)
        family = data | {"x": x.reshape(len(x), -1)}
        if "transitions" in names:
            family["lengths"] = np.ravel(data.get("lengths", len(x))).astype(int)
        textbook_step(_with_feature_axis(trajectory.start, family), family)
    except (ValueError, TypeError, IndexError):
        return None
    return family


def _with_feature_axis(params: Params, data: Data) -> Params:
    """A model of one feature may leave that axis out."""
    leading = ("transitions" in params) + ("weights" in params)
    return {
        name: value[..., None]
        if name in ("means", "rates", "probabilities") and value.ndim == leading
        else value
        for name, value in params.items()
    }


def _has_textbook_objective(
    trajectory: Trajectory, before: Iterate, after: Iterate, data: Data
) -> bool:
    """Up to a constant and a positive factor. With its own data, another model is no fault."""
    subject = trajectory.subject
    near = Neighbourhood(subject, after.params, trajectory.data, [before.params])
    offsets = 0.1 * np.random.default_rng(0).standard_normal((2, near.size))
    points = [
        before.params,
        *filter(lambda p: not subject.why_infeasible(p, trajectory.data), map(near.at, offsets)),
        after.params,
    ]
    for params in points:
        trajectory.require_healthy(params)
    try:
        theirs = np.array([subject.objective(params, trajectory.data) for params in points])
    except Violation:  # we chose some of these points
        raise NotJudged("the objective fails nearby") from None
    ours = np.array([textbook_objective(_with_feature_axis(p, data), data) for p in points])
    rises, expected = theirs - theirs[-1], ours - ours[-1]
    if not (np.isfinite([rises, expected]).all() and np.abs(expected).max() > 1e-6):
        raise NotJudged("the objective is flat or infinite nearby")
    factor = rises @ expected / (expected @ expected)
    allowed = (
        10 * least_gain(trajectory, after)
        + max(1e-7, 300 * subject.precision) * np.abs(theirs).max()
    )
    if factor > 0 and np.abs(rises - factor * expected).max() <= allowed:
        return True
    if subject.is_ready:
        raise Violation(
            "the objective is not the family's negative log-likelihood, even up to a constant and "
            "a positive factor: look for a missing term, or a prior that belongs in `penalty`",
            f"changes in proportion to {expected[:-1].tolist()}",
            rises[:-1],
        )
    return False


def _require_textbook_step(
    trajectory: Trajectory, before: Iterate, after: Iterate, data: Data
) -> None:
    """Weigh each difference by its effect on the likelihood, which ignores empty components."""
    subject = trajectory.subject
    if "penalty" in subject.functions:
        return
    expected = textbook_step(_with_feature_axis(before.params, data), data)
    theirs = _with_feature_axis(after.params, data)
    reshaped = {
        name: np.reshape(value, after.params[name].shape) for name, value in expected.items()
    }
    if rules.why_infeasible(expected) or rules.degenerate(expected, data):
        raise NotJudged("the fit collapsed")
    if subject.why_infeasible(reshaped, trajectory.data):
        raise NotJudged("the textbook step is not feasible")
    level = textbook_objective(expected, data)
    allowed = max(1e-6, 1e3 * subject.precision) * (1 + abs(level)) + 40 * least_gain(
        trajectory, after
    )
    skipped = subject.fixed | ({"variances", "covariances"} if "means" in subject.fixed else set())
    for name in (name for name in expected if name not in skipped):
        if not abs(textbook_objective(expected | {name: theirs[name]}, data) - level) <= allowed:
            cause = _CAUSES.get(
                name, "a wrong posterior, missing weights, a prior, or a partial step"
            )
            message = f"the step's {name!r} is not that of textbook EM. A likely cause is {cause}"
            raise Violation(message, reshaped[name], after.params[name])


CHECK = check(judge, examples=80, share=0.03, enough=0.25)
