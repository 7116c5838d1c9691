"""On simulated data, the objective does not prefer other parameters to the true ones.

This sees a fault that the step and the objective share. Data sets are drawn at a truth t. Each
rival r is chosen from the earlier draws alone. If the objective is a negative log-likelihood, its
mean or twice it, the product of exp((objective(t) - objective(r)) / 2) over the draws is a
supermartingale. By Ville's inequality it ever passes 1e9 with probability at most 1e-9.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import log
from random import Random

import numpy as np

from hrem_core.model.door import Data
from hrem_core.model.space import Params
from verification.checks.model.cases import ModelCase
from verification.checks.model.drawing import plain_cases, validate
from verification.checks.model.subject import Subject
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Check, Excluded, NotJudged, Skipped, Violation

ODDS = 1e9
STRIDES = (0.1, 0.3, 1.0)  # of each rival, along the mean step from the truth
TRUTHS = 6  # at the default profile
FEWEST_DRAWS, MOST_DRAWS = 60, 300
SHARE = 0.12  # of the calls


def judge(subject: Subject, case: ModelCase) -> int:
    _require_simulate(subject)
    trajectory, rng = Trajectory(subject, case), np.random.default_rng(case["seed"])
    truth = trajectory.first().params
    drifts: list[Params] = []
    total = {
        name: np.zeros(value.shape) for name, value in truth.items() if value.dtype.kind == "f"
    }
    evidence = np.zeros(len(STRIDES))
    for draw in range(1, case["draws"] + 1):
        data = trajectory.simulate(truth, rng)
        if np.isnan(at_truth := _objective(subject, truth, data)):
            raise NotJudged("the objective has no value on simulated data")
        for j, stride in enumerate(STRIDES if drifts else ()):
            rival = truth | {
                name: (truth[name] + stride * total[name] / len(drifts))[()] for name in total
            }
            if not subject.why_infeasible(rival, trajectory.data):
                evidence[j] += np.fmax((at_truth - _objective(subject, rival, data)) / 2, -1e300)
        if np.logaddexp.reduce(evidence) - log(len(STRIDES)) > log(ODDS):
            raise _violation(drifts, draw)
        with suppress(Violation, NotJudged):
            after = subject.step(truth, data)
            drift = {name: after[name] - truth[name] for name in total}
            if all(np.isfinite(value).all() for value in drift.values()):
                drifts.append(drift)
                total = {name: total[name] + drift[name] for name in total}
    if len(drifts) < case["draws"] / 2:
        raise NotJudged("the step fails on most simulated data")
    return case["draws"]


def _objective(subject: Subject, params: Params, data: Data) -> float:
    """Without the penalty, which is meant to pull away from the truth."""
    with suppress(Violation, NotJudged):
        return subject.objective(params, data)
    return np.nan


def _violation(drifts: list[Params], draws: int) -> Violation:
    scores = {}
    for name in drifts[0]:
        values = np.array([drift[name] for drift in drifts])
        noise = values.std(axis=0) + 1e-3 * np.abs(values).max(initial=0.0) + 1e-300
        scores[name] = (np.abs(values.mean(axis=0)) / noise).max(initial=0.0)
    return Violation(
        f"over {draws} simulated data sets, the objective prefers other parameters to the true "
        f"ones, most clearly in {max(scores, key=scores.__getitem__)!r}. So the objective and "
        "simulate describe different models, and either may be wrong: look for a density that is "
        "not normalised, or a variance taken for a standard deviation",
        f"odds below {ODDS:.0e} against the truth",
        "higher odds",
    )


def _require_simulate(subject: Subject) -> None:
    if "simulate" not in subject.functions:
        also = "" if subject.model.constraints else "`constraints` and "
        raise Skipped(
            f"define {also}simulate(params, data, rng), to catch faults that the step and the "
            "objective share"
        )


def _truths(subject: Subject, random: Random, effort: float) -> Iterator[ModelCase]:
    """Starts, and in turn the parameters ten steps on from them."""
    _require_simulate(subject)
    draws = SHARE * effort * subject.allowance / (3 + len(STRIDES))
    truths = int(np.clip(draws // FEWEST_DRAWS, 2, TRUTHS * max(effort, 1)))
    draws = int(np.clip(draws / truths, FEWEST_DRAWS, MOST_DRAWS))
    for number, case in enumerate(plain_cases(subject, random, truths)):
        case = {"params": case["params"], "data": case["data"]}
        with suppress(Violation, NotJudged, Excluded):
            if number % 2 == 0:
                case["params"] = [*Trajectory(subject, case).steps(10)][-1][1].params
        yield case | {"seed": random.getrandbits(63), "draws": draws}


def _validate(subject: Subject, case: ModelCase) -> None:
    validate(subject, case)
    if not (1 <= case["draws"] <= MOST_DRAWS and case["seed"] >= 0):
        raise ValueError(f"draws must be from 1 to {MOST_DRAWS}, and the seed at least 0")


CHECK = Check(judge, _validate, planned=_truths)
