"""The iteration does not, as a rule, end on saddle points.

No move of one entry is downhill at a saddle, so `subject.settled` passes it. Sound EM ends on one
now and then, so this check judges a rate, by Wald's sequential test.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import log
from random import Random
from typing import Any

import numpy as np

from hrem_core.model.chart import varied
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.look import MOST_TOGETHER
from verification.checks.model.drawing import plain_cases, validate
from verification.checks.model.subject import Subject
from verification.checks.model.trajectory import Trajectory
from verification.engine import exact_json
from verification.engine.check import Check, Excluded, NotJudged, Seen, Skipped, Violation

SOUND_RATE, FAULTY_RATE = 0.2, 0.8
ACCUSE, ACQUIT = 1e8, 1e-3  # likelihood ratios; a sound model reaches the first at most once in 1e8
MOST_CASES = 48
SHARE = 0.1  # of the calls


def judge(subject: Subject, batch: dict[str, Any]) -> Seen:
    if subject.model.stochastic:
        raise Skipped("the noise of a stochastic step takes it off any saddle")
    if not subject.knows_feasible:
        raise Skipped("declare `constraints`, so that all parameters can be moved together")
    subject.model.calls.clear()
    evidence, saddles, judged = 0.0, list[str](), 0
    for case in batch["cases"]:
        with suppress(NotJudged, Excused, Excluded):
            if saddle := _way_down(Trajectory(subject, case)):
                saddles.append(saddle)
                evidence += log(FAULTY_RATE / SOUND_RATE)
            else:
                evidence += log((1 - FAULTY_RATE) / (1 - SOUND_RATE))
            judged += 1
        is_spent = subject.calls > SHARE * subject.allowance and evidence <= 0
        if not log(ACQUIT) < evidence < log(ACCUSE) or (is_spent and judged >= 2):
            break
    # With only a few distinct starts there is no sample, and no chance: all of them were tried.
    if evidence >= log(ACCUSE) or len(saddles) == len(batch["cases"]):
        raise Violation(
            f"{len(saddles)} of {judged} descents end on a saddle: {saddles[0]}. Likely the start "
            "gives two components the same values, or the E-step does not tell them apart",
            "a local minimum",
            "a saddle",
        )
    if not judged:
        raise NotJudged("every fit collapsed")
    return Seen(
        f"{len(saddles)} of {judged} descents were seen to end on a saddle", examples=judged
    )


def _way_down(trajectory: Trajectory) -> str:
    """How a joint move leads down from where the iteration ends; or "" if none does."""
    with suppress(Fault):  # the other checks report it
        point, _ = trajectory.settle(trajectory.first())
        low = _lower_nearby(trajectory, point)
        gain = point.value - low.value
        # On a plateau, or short of its end, the descent goes on by itself.
        if (
            gain > 10 * trajectory.least_gain(point)
            and trajectory.settle(point)[0].value > point.value - gain / 100
        ):
            moves = np.abs(low.w - point.w) / trajectory.model.units(point.w)
            name = trajectory.space.part_at(int(moves.argmax())).name
            return f"moving several entries at once, above all in {name!r}, gains {gain:.3g}"
    return ""


def _lower_nearby(trajectory: Trajectory, point: Iterate) -> Iterate:
    """Along the negative curvature. In a large model, the step itself finds that from a nudge."""
    model = trajectory.model
    if len(trajectory.chart(point.w).entries) <= MOST_TOGETHER:
        return trajectory.look(point).way_down()
    nudged = varied(model, point.w, model.example, np.random.default_rng(0), 0.01)
    return trajectory.settle(Iterate(nudged, np.inf))[0]


def _batch(subject: Subject, random: Random, effort: float) -> Iterator[dict[str, Any]]:
    """A start that came twice would count its one saddle twice."""
    cases = plain_cases(subject, random, MOST_CASES)
    yield {"cases": list({str(exact_json.encode(case)): case for case in cases}.values())}


def _validate(subject: Subject, batch: dict[str, Any]) -> None:
    if not batch["cases"]:
        raise ValueError("it has no cases")
    for case in batch["cases"]:
        validate(subject, case)


CHECK = Check(judge, _validate, planned=_batch)
