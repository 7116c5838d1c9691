"""Examining the end points of a problem's runs, at no charge. This runs in a worker process."""

import math
from contextlib import suppress

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.methods.anderson import anderson
from hrem_core.model.endings import Ending, Examiner
from hrem_core.model.faults import Excused, Fault
from hrem_core.model.iterate import Iterate
from hrem_core.model.meaning import meaning
from hrem_core.model.packed import PackedModel
from hrem_core.model.space import as_lists
from hrem_core.running.driver import solve
from hrem_core.running.problem import Problem
from simulations.storage.examined import BestFit, End, FitDetails
from simulations.storage.records import Request

SAVINGS_SHARE = 0.2  # passes of the accelerator, for each call that the examination may make
TRIED_STARTS = 5  # for the accelerator, and for the model's own `fit`
CURVATURE_SECONDS = 10.0  # as counted, and never timed


def examine(model: PackedModel, request: Request) -> tuple[FitDetails, Iterate | None]:
    """The kinds of the ends, the best fit that is an optimum, and what that fit means."""
    examiner = Examiner(model, request.tolerance, request.calls)
    details, best = FitDetails(ends=[]), None
    assert details.ends is not None
    for end, is_listed in zip(request.ends, request.is_listed, strict=True):
        is_lower = best is None or end.value < best.value
        if end.has_collapsed:
            ending = Ending(Iterate(end.w, end.value), "degenerate")
        elif request.is_certified and end.is_cut_short and best is not None:
            continue  # K* is proven, so where it was heading changes nothing
        elif is_listed or is_lower:
            ending = examiner.examine(end.w)
        else:
            continue
        if ending.kind == "optimum" and (best is None or ending.point.value < best.value):
            best = ending.point
        is_bounded = ending.kind == "degenerate" and model.is_bounded_at(ending.point.w)
        details.ends.append(
            End(
                ended=end.value,
                has_collapsed=end.has_collapsed,
                value=ending.point.value,
                kind=ending.kind,
                is_bounded=is_bounded,
            )
        )
    if best is not None:
        details.resolution = examiner.resolution(best.value)
        details.best = _described(model, best, examiner.start, request)
        if not request.is_certified:
            most = 1 + int(SAVINGS_SHARE * request.calls / TRIED_STARTS)
            _add_savings(details, model, examiner, best.value + details.resolution, most)
    return details, best


def _described(model: PackedModel, best: Iterate, start: Array, request: Request) -> BestFit:
    space, most = model.space, math.sqrt(CURVATURE_SECONDS / (request.pass_seconds + 2e-5))
    found, errors = meaning(model, best, start, most), None
    if found.standard_errors is not None:
        numbers = found.standard_errors.astype(object)
        numbers[np.isnan(found.standard_errors)] = None
        errors = as_lists(space.unpack(numbers))
    is_on = np.isclose(best.w, [space.lower, space.upper], 1e-6, 1e-300).any(axis=0)
    faces = np.flatnonzero(is_on & ~space.held & (space.lower < space.upper))
    is_noise = (space.lower < 0) & (space.upper > 0) & (abs(best.w) < 1e-15 * abs(start))
    return BestFit(
        value=best.value,
        params=as_lists(model.named(np.where(is_noise, 0.0, best.w))),
        on_faces=[space.entry_name(j) for j in faces if space.part_at(j).constraint.is_pair],
        standard_errors=errors,
        free_parameters=found.free_parameters,
        flat_directions=found.flat_directions,
        rate=found.rate,
        not_identified=list(map(space.entry_name, found.not_identified)),
        on_bounds=list(map(space.entry_name, found.on_bounds)),
    )


def _add_savings(
    details: FitDetails, model: PackedModel, examiner: Examiner, goal: float, most: int
) -> None:
    """From a few starts: the passes of an accelerator, and what the model's own loop leaves."""
    passes, gains = [], []
    for rng in map(np.random.default_rng, range(TRIED_STARTS)):
        with suppress(Exception):  # a fault is for the checks and the runs to report
            problem = Problem(model, model.draw(rng), most, target=goal)
            if (result := solve(anderson, problem, rng)).value <= goal:
                passes.append(result.passes)
        if "fit" in model.functions:
            with suppress(Fault, Excused, InputError, TypeError, LookupError):
                w = model.space.pack(model.call("fit", model.named(model.draw(rng)))[0])
                if (ending := examiner.examine(w)).kind != "degenerate":
                    gains.append(model.kernels.objective(w) - ending.point.value)
    details.accelerated_passes = float(np.median(passes)) if passes else None
    details.left_by_fit = max(0.0, *gains) if gains and np.isfinite(gains).all() else None
