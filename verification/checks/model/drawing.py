"""The checks that judge one start after another, and the starts that we make for them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import count, islice
from random import Random
from typing import Any

import numpy as np

from hrem_core.model.cases import sample
from hrem_core.model.chart import varied
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.space import Params, arrays_in
from verification.checks.model.subject import ModelCase, Subject
from verification.checks.model.trajectory import Trajectory
from verification.engine.check import Check, Excluded, NotJudged, Seen
from verification.strategies import rules

# However a case that we only prepare goes wrong, its check will report it.
ANY_EXIT = (Fault, Excused, NotJudged, Excluded)


def check(
    judge: Callable[[Trajectory], Seen | None],
    examples: int,
    share: float,
    enough: float = 0.5,
    fewest: int = 8,
) -> Check:
    """Judge from `fewest` to `examples` starts, as far as its `share` of the calls allows."""

    def made(subject: Subject, random: Random, effort: float) -> Iterator[ModelCase]:
        subject.model.calls.clear()
        # Where `cases` gives many too, they get most of the calls.
        has_both = len(subject.samples) > 6
        most = fewest if has_both else max(fewest, round(examples * effort / 5))
        return islice(made_cases(subject, random), most)

    def is_spent(subject: Subject, tried: int, effort: float) -> bool:
        spent = subject.calls / (share * subject.allowance)
        # One case of a very large model may cost many times the share.
        return (tried >= fewest and spent > effort) or (tried > 0 and spent > 10 * max(effort, 1))

    return Check(
        judge=lambda subject, case: judge(Trajectory(subject, case)),
        validate=validate,
        planned=made,
        cases=lambda subject: subject.strategy,
        examples=examples,
        enough=enough,
        is_spent=is_spent,
        shrinks=250,
    )


def validate(subject: Subject, case: ModelCase) -> None:
    """Refuse a stored case that the model cannot take."""
    usual, *others = {_outline(*pair) for pair in subject.samples}
    if not isinstance(case["params"], dict):
        raise ValueError("its params are not a dict")
    given = _outline(case["params"], subject.model.data if case["data"] is None else case["data"])
    if not others and given != usual:
        raise ValueError(f"it has {given}, and the model takes {usual}")
    params, data = subject.read(case)
    if "simulated" in case and "simulate" not in subject.functions:
        raise ValueError("its data are simulated, and the model defines no simulate")
    if subject.model.is_ready_family:
        rules.degenerate(params, data)


def _outline(params: Params, data: Mapping[str, Any]) -> str:
    """The names in a case, and the parameters' numbers of axes."""
    names = sorted(f"{key} ({np.ndim(array)}-D)" for key, _, array in arrays_in(params))
    return f"{', '.join(names)} on {', '.join(sorted(data))}"


def made_cases(subject: Subject, random: Random, vary: bool = True) -> Iterator[ModelCase]:
    """The model's own starts, every other one varied; on its own data, and on simulated data.

    A `cases` that has only one case gets its start varied too.
    """
    vary = vary and subject.knows_feasible
    if not subject.has_own_starts and not (len(subject.samples) == 1 and vary):
        return
    for number in count():
        case: ModelCase = dict(zip(("params", "data"), subject.samples[0], strict=True))
        if subject.has_own_starts:
            case = {"params": subject.own_start(random.getrandbits(63)), "data": None}
        rng = np.random.default_rng(random.getrandbits(63))
        with suppress(*ANY_EXIT):
            if number % 3 == 2 and "simulate" in subject.functions:
                truth = after_steps(Trajectory(subject, case), 5)
                case["simulated"] = {"params": truth, "seed": random.getrandbits(63)}
            if number % 2 and vary:
                model = Trajectory(subject, case).model
                moved = varied(model, model.example, model.walk(model.example)[:2][-1], rng, 0.5)
                case |= {"params": model.named(moved), "varied": True}
        yield case


def after_steps(trajectory: Trajectory, steps: int) -> Params:
    return trajectory.model.named([*trajectory.steps(steps)][-1][1].w)


def plain_cases(subject: Subject, random: Random, most: int) -> list[Any]:
    """Cases whose starts are just as the model gives them, for checks that judge many together."""
    strategy = subject.strategy
    drawn = [] if strategy is None else sample(strategy, most, random.getrandbits(63))
    random.shuffle(drawn)
    own = islice(made_cases(subject, random, vary=False), most // 2 if drawn else most)
    return [*own, *drawn][:most]
