"""On simulated data, the objective does not prefer other parameters to the true ones.

This sees a fault that the step and the objective share. Data sets are drawn at a truth t, and each
rival r is chosen from the earlier draws alone. If the objective is c times minus the
log-likelihood, the product of exp((objective(t) - objective(r)) / T) over the draws is a
supermartingale for any T >= c. By Ville's inequality it ever passes 1e9 with probability at most
1e-9. The scale c is measured: it is the variance of a slope, over the mean of the curvature.
"""

import math
import pickle
from collections.abc import Iterator
from contextlib import suppress
from random import Random

import numpy as np

from hrem_core.contract import Array
from hrem_core.model.caller import Caller
from hrem_core.model.chart import varied
from hrem_core.model.faults import Excused, Fault
from verification.checks.model.drawing import ANY_EXIT, after_steps, plain_cases, validate
from verification.checks.model.subject import ModelCase, Subject
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Check, NotJudged, Seen, Skipped, Violation

ODDS = 1e9
STRIDES = (0.3, 1.0, 3.0)  # of each rival, along the mean step from the truth
TRUTHS = 4  # at the default profile
FEWEST_DRAWS, MOST_DRAWS = 100, 300
MEASURING = 20  # draws that give the scale before any is counted
SCALE_DRAWS = 800  # before the scale is held against `likelihood`
SHARE = 0.4  # of the calls


class Draws:
    """Data sets from one truth, and the objective's slope and curvature along one line."""

    def __init__(self, trajectory: Trajectory, seed: int) -> None:
        self.trajectory, self.rng = trajectory, np.random.default_rng(seed)
        self.truth = trajectory.first().w
        self.sides: list[Array] = []
        self.slopes: list[float] = []
        self.bends: list[float] = []

    def next(self) -> tuple[Caller, float]:
        """The model on new data, and its objective at the truth."""
        model = self.trajectory.model.on(self.trajectory.simulate(self.truth, self.rng))
        if not math.isfinite(at_truth := _objective(model, self.truth)):
            raise NotJudged("the objective has no value on simulated data")
        if self.sides:
            up, down = (_objective(model, w) - at_truth for w in self.sides)
            if math.isfinite(up + down):
                self.slopes.append((up - down) / 2)
                self.bends.append(up + down)
        return model, at_truth

    def measure_along(self, direction: Array) -> None:
        chart = self.trajectory.chart(self.truth)
        room = np.minimum(chart.below, chart.above) / 20
        move = np.clip(direction[chart.entries] / 10, -room, room)
        self.sides = [chart.at(move), chart.at(-move)] if move.any() else []

    @property
    def scale(self) -> float:
        """NaN until it has been measured."""
        if len(self.bends) < MEASURING or not (np.mean(self.bends) > 0 < np.ptp(self.slopes)):
            return math.nan
        return float(np.var(self.slopes, ddof=1) / np.mean(self.bends))

    @property
    def scale_error(self) -> float:
        """The standard error of its logarithm, from the draws' own tails."""
        squares = (np.array(self.slopes) - np.mean(self.slopes)) ** 2
        variance = sum(np.var(terms) / np.mean(terms) ** 2 for terms in (squares, self.bends))
        return math.sqrt(variance / len(self.slopes))


def judge(subject: Subject, case: ModelCase) -> Seen:
    _require_simulate(subject)
    draws = Draws(Trajectory(subject, case), case["seed"])
    drifts: list[Array] = []
    gains: list[list[float]] = []
    total, evidence = np.zeros_like(draws.truth), np.zeros(len(STRIDES))
    for _ in range(case["draws"]):
        temperature = 2 * draws.scale  # twice, to allow for the error in measuring it
        model, at_truth = draws.next()
        if temperature > 0:
            rivals = (_rival(model, draws.truth, s * total / len(drifts)) for s in STRIDES)
            gains.append([at_truth - _objective(model, rival) for rival in rivals])
            evidence += np.nan_to_num(gains[-1], nan=0.0, posinf=0.0, neginf=-np.inf) / temperature
            if _is_beyond_chance(evidence, gains):
                raise _violation(model, drifts)
        with suppress(Fault, Excused):
            if np.isfinite(drift := model.step(draws.truth) - draws.truth).all():
                drifts.append(drift)
                total += drift
        if not draws.sides and len(drifts) > 1:
            draws.measure_along(drifts[-1] - drifts[0])
    if len(gains) < (case["draws"] - MEASURING) / 2:
        raise NotJudged("the step fails on most simulated data, or they hardly vary")
    if not subject.model.likelihood:
        return Seen(
            "the objective's scale is not judged without `likelihood`", examples=case["draws"]
        )
    _require_scale_of_one(draws)
    return Seen("the objective has the scale of a log-likelihood", examples=case["draws"])


