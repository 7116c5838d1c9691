"""Whether a changed step is harmful, by comparison with the sound one. It uses no check.

The step is run from each of the model's own starts and cases, until its first defect. A defect
counts only at a point from which the sound step runs well.
"""

from copy import deepcopy
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hrem_core.model.cases import sample, split_case
from hrem_core.model.data import Vault

STARTS, CASES = 5, 20
GLANCE, LAP, LONG, LONGEST = 3, 10, 300, 1500  # numbers of steps
FAINT, CLEAR, LARGE = 1e-9, 1e-6, 1e-3  # changes of the objective, as shares of 1 + its size
STALLED, MOVING = 1e-4, 1e-2  # a lap's gain, as shares of the gain of a sound lap
LOOSE = 1e-5  # allowed in a constraint, which may be computed in single precision


class Finding(NamedTuple):
    """`label` is "crude" or "subtle" if it is harmful, and otherwise "unclear" or "harmless"."""

    label: str
    why: str


class Defect(Exception):
    """Its arguments are those of a `Finding`."""


class Oracle:
    def __init__(self, sound):
        self.runs = [Run(sound, params, data) for params, data in starts_of(sound)]

    def classify(self, step):
        """After a subtle defect, the other starts are only glanced at, for a crude one."""
        found = {}
        astray = 0
        for run in self.runs:
            finding = run.follow(step, GLANCE if "subtle" in found else LONGEST)
            if finding.label == "crude":
                return finding
            found.setdefault(finding.label, finding)
            astray += finding.label == "astray"
        if finding := found.get("subtle") or found.get("unclear"):
            return finding
        if astray > sum(run.end is not None for run in self.runs) / 3:
            return Finding("unclear", f"from {astray} starts, it {found['astray'].why}")
        if "harmless" not in found:
            return Finding("unclear", "no run could be judged")
        return Finding("harmless", f"no defect; {astray} of {len(self.runs)} runs end worse")


def starts_of(model):
    """Pairs of parameters and data."""
    drawn = [] if model.cases is None else sample(model.cases, CASES, seed=1)
    pairs = [split_case(model, case) for case in drawn]
    for seed in range(STARTS * ("start" in model.found)):
        pairs.append((model.start(np.random.default_rng(seed), Vault(model.data)), model.data))
    return pairs


def step_of(module):
    """A module's step, or that which its two halves make."""
    if hasattr(module, "step"):
        return module.step
    return lambda params, data: module.m_step(module.posterior(params, deepcopy(data)), data)


