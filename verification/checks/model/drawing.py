"""The checks that judge one start after another, and the starts that we make for them."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice
from random import Random
from typing import Any

import numpy as np

from hrem_core.model.sampling import sample
from verification.checks.model.cases import ModelCase, outline
from verification.checks.model.neighbourhood import Neighbourhood
from verification.checks.model.subject import Subject
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Check, Excluded, NotJudged, Violation
from verification.strategies import rules

VARIED = 0.5  # the standard deviation of a start's offset, in the units of `Neighbourhood`


def check(
    judge: Callable[[Trajectory], int | None],
    examples: int,
    share: float,
    enough: float = 0.5,
    fewest: int = 8,
) -> Check:
    """Judge from `fewest` to `examples` starts, as far as its `share` of the calls allows."""

    def made(subject: Subject, random: Random, effort: float) -> Iterator[ModelCase]:
        subject.calls = 0
        # Where `cases` gives many too, they get most of the calls.
        has_both = len(subject.cases.samples) > 6
        return islice(made_cases(subject, random), fewest if has_both else round(examples * effort))

    return Check(
        judge=lambda subject, case: judge(Trajectory(subject, case)),
        validate=validate,
        planned=made,
        cases=lambda subject: subject.cases.strategy,
        examples=examples,
        enough=enough,
        is_spent=lambda subject, tried, effort: (
            tried >= fewest and subject.calls > share * effort * subject.allowance
        ),
        shrink_seconds=7.0,
    )


def validate(subject: Subject, case: ModelCase) -> None:
    """Refuse a stored case that the model cannot take."""
    params, data = subject.cases.read(case)
    usual, *others = subject.cases.outlines()
    if not others and outline(params, data) != usual:
        raise ValueError(f"it has {outline(params, data)}, and the model takes {usual}")
    if "simulated" in case and "simulate" not in subject.functions:
        raise ValueError("its data are simulated, and the model defines no simulate")
    if subject.is_ready:
        rules.degenerate(params, data)


def made_cases(subject: Subject, random: Random, vary: bool = True) -> Iterator[ModelCase]:
    """The model's own starts, every other one varied; on its own data, and on simulated data.

    A `cases` that has only one case gets its start varied too.
    """
    cases = subject.cases
    if cases.own_data is None and not (len(cases.samples) == 1 and subject.knows_feasible and vary):
        return
    for number in count():
        case: ModelCase = dict(zip(("params", "data"), cases.samples[0], strict=True))
        if cases.own_data is not None:
            case = {"params": cases.own_start(random.getrandbits(63)), "data": None}
        rng = np.random.default_rng(random.getrandbits(63))
        with suppress(Violation, NotJudged, Excluded):  # then the plain case shows what is wrong
            if number % 3 == 2 and "simulate" in subject.functions:
                truth = [*Trajectory(subject, case).steps(5)][-1][1].params
                case["simulated"] = {"params": truth, "seed": random.getrandbits(63)}
            if number % 2 and vary:
                case |= _varied(Trajectory(subject, case), rng)
        yield case


def _varied(trajectory: Trajectory, rng: np.random.Generator) -> ModelCase:
    after = trajectory.advance(trajectory.first()).params
    near = Neighbourhood(trajectory.subject, trajectory.start, trajectory.data, [after])
    offset = VARIED * rng.standard_normal(near.size)
    for share in (1, 0.3, 0.1):
        if np.isfinite(near.value(share * offset)):
            return {"params": near.at(share * offset), "varied": True}
    return {}


def plain_cases(subject: Subject, random: Random, most: int) -> list[Any]:
    """Cases whose starts are just as the model gives them, for checks that judge many together."""
    strategy = subject.cases.strategy
    drawn = [] if strategy is None else sample(strategy, most, random.getrandbits(63))
    random.shuffle(drawn)
    own = islice(made_cases(subject, random, vary=False), most // 2 if drawn else most)
    return [*own, *drawn][:most]
