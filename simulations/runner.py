"""Spreading the missing runs over a pool, in chunks that are stored as they finish."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from typing import TypeAlias

from hrem_core import compiling
from simulations import tasks
from simulations.cell import Cell
from simulations.executors import Pool
from simulations.records import Chunk
from simulations.store import Store

Notify: TypeAlias = Callable[[str], None]
Progress: TypeAlias = Callable[[int, int], None]

# Few runs say little about the cost of the next, so chunks grow by at most this factor.
GROWTH = 6
LARGEST_CHUNK = 10_000


def complete(
    cells: Sequence[Cell], runs: int, store: Store, pool: Pool, notify: Notify, progress: Progress
) -> None:
    """Make every run that the store lacks. `progress` is given the runs done and the total."""
    ordered = sorted(cells, key=lambda cell: cell.user_code)
    waiting = deque((cell, gap) for cell in ordered for gap in store.gaps(cell.key, runs))
    total = len(cells) * runs
    done = total - sum(len(gap) for _, gap in waiting)
    if done:
        notify(f"{done:,} of {total:,} runs are stored already.")
    if any(cell.compiled for cell, _ in waiting):
        _compile(pool, notify)

    share = cache(pool.share)
    sizes: dict[Cell, int] = {}
    faulty: set[Cell] = set()
    running: dict[Future[Chunk], tuple[Cell, range]] = {}
    while waiting or running:
        progress(done, total)
        # Twice the slots, so that no worker waits while a chunk is stored.
        while waiting and len(running) < 2 * pool.slots:
            cell, gap = waiting.popleft()
            size = sizes.get(cell, 1)
            if gap[size:]:
                waiting.appendleft((cell, gap[size:]))
            running[pool.submit(tasks.run_chunk, share(cell), gap[:size])] = cell, gap[:size]
        # With a timeout, since some systems deliver no Ctrl-C to an endless wait.
        for future in wait(running, timeout=0.5, return_when=FIRST_COMPLETED).done:
            (cell, asked), chunk = running.pop(future), future.result()
            store.add(cell.key, chunk)
            done += len(chunk)
            sizes[cell] = _next_size(chunk, sizes.get(cell, 1))
            if asked[len(chunk) :]:
                waiting.appendleft((cell, asked[len(chunk) :]))
            if chunk.errors and cell not in faulty:
                faulty.add(cell)
                notify(f"A run of {cell.title} failed: {next(iter(chunk.errors.values()))}")
    progress(done, total)


def _compile(pool: Pool, notify: Notify) -> None:
    """Compile in one process, so that the others only load."""
    if not pool.submit(tasks.call, compiling.is_cached).result():
        notify("Compiling the algorithms. This is done once, and takes about half a minute.")
        pool.submit(tasks.call, compiling.warm_up).result()


def _next_size(chunk: Chunk, size: int) -> int:
    seconds_a_run = float(chunk.runs["seconds"].mean()) + 1e-4  # with the harness's own share
    fitting = int(tasks.CHUNK_SECONDS / seconds_a_run)
    return max(1, min(fitting, max(size, GROWTH * len(chunk)), LARGEST_CHUNK))
