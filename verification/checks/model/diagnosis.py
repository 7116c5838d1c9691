"""What the evidence says of a failure's cause. It is worked out once, for the case that is shown.

Plain EM for the ready families does not depend on the data's units or origin, nor on whether every
row appears twice. A step that does shows which kind of term it has.
"""

import math
from contextlib import suppress
from typing import Any

import numpy as np

from hrem_core.model.faults import Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.precision import DOUBLE
from hrem_core.model.steps import differs
from verification.checks.model.entries import listed
from verification.checks.model.subject import Subject
from verification.checks.model.trajectory import Trajectory
from verification.strategies.emissions import Arrays

DIFFERENT = 1e-7  # relative; well above rounding in a sound step
UNITS = {"x": 1, "means": 1, "variances": 2, "covariances": 2}  # powers of the data's unit
TINY = 1e-6  # of the objective's magnitude: what an inner solver's usual tolerance can cost
STEPS_TO_REST = 500


def diagnose(trajectory: Trajectory, point: Iterate, amount: float) -> str:
    """A few sentences on why the step from this point misses the objective by this amount."""
    if _looks_reversed(trajectory):
        return (
            "Every step raises the objective, so its sign looks reversed: hrem minimises it, so "
            "return minus the log-likelihood."
        )
    sentences, left = ["", _cause(trajectory, point)], 0.0
    with suppress(Fault, Excused):
        sentences[0], left = _where(trajectory, point)
    if max(amount, left) < TINY * trajectory.model.magnitude(point.value):
        slack = 10.0 ** math.ceil(math.log10(max(amount, trajectory.model.model.slack)) + 1)
        sentences.append(
            f"If the step has an inner solver, so little may be its tolerance: allow for that with "
            f"`slack = {slack:g}`."
        )
    return " ".join(filter(None, sentences))


def _looks_reversed(trajectory: Trajectory) -> bool:
    """Whether the steps from this and other starts all go uphill, as if it were a likelihood."""
    subject, firsts = trajectory.subject, []
    for model in [trajectory.model, *(subject.caller(*pair) for pair in subject.samples[-8:])]:
        values = [model.objective(w) for w in model.walk(model.example)]
        changes = np.diff(values) / model.magnitude(values[0])
        if (changes < -1e-9).any():
            return False
        firsts += changes[:1].tolist()
    return bool(np.mean(np.array(firsts) > 1e-4) > 0.8)


def _where(trajectory: Trajectory, point: Iterate) -> tuple[str, float]:
    """The entries with a slope where the step comes to rest, and the most that one could gain.

    If the E-step is right, only a wrong update leaves a slope there (Fisher's identity). Before
    the step has come to rest every entry has one, so nothing is said.
    """
    model, space = trajectory.model, trajectory.space
    for _ in range(STEPS_TO_REST):
        before, point = point, trajectory.advance(point)
        if not differs(model, before.w, point.w).any():
            break
    look = trajectory.look(point)
    noise = max(model.allowed_rise(point.value), 1e3 * abs(point.value - before.value))
    if not (is_sloping := look.gains > noise).any():
        return "", 0.0
    entries = look.chart.entries[np.argsort(-look.gains)[: is_sloping.sum()]].tolist()
    fact = f"Where the step comes to rest, the objective has a slope in {listed(space, entries)}."
    keys = {space.part_at(entry).key for entry in entries}
    is_elsewhere = [space.part_at(entry).key not in keys for entry in look.chart.entries]
    is_clear = any(is_elsewhere) and look.gains[is_elsewhere].max() < 1e-4 * look.gains.max()
    if len(keys) == 1 and is_clear:
        fact += f" So the fault bears on {min(keys)!r} alone, in its update or in the E-step."
    return fact, float(look.gains.max())


def _cause(trajectory: Trajectory, point: Iterate) -> str:
    subject, model = trajectory.subject, trajectory.model
    if "penalty" in subject.functions:
        return "Either the step is wrong, or it has a prior that `penalty` does not match."
    remedy = "a prior or regulariser that the objective lacks"
    if subject.model.is_ready_family and subject.precision == DOUBLE:
        with suppress(Fault, Excused):
            return _by_symmetry(subject, model.named(point.w), model.data, remedy)
    return f"Either the step is wrong, or it has {remedy}; these results cannot tell which."


def _by_symmetry(subject: Subject, params: Arrays, data: Arrays, remedy: str) -> str:
    def step(params: Arrays, data: Arrays) -> Arrays:
        model = subject.caller(params, data)
        return model.named(model.step(model.example))

    def value(params: Arrays, data: Arrays) -> float:
        model = subject.caller(params, data)
        return model.value(model.example)

    if "means" in params:
        origin = data["x"].mean(axis=0)
        far = params, data
        params, data = _mapped(params, -origin), _mapped(data, -origin)
        near = step(params, data)
        larger = step(_mapped(params, factor=1024), _mapped(data, factor=1024))
        if _differ(near, _mapped(larger, factor=1 / 1024), data):
            return (
                "The step changes with the data's units, which plain EM does not: it likely has "
                f"{remedy}. If that is meant, give it as `penalty`."
            )
        noise = abs(value(*far) - value(params, data))
        if noise > 1e-6 or _differ(near, _mapped(step(*far), -origin), data):
            return (
                "The result changes when the same data are moved to the origin: likely "
                "cancellation, as in E[x^2] - mean^2, unless a prior pulls the means to zero."
            )
    twice = {key: np.concatenate([value, value]) for key, value in data.items()}
    if _differ(step(params, data), step(params, twice), data):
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
    units = {key: np.abs(data["x"] if key == "means" else v).max() for key, v in first.items()}
    return not all(np.allclose(first[key], second[key], 0, DIFFERENT * units[key]) for key in first)
