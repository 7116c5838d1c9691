"""Where K* is not known, a few full runs find a value at which the others may stop.

That changes no success and no cost. If the examination then finds a lower optimum, the runs that
stopped too soon are made again.
"""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache

from simulations.running.ends import examine_all
from simulations.running.executors import Pool
from simulations.running.runner import Notify, Progress, complete
from simulations.storage.examined import DETAILS, FitDetails
from simulations.storage.store import Store
from simulations.study.cell import Cell
from simulations.study.plan import Plan

FULL_RUNS = 4  # of each algorithm; only one where a pass is costly
COSTLY_SECONDS = 1e-3  # as counted, and never timed


def complete_study(
    plan: Plan, store: Store, pool: Pool, notify: Notify, progress: Progress
) -> None:
    """Make every run that the store lacks, and have their end points examined."""
    notify = cache(notify)  # each thing is said once
    runs, unknown = plan.study.runs, defaultdict(list)
    for cell in (cell for cell in plan.cells if cell.optimum is None):
        unknown[cell.problem].append(cell)
    missing = sum(len(gap) for cell in plan.cells for gap in store.gaps(cell.key, runs))
    if done := (total := len(plan.cells) * runs) - missing:
        notify(f"{done:,} of {total:,} runs are stored already.")
    first = [cell for cells in unknown.values() for cell in cells]
    full = 1 if any(cell.pass_seconds > COSTLY_SECONDS for cell in first) else FULL_RUNS
    for below in sorted({1, full}):  # the user hears of the first run's fit at once
        complete(first, runs, store, pool, notify, lambda n, _: progress(n, total), below)
        goals = {name: _lowest_of_first(below, cells, store) for name, cells in unknown.items()}
        if missing and below == 1 < runs and (found := _so_far(plan, goals)):
            notify(found)
    while True:
        aimed = [_aimed(cell, goals.get(cell.problem, math.nan)) for cell in plan.cells]
        complete(aimed, runs, store, pool, notify, progress, runs)
        examine_all(plan, store, pool)
        stored, is_done = store.attachments(), True
        for name, cells in unknown.items():
            details = FitDetails.model_validate_json(stored[DETAILS + name])
            goals[name] = details.best.value if details.best else math.nan
            if _stopped_too_soon(cells, store, goals[name], details):
                store.forget_stopped([cell.key for cell in cells], DETAILS + name)
                is_done = False
        if is_done:
            return


def _lowest_of_first(runs: int, cells: list[Cell], store: Store) -> float:
    ends = (end for cell in cells for chunk in store.chunks(cell.key) for end in chunk.ends)
    values = (end.value for end in ends if end.run < runs and not end.has_collapsed)
    return min(values, default=math.nan)


def _aimed(cell: Cell, goal: float) -> Cell:
    """Half the tolerance is kept for what finishing the best run will gain."""
    return replace(cell, aim=goal + min(cell.tolerances) / 2)


def _stopped_too_soon(cells: list[Cell], store: Store, optimum: float, details: FitDetails) -> bool:
    enough = optimum + max(min(cells[0].tolerances), details.coarseness(cells[0].tolerance))
    return any(
        not (chunk.runs["value"][chunk.runs["stop"] == b"target"] <= enough).all()
        for cell in cells
        for chunk in store.chunks(cell.key)
    )


def _so_far(plan: Plan, goals: dict[str, float]) -> str:
    values = [
        f"{facts.name} has "
        + (f"the log-likelihood {-goal:.8g}" if facts.family else f"{goal:.8g}")
        for facts in plan.manifest.problems
        if math.isfinite(goal := goals.get(facts.name, math.nan))
    ]
    return f"The best fit so far: {'; '.join(values)}." if values else ""
