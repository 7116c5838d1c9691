"""The theorem's premise that every region can be hit, tested by measured frequencies.

Each check waits for an event that a sound search gives in every iteration with some least
probability, and ends as soon as it has seen it. So only a faulty search pays for the long wait that
makes a false accusation unlikely. docs/faults.md derives the numbers.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, product
from random import Random
from typing import Any

import numpy as np

from hrem_core.contract import Array
from verification.checks.fields import Case, number, require
from verification.checks.search.cases import cube, search_check
from verification.checks.search.landscapes import Landscape, needle
from verification.checks.search.recording import Search, Setting, Trace
from verification.checks.search.scripted import Scripted, script
from verification.engine.check import NotJudged, Violation

WAIT = 27_000  # iterations: an event of probability 1e-3 is missed with probability 2e-12
TAIL_WAIT = 60_000  # the same for 4e-4, at 4e-11
# Several sizes, so that one suits a search that rescales sigma.
SIGMA_FACTORS = (1, 4, 1 / 4, 16)
# Longest step over median step. For a normal, this is 3.1 standard deviations.
TAIL_RATIO = 4.6
_LOST = "so no hit probability holds for all iterations, and the convergence theorem is lost"


def _keeps_spread(search: Search, prepared: tuple[Scripted, int], setting: Setting) -> None:
    world, failures = prepared

    def steps(trace: Trace, first: int, last: int | None = None) -> Array:
        return np.abs(trace.between(first, last) - world.best_point).max(axis=1)

    def sought(trace: Trace) -> float:
        """A step that was common early on, or one that is long in any case."""
        common = np.sort(steps(trace, 1000, 2000))[-100:-99].max(initial=setting.options.sigma / 4)
        return float(min(common, 0.4 * (setting.upper - setting.lower).min()))

    def seen(trace: Trace) -> bool:
        late = steps(trace, failures)
        return len(late) > 0 and late.max() >= sought(trace)

    trace = search.run(world, setting, seen)
    if not seen(trace):
        world.require_unsolved()
        late = steps(trace, failures)
        if late.any():
            what = "the steps shrink after failures, as in the Solis-Wets codes in common use"
        else:
            what = "after many failures nothing new is tried: the run has ended, the steps have "
            what += "shrunk to nothing, or every proposal falls outside the box"
        raise Violation(
            f"{what}, {_LOST}",
            f"a step of at least {sought(trace):.3g} after iteration {failures}",
            f"at most {late.max(initial=0):.3g}, in {len(late)} calls",
        )


def _covers_box(search: Search, prepared: tuple[Landscape, int], setting: Setting) -> None:
    world, failures = prepared
    gaps, most_calls = [], 0
    for factor in SIGMA_FACTORS:
        options = replace(setting.options, sigma=factor * setting.options.sigma)
        scaled = replace(setting, options=options)
        trace = search.run(world, scaled, lambda trace: not _gap(trace, failures))
        gaps.append(_gap(trace, failures))
        if not gaps[-1]:
            return
        most_calls = max(most_calls, len(trace.between(failures)))
    if len(setting.w0) > 2 and most_calls < 2000:  # wide steps seldom land in a box of many sides
        raise NotJudged("too few proposals fall in the box")
    raise Violation(
        f"the proposals do not cover the box, even with a larger or smaller sigma, {_LOST}",
        f"trial points in every region, after iteration {failures}",
        gaps[0],
    )


def _gap(trace: Trace, failures: int) -> str:
    """What the late trial points miss, in words; empty if nothing."""
    setting, points = trace.setting, trace.between(failures)
    d, width = len(setting.w0), setting.upper - setting.lower
    inside = ((setting.lower <= points) & (points <= setting.upper)).all(axis=1)
    points = points[inside & (points != setting.w0).any(axis=1)]
    place = (points - setting.lower) / width
    grids = [((i,), 8 if d == 1 else 4) for i in range(d)]
    for axes, parts in [*grids, *product(combinations(range(d), 2), [4 if d <= 6 else 2])]:
        hit = np.zeros((parts,) * len(axes), dtype=bool)
        hit[tuple(np.minimum(place[:, axes] * parts, parts - 1).astype(int).T)] = True
        if not hit.all():
            ranges = (
                f"w[{i}] from {setting.lower[i] + width[i] * part / parts:g} "
                f"to {setting.lower[i] + width[i] * (part + 1) / parts:g}"
                for i, part in zip(axes, np.argwhere(~hit)[0], strict=True)
            )
            return f"none of {len(points)} has {' and '.join(ranges)}"
    steps = (points[(points != setting.w0).all(axis=1)] - setting.w0) / width
    for rank in range(d):
        long = steps[np.linalg.norm(steps, axis=1) >= 0.05]
        if not len(long):
            return f"the steps that move every coordinate have rank {rank}, not {d}"
        steps = long - np.outer(long @ long[0], long[0]) / (long[0] @ long[0])
    return ""


def _has_tails(search: Search, prepared: tuple[Landscape, int], setting: Setting) -> None:
    world, failures = prepared
    far = 0.9 * (setting.upper - setting.lower).max()

    def steps(trace: Trace) -> Array:
        lengths = np.abs(trace.between(failures) - setting.w0).max(axis=1)
        return lengths[lengths > 0]

    def seen(trace: Trace) -> bool:
        lengths = steps(trace)
        if len(lengths) >= 1500 and lengths.max() >= TAIL_RATIO * np.median(lengths):
            return True
        return bool(lengths.max(initial=0) >= far)

    trace = search.run(world, setting, seen)
    if not seen(trace):
        raise Violation(
            "the steps are bounded, or they shrink as the search goes on. So a better region far "
            "away may never be hit, and the convergence theorem is lost",
            f"a step of {far:g}, or tails at least as long as a normal's",
            f"the longest of {len(steps(trace))} is {steps(trace).max(initial=0):.3g}",
        )


def _prepare(
    world: Callable[[Case, Setting], Any], sigma: float, places: list[float], wait: int
) -> Callable[[Case, Setting], tuple[Any, int]]:
    return lambda case, setting: (
        world(case, setting),
        _failures(case, setting, sigma, places, wait),
    )


def _failures(case: Case, setting: Setting, sigma: float, places: list[float], wait: int) -> int:
    """The failed trials that come before the wait. Refuses a case that the bound does not cover."""
    width, options = setting.upper - setting.lower, setting.options
    require(np.isclose(options.sigma / width, sigma), f"sigma must be {sigma} of every width")
    place = (setting.w0 - setting.lower) / width
    require(np.isin(place, places), f"w0 must be at a fraction {places} of every side")
    require(options.iterations >= wait, f"iterations must be at least {wait}")
    require(options.epsilon <= 1e-8, "epsilon must be at most 1e-8")
    return int(number({"failures": 0} | case, "failures", 0, options.iterations - wait))


def _spread_cases(_: Any, random: Random, effort: float) -> Iterator[Case]:
    # Early successes, small and large, give the bias and any rule for sigma something to work on.
    for d, successes, failures in ((2, 100, 2500), (4, 0, 2500), (1, 0, round(12_000 * effort))):
        case = cube(random, d, failures + WAIT, 2.0) | script([0.01, 2.0] * successes)
        yield case | {"failures": failures}


def _coverage_cases(_: Any, random: Random, effort: float) -> Iterator[Case]:
    failures = round(1200 * effort)
    for d, lower, upper in ((1, -10, 10), (2, 3, 5), (3, -70, -6), (6, -10, 10), (20, -1, 3)):
        case = cube(random, d, failures + WAIT, 0.3 * (upper - lower), lower, upper)
        yield case | {"failures": failures}


def _tail_cases(_: Any, random: Random, effort: float) -> Iterator[Case]:
    for face in ("lower", "upper"):
        case = cube(random, 1, TAIL_WAIT, 5.0)
        yield case | {"w0": case[face]}


SPREAD = search_check(_keeps_spread, _prepare(Scripted, 0.1, [0.5], WAIT), planned=_spread_cases)
COVERAGE = search_check(_covers_box, _prepare(needle, 0.3, [0.5], WAIT), planned=_coverage_cases)
TAILS = search_check(_has_tails, _prepare(needle, 0.25, [0, 1], TAIL_WAIT), planned=_tail_cases)
