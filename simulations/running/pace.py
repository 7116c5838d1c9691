"""How long the missing runs will take, from the pace of those just made."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from simulations.storage.records import Chunk
from simulations.study.cell import Cell

TELLING_SECONDS = 1.0  # a problem's pace is believed once its runs have taken this long


class Pace:
    def __init__(self, waiting: Iterable[tuple[Cell, range]]) -> None:
        self._missing = Counter[Cell]()
        for cell, gap in waiting:
            self._missing[cell] += len(gap)
        self._passes_a_run: dict[Cell, float] = {}
        self._passes = Counter[str]()  # by problem, like the seconds
        self._seconds = defaultdict[str, float](float)

    def add(self, cell: Cell, chunk: Chunk) -> None:
        self._missing[cell] -= len(chunk)
        if not chunk.errors:  # a lost run is charged passes that it never made
            self._passes_a_run[cell] = float(chunk.runs["passes"].mean())
            self._passes[cell.problem] += int(chunk.runs["passes"].sum())
            self._seconds[cell.problem] += chunk.wall_seconds

    def seconds_left(self) -> float:
        """For one worker. What cannot be foreseen yet counts as nothing."""
        left = 0.0
        for cell, runs in self._missing.items():
            if (seconds := self._seconds[cell.problem]) >= TELLING_SECONDS:
                usual = cell.algorithm.usual_passes(cell.budget) if cell.optimum is None else 0
                passes = runs * self._passes_a_run.get(cell, usual)
                left += passes * seconds / self._passes[cell.problem]
        return left
