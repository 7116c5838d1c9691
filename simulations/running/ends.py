"""Having the distinct end points of each problem examined, once its runs are made."""

from simulations.running import tasks
from simulations.running.executors import Pool
from simulations.storage.examined import DETAILS, FitDetails
from simulations.storage.records import Request, RunEnd, end_keys
from simulations.storage.store import Store
from simulations.study.cell import Cell
from simulations.study.plan import Plan

SHARE = 0.05  # of a problem's passes may go into careful looks; a pass is about two calls
LEAST_CALLS, LEAST_SECONDS = 20_000, 10.0  # a small study gets the lesser; seconds as counted


def examine_all(plan: Plan, store: Store, pool: Pool) -> None:
    """Store what is found, so that a report needs neither the models nor the data."""
    asked, stored, cells = {}, store.attachments(), {cell.key: cell for cell in plan.cells}
    for problem, keys in zip(plan.manifest.problems, plan.manifest.keys, strict=True):
        if (name := DETAILS + problem.name) not in stored:
            own = [cells[key] for key in keys if key]
            # A cell with the plain model, and with as little of the user's code as there is.
            cell = min(own, key=lambda cell: (len(cell.user_code), "m_step" in cell.settings))
            if problem.planted_in:
                store.attach(name, _references(cell, plan.study.runs, pool).model_dump_json())
            else:
                asked[name] = pool.submit(tasks.examine_ends, cell, _request(own, store))
    for name, details in asked.items():
        store.attach(name, details.result().model_dump_json())


def _references(cell: Cell, runs: int, pool: Pool) -> FitDetails:
    """Each planted run has a fit of its own, so they are shared out."""
    size = -(-runs // pool.slots)
    parts = [range(runs)[first : first + size] for first in range(0, runs, size)]
    asked = [pool.submit(tasks.examine_ends, cell, part) for part in parts]
    found = [reference for part in asked for reference in part.result().references]
    return FitDetails(references=found, resolution=max(one.resolution for one in found))


def _request(cells: list[Cell], store: Store) -> Request:
    lowest: dict[float, RunEnd] = {}
    listed, passes, first = set(), 0, cells[0]
    for cell in cells:
        for chunk in store.chunks(cell.key):
            passes += int(chunk.runs["passes"].sum())
            for end in chunk.ends:
                key = end_keys(end.value, end.has_collapsed, first.tolerance)
                if key not in lowest or end.value < lowest[key].value:
                    lowest[key] = end
                if cell.algorithm.name == "em" and not cell.candidate:
                    listed.add(key)
    keys = sorted(lowest, key=lambda key: lowest[key].value)
    least = min(LEAST_CALLS, LEAST_SECONDS / (first.pass_seconds + 2e-5))
    return Request(
        [lowest[key] for key in keys],
        [key in listed for key in keys],
        first.tolerance,
        max(least, 2 * SHARE * passes * (first.pass_seconds / (first.pass_seconds + 2e-5))),
        first.pass_seconds,
        first.is_certified,
    )
