"""What the evidence says of a failure's cause.

Plain EM for the ready families does not depend on the data's units or origin, nor on whether every
row appears twice. A step that does shows which kind of term it has.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from hrem_core.model.precision import DOUBLE
from verification.checks.model.subject import Subject
from verification.checks.model.trajectory import Iterate, Trajectory, distance, size
from verification.engine.check import NotJudged, Violation
from verification.strategies.emissions import Arrays

GAIN = 1e-7  # of 1 + |objective|: what a move must gain to count
DIFFERENT = 1e-7  # relative; well above rounding in a sound step
UNITS = {"x": 1, "means": 1, "variances": 2, "covariances": 2}  # powers of the data's unit


def diagnose(trajectory: Trajectory, point: Iterate, after: Iterate | None = None) -> str:
    """A sentence or two on why the step from this point does not serve the objective."""
    if _looks_reversed(trajectory):
        return (
            "Every step raises the objective, so its sign looks reversed: hrem minimises it, so "
            "return minus the log-likelihood."
        )
    return (_culprit(trajectory, point, after) if after else "") + _cause(trajectory, point)


def _looks_reversed(trajectory: Trajectory) -> bool:
    """Whether the steps from this and other starts all go uphill, as if it were a likelihood."""
    subject, changes = trajectory.subject, []
    for params, data in [(trajectory.start, trajectory.data), *subject.cases.samples[-8:]]:
        with suppress(Violation, NotJudged):
            values = [subject.value(params, data)]
            for _ in range(4):
                values.append(subject.value(params := subject.step(params, data), data))
            changes.append(np.diff(values) / (1 + abs(values[0])))
    firsts, all_steps = np.reshape(changes, (-1, 4))[:, 0], np.ravel(changes)
    return bool(np.mean(firsts > 1e-4) > 0.8 and not (all_steps < -1e-9).any())


def least_gain(trajectory: Trajectory, point: Iterate) -> float:
    """The least fall of the objective that is clearly more than rounding."""
    share = max(GAIN, 300 * trajectory.subject.precision)
    return share * (1 + abs(point.value)) + rounding_in_objective(trajectory, point)


def _culprit(trajectory: Trajectory, before: Iterate, after: Iterate) -> str:
    """The parameter whose update does the most harm: undoing it lowers the objective most."""
    undone = {
        name: trajectory.subject.value_or_nan(after.params | {name: value}, trajectory.data)
        for name, value in before.params.items()
    }
    helpful = {name: value for name, value in undone.items() if value < after.value}
    if len(undone) < 2 or not helpful:
        return ""
    return f"The update of {min(helpful, key=helpful.__getitem__)!r} does the most harm. "


def _cause(trajectory: Trajectory, point: Iterate) -> str:
    subject = trajectory.subject
    lacks = "`penalty` does not match" if "penalty" in subject.functions else "the objective lacks"
    remedy = f"a prior or regulariser that {lacks}"
    if subject.is_ready and subject.precision == DOUBLE:
        with suppress(Violation, NotJudged):
            return _by_symmetry(subject, point.params, trajectory.data, remedy)
    return f"Either the step is wrong, or it has {remedy}; these results cannot tell which."


def rounding_in_objective(trajectory: Trajectory, point: Iterate) -> float:
    """How far the objective moves when the data move by a few units in their last place.

    No code can be asked for more, and far from the origin that exceeds the threshold
    for a rise. It is scaled down from a larger move, so an objective that cancels gains nothing.
    """
    rng, last_places = np.random.default_rng(0), 8 * trajectory.subject.precision
    move = max(1e-11, last_places)

    def shaken(value: Any) -> Any:
        if isinstance(value, list):
            return [shaken(part) for part in value]
        if not isinstance(value, np.ndarray) or value.dtype.kind != "f" or not value.size:
            return value
        spread = np.ptp(value, axis=0)
        is_far = (spread > 0) & ((10 * spread < np.abs(value).max(axis=0)) | (move > 1e-11))
        return value * (1 + is_far * move * rng.standard_normal(value.shape))

    changes = [0.0]
    for _ in range(4):
        with suppress(Violation, NotJudged):
            data = {key: shaken(value) for key, value in trajectory.data.items()}
            changes.append(abs(trajectory.subject.value(point.params, data) - point.value))
    return float(max(filter(np.isfinite, changes)) * last_places / move)


def _by_symmetry(subject: Subject, params: Arrays, data: Arrays, remedy: str) -> str:
    if "penalty" in subject.functions:
        return f"Either the step is wrong, or it has {remedy}."
    if "means" in params:
        origin = data["x"].mean(axis=0)
        far = params, data
        params, data = _mapped(params, -origin), _mapped(data, -origin)
        near = subject.step(params, data)
        larger = subject.step(_mapped(params, factor=1024), _mapped(data, factor=1024))
        if _differ(near, _mapped(larger, factor=1 / 1024), data):
            return (
                "The step changes with the data's units, which plain EM does not: it likely has "
                f"{remedy}. If that is meant, give it as `penalty`."
            )
        noise = abs(subject.value(*far) - subject.value(params, data))
        if noise > 1e-6 or _differ(near, _mapped(subject.step(*far), -origin), data):
            return (
                "The result changes when the same data are moved to the origin: likely "
                "cancellation, as in E[x^2] - mean^2, unless a prior pulls the means to zero."
            )
    twice = {key: np.concatenate([value, value]) for key, value in data.items()}
    if _differ(subject.step(params, data), subject.step(params, twice), data):
        return (
            "The step changes when all the data are repeated, which plain EM does not: it has a "
            f"wrong count, or {remedy}."
        )
    return (
        "This is likely a true error, unless the step keeps a bound that `feasible` does not "
        "state: a prior would make it depend on the data's amount or units, and it does not."
    )


def _mapped(arrays: Arrays, shift: Any = 0.0, factor: float = 1.0) -> Arrays:
    """The same parameters or data with another origin or unit."""
    return arrays | {
        key: (arrays[key] + (shift if power == 1 else 0.0)) * factor**power
        for key, power in UNITS.items()
        if key in arrays
    }


def _differ(first: Arrays, second: Arrays, data: Arrays) -> bool:
    units = {key: size(data["x"] if key == "means" else value) for key, value in first.items()}
    return not all(distance(first[key], second[key]) <= DIFFERENT * units[key] for key in first)
