"""Spreading the missing runs over a pool, in chunks that are stored as they finish."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from typing import TypeAlias

from simulations.running import tasks
from simulations.running.executors import Pool
from simulations.running.pace import Pace
from simulations.storage.records import Chunk
from simulations.storage.store import Store
from simulations.study.cell import Cell

Notify: TypeAlias = Callable[[str], None]
Progress: TypeAlias = Callable[[int, int], None]

# Few runs say little about the cost of the next, so chunks grow by at most this factor.
GROWTH = 6
LARGEST_CHUNK = 10_000
LONG_MINUTES = 3


def complete(
    cells: Sequence[Cell],
    runs: int,
    store: Store,
    pool: Pool,
    notify: Notify,
    progress: Progress,
    below: int,
) -> None:
    """Make the missing runs `below` a number. `progress` is given the runs done and the total."""
    ordered = sorted(cells, key=lambda cell: cell.user_code)
    gaps = ((cell, gap) for cell in ordered for gap in store.gaps(cell.key, runs))
    waiting = deque((cell, gap[: below - gap.start]) for cell, gap in gaps if gap.start < below)
    if not any(cell.user_code for cell in cells):
        # Every other cell comes from the far end, so that workers compile different things at once.
        ends = [waiting.pop() if turn % 2 else waiting.popleft() for turn in range(len(waiting))]
        waiting = deque(ends)
    total = len(cells) * min(runs, below)
    done = total - sum(len(gap) for _, gap in waiting)
    schedule, pace, has_warned = _Schedule(waiting, pool), Pace(waiting), False
    faulty: set[Cell] = set()
    progress(done, total)
    while done < total:
        # Each commit waits for the disk, so short chunks share one.
        due = time.monotonic() + tasks.CHUNK_SECONDS
        with store.transaction():
            while done < total and (left := due - time.monotonic()) > 0:
                for cell, chunk in schedule.finished(left):
                    store.add(cell.key, chunk)
                    pace.add(cell, chunk)
                    done += len(chunk)
                    progress(done, total)
                    if chunk.errors and cell not in faulty:
                        faulty.add(cell)
                        notify(f"A run of {cell.title} failed: {min(chunk.errors.items())[1]}")
        if not has_warned and (minutes := pace.seconds_left() / pool.slots / 60) > LONG_MINUTES:
            has_warned = True
            notify(
                f"At this pace, the study takes about {minutes:,.0f} more minutes. --runs and "
                "--budget shorten it. If you stop it, the same command resumes."
            )


class _Schedule:
    """Keeps a pool busy with chunks of about equal duration."""

    def __init__(self, waiting: deque[tuple[Cell, range]], pool: Pool) -> None:
        self._waiting, self._pool = waiting, pool
        self._share = cache(pool.share)
        self._sizes: dict[Cell, int] = {}
        self._running: dict[Future[Chunk], tuple[Cell, range]] = {}

    def finished(self, timeout: float) -> Iterator[tuple[Cell, Chunk]]:
        """The next chunks to finish, if any do in time."""
        # Twice the slots, so that no worker waits while a chunk is stored.
        while self._waiting and len(self._running) < 2 * self._pool.slots:
            cell, gap = self._waiting.popleft()
            runs = gap[: self._sizes.get(cell, 1)]
            self._put_back(cell, gap[len(runs) :])
            self._running[self._pool.submit(tasks.run_chunk, self._share(cell), runs)] = cell, runs
        for future in wait(self._running, timeout, FIRST_COMPLETED).done:
            (cell, runs), chunk = self._running.pop(future), future.result()
            self._sizes[cell] = _next_size(chunk, self._sizes.get(cell, 1))
            self._put_back(cell, runs[len(chunk) :])
            yield cell, chunk

    def _put_back(self, cell: Cell, runs: range) -> None:
        if runs:
            self._waiting.appendleft((cell, runs))


def _next_size(chunk: Chunk, size: int) -> int:
    seconds_a_run = float(chunk.runs["seconds"].mean()) + 1e-4  # with the harness's own share
    fitting = int(tasks.CHUNK_SECONDS / seconds_a_run)
    return max(1, min(fitting, max(size, GROWTH * len(chunk)), LARGEST_CHUNK))