def _is_beyond_chance(evidence: Array, gains: list[list[float]]) -> bool:
    """The bound assumes that the rival's gains vary no more than the scale allows, so check it."""
    if (best := evidence.max()) < math.log(len(STRIDES) * ODDS):
        return False
    own = np.nan_to_num(gains, posinf=0.0)[:, evidence.argmax()]
    return bool(best < math.inf and own.sum() ** 2 > math.log(ODDS) * len(own) * own.var())


def _require_scale_of_one(draws: Draws) -> None:
    for _ in range(SCALE_DRAWS):
        if not abs(math.log(draws.scale)) > 2 * draws.scale_error:
            return
        draws.next()
    if abs(math.log(draws.scale)) > 0.1 + 6 * draws.scale_error:
        raise Violation(
            f"`likelihood` is true, but the objective is about {draws.scale:.2g} times minus the "
            "log-likelihood of what `simulate` draws. It may be a mean, a deviance or a weighted "
            "sum; standard errors from it would be wrong",
            "a scale of 1",
            draws.scale,
        )


def _rival(model: Caller, truth: Array, move: Array) -> Array:
    model.space.pull_inside(rival := truth + move, truth)
    return rival


def _objective(model: Caller, w: Array) -> float:
    """Without the penalty, which is meant to pull away from the truth."""
    with suppress(Fault, Excused):
        return model.number("objective", w) if model.allows(w) else math.nan
    return math.nan


def _violation(model: Caller, drifts: list[Array]) -> Violation:
    noise = np.std(drifts, axis=0) + 1e-3 * np.abs(drifts).max(axis=0) + 1e-300
    entry = int((np.abs(np.mean(drifts, axis=0)) / noise * ~model.space.held).argmax())
    return Violation(
        f"over {len(drifts)} simulated data sets, the objective prefers other parameters to the "
        f"true ones, most clearly in {model.space.entry_name(entry)}. So the objective and "
        "simulate describe different models, and either may be wrong: look for a density that is "
        "not normalised, or a variance taken for a standard deviation",
        f"odds below {ODDS:.0e} against the truth",
        "higher odds",
    )


def _require_simulate(subject: Subject) -> None:
    if "simulate" not in subject.functions:
        raise Skipped(
            "define simulate(params, data, rng), to catch faults that the step and the objective "
            "share"
        )


def _unused_by_simulate(trajectory: Trajectory) -> set[str]:
    """The parameters that can be changed with no effect on the data drawn under any seed."""
    model, truth = trajectory.model, trajectory.first().w
    after = model.step(truth)
    other = varied(model, truth, after, np.random.default_rng(0), 1.0)
    other[model.space.held] = after[model.space.held]

    def drawn(w: Array, seed: int) -> bytes:
        return pickle.dumps(trajectory.simulate(w, np.random.default_rng(seed)))

    unused, seeds = set(), range(30)  # a chain's first state is only one draw in each
    for part in model.space.parts:
        changed = truth.copy()
        changed[part.where] = other[part.where]
        if part.constraint.kind == "simplex" and not model.space.held[part.where].any():
            part.of(changed)[...] = np.roll(part.of(other), 1, -1)  # it may be all but certain
        if (changed != truth).any() and all(drawn(changed, s) == drawn(truth, s) for s in seeds):
            unused.add(part.name)
    return unused


def _truths(subject: Subject, random: Random, effort: float) -> Iterator[ModelCase]:
    """Starts, and in turn the parameters ten steps on from them."""
    _require_simulate(subject)
    draws = SHARE * effort * subject.allowance / (5 + len(STRIDES))
    truths = int(np.clip(draws // FEWEST_DRAWS, 2, TRUTHS * max(effort, 1)))
    draws = int(np.clip(draws / truths, FEWEST_DRAWS, MOST_DRAWS))
    cases = [
        {key: case[key] for key in ("params", "data")}
        for case in plain_cases(subject, random, truths)
    ]
    with suppress(*ANY_EXIT):
        if unused := set.intersection(
            *(_unused_by_simulate(Trajectory(subject, c)) for c in cases)
        ):
            raise Skipped(
                f"simulate does not use {min(unused)!r}, as with a variational parameter, so the "
                "truth need not be the best fit"
            )
    for number, case in enumerate(cases):
        with suppress(*ANY_EXIT):
            if number % 2 == 0:
                case["params"] = after_steps(Trajectory(subject, case), 10)
        yield case | {"seed": random.getrandbits(63), "draws": draws}


def _validate(subject: Subject, case: ModelCase) -> None:
    validate(subject, case)
    if not (1 <= case["draws"] <= MOST_DRAWS and case["seed"] >= 0):
        raise ValueError(f"draws must be from 1 to {MOST_DRAWS}, and the seed at least 0")


CHECK = Check(judge, _validate, planned=_truths)