class Run:
    """One start of the sound model, from which other steps can be followed."""

    @np.errstate(all="ignore")
    def __init__(self, model, start, data):
        self.model, self.start, self.data = model, start, data
        values = self.sound_values(start, LONG // 3)
        self.end = values and values[-1]
        self.noise = _largest_rise(values or [])

    @np.errstate(all="ignore")
    def follow(self, step, steps):
        """A `Finding`, whose label may also be "astray" or "unjudged"."""
        point, values, doubt = self.start, [self.call_objective(self.start)], None
        for count in range(1, steps + 1):
            value = values[-1]
            try:
                after, new = self.advance(step, point)
                if (rise := new - value - self.model.slack) > self.margin(CLEAR, value):
                    raise Defect("subtle", f"raises the objective by {new - value:.3g}")
            except Defect as defect:
                label, why = defect.args
                if self.sound_values(point, 2 * LAP):
                    return Finding(label, f"step {count} {why} (from {value:.6g})")
                return self.astray("comes to a point where the sound step fails too")
            if rise > self.margin(FAINT, value):
                doubt = Finding("unclear", f"a faint rise, {rise:.3g} from {value:.6g}")
            point = after
            values.append(new)
            if count % LAP == 0 and (end := self.judge_lap(point, values)):
                return doubt if doubt and end.label == "harmless" else end
        return Finding("unjudged", "")

    def judge_lap(self, point, values):
        """The finding of a run that has come to this point, or None if it should go on."""
        value, gain = values[-1], values[-1 - LAP] - values[-1]
        steps = len(values) - 1
        if gain > self.margin(FAINT, value) and steps % LONG:
            return None
        if not (ahead := self.sound_values(point, LAP)):
            return self.astray("comes to a point where the sound step fails")
        if (left := value - ahead[-1]) <= self.margin(FAINT, value):
            is_worse = self.end is not None and value - self.end > self.margin(LARGE, value)
            return self.astray("ends worse") if is_worse else Finding("harmless", "")
        if steps % LONG:
            return None
        if gain >= MOVING * left:
            return Finding("harmless", "")
        is_stuck = gain < STALLED * left and left > self.margin(CLEAR, value)
        if not is_stuck and steps < LONGEST:
            return None
        why = f"ends at {value:.6g}, from which {LAP} sound steps gain {left:.3g}"
        return Finding("subtle" if is_stuck else "unclear", why)

    def astray(self, why):
        return Finding("unjudged" if self.end is None else "astray", why)

    def margin(self, share, value):
        """A change of the objective that the rounding seen in the sound run cannot explain."""
        return max(share * (1 + abs(value)), 100 * self.noise)

    def sound_values(self, point, steps):
        """The objective along a run of the sound step, or None if that does not go well."""
        if self.is_degenerate(point):
            return None
        values = [self.call_objective(point)]
        for _ in range(steps):
            try:
                point, value = self.advance(self.model.functions["step"], point)
            except Defect:
                return None
            if not value - values[-1] <= CLEAR * (1 + abs(value)) + self.model.slack:
                return None
            values.append(value)
        return None if self.is_degenerate(point) else values

    def advance(self, step, point):
        """The next point and its objective, or a `Defect`."""
        try:
            after = self.call(step, point)
            if _shapes(after) != _shapes(point):
                raise Defect("crude", "returns the wrong shapes")
            if not all(np.isfinite(a).all() for v in after.values() for a in _arrays(v)):
                raise Defect("crude", "returns values that are not finite")
            if broken := self.broken_constraint(after):
                raise Defect("subtle", f"breaks {broken}")
            if not np.isfinite(value := self.call_objective(after)):
                raise Defect("crude", "makes the objective infinite or NaN")
        except Defect:
            raise
        except Exception as error:
            raise Defect("crude", f"raises {type(error).__name__}") from error
        return after, value

    def broken_constraint(self, params):
        for name, constraint in self.model.constraints.items():
            if not (
                constraint.is_guess or all(_keeps(constraint, a) for a in _arrays(params[name]))
            ):
                return f"the constraint of {name}"
        for name, mask in self.model.fixed.items():
            olds, news = _arrays(self.start[name]), _arrays(params[name])
            masks = mask if isinstance(mask, list) else [mask] * len(olds)
            for held, old, new in zip(masks, olds, news, strict=True):
                if np.any(held & ~np.isclose(old, new, rtol=LOOSE, atol=0)):
                    return f"the fixed entries of {name}"
        feasible = self.model.functions.get("feasible")
        return "feasible" if feasible and not self.call(feasible, params) else ""

    def is_degenerate(self, params):
        degenerate = self.model.functions.get("degenerate")
        return degenerate and self.call(degenerate, params)

    def call_objective(self, params):
        terms = filter(None, map(self.model.functions.get, ("objective", "penalty")))
        return sum(float(self.call(term, params)) for term in terms)

    def call(self, function, params):
        return function(deepcopy(params), deepcopy(self.data))


def _keeps(constraint, array):
    if constraint.kind == "covariance":
        is_symmetric = np.abs(array - array.mT).max() <= LOOSE * np.abs(array).max()
        return is_symmetric and np.linalg.eigvalsh(array).min() > 0
    if constraint.kind == "simplex" and np.abs(array.sum(axis=-1) - 1).max() > LOOSE:
        return False
    low, high = constraint.low, constraint.high
    return np.all((array >= low - LOOSE * abs(low)) & (array <= high + LOOSE * abs(high)))


def _arrays(value):
    try:
        return [np.asarray(value)]
    except ValueError:  # a list of unequal arrays
        return [np.asarray(item) for item in value]


def _shapes(params):
    return {name: [array.shape for array in _arrays(value)] for name, value in params.items()}


def _largest_rise(values):
    return max([0.0, *(after - before for before, after in pairwise(values))])
