"""Each planted run's own data, and its reference: the examined descent from the truth."""

import math
import zlib
from dataclasses import replace

import numpy as np

from hrem_core.contract import Array
from hrem_core.errors import refuse_if_not_their_fault
from hrem_core.model.endings import Ending, Examiner
from hrem_core.model.iterate import Iterate
from hrem_core.model.meaning import meaning
from hrem_core.model.packed import PackedModel
from hrem_core.running.result import HISTORY, Result
from simulations.problems.planted import plant_built_in
from simulations.storage.examined import Reference
from simulations.study.cell import Cell
from simulations.study.planting import plant_own
from simulations.study.user_code import UserCode

# Where even the descent from the truth collapses there is nothing to reach, so no run is made.
WITHOUT_REFERENCE = Result(np.zeros(0), {}, math.inf, 0, 0, "degenerate", np.zeros(0, HISTORY))
CURVATURE_SECONDS = 1.0  # for one data set; as counted, and never timed
CALLS = 20_000  # that may go into careful looks at one reference

# By problem and run, for all algorithms. A worker process serves only one study.
_references: dict[tuple[str, int], Ending] = {}


class Planter:
    def __init__(self, cell: Cell, base: PackedModel) -> None:
        self.cell, self.base = cell, base
        self.most_curved = math.sqrt(CURVATURE_SECONDS / (cell.pass_seconds + 2e-5))  # entries

    def prepare(self, run: int) -> tuple[PackedModel, float]:
        """The model on this run's data, and its K*; that is NaN if the reference collapsed."""
        end = self._reference(run)
        # Planted afresh, so that a run cannot depend on whether its reference was at hand.
        return self._plant(run)[0], math.nan if end.kind == "degenerate" else end.point.value

    def relative(self, result: Result, model: PackedModel, floor: float) -> Result:
        """The run as K - K*. One that was stopped at K* is finished: it may be heading lower."""
        value, stop, history = result.value, result.stop, result.history.copy()
        if stop == "target":
            with np.errstate(all="ignore"):
                end = Examiner(model, self.cell.tolerance, 0).examine(result.w)
            value, stop = end.point.value, "degenerate" if end.kind == "degenerate" else stop
        history["value"] -= floor
        return replace(result, value=value - floor, stop=stop, history=history)

    def described(self, run: int) -> Reference:
        """The reference as an estimate of the truth."""
        try:
            with np.errstate(all="ignore"):
                return self._described(self._reference(run), *self._plant(run))
        except BaseException as error:  # the runs have told its cause
            refuse_if_not_their_fault(error)
            if not self.cell.guarded:
                raise
            return Reference(kind="error")

    def _described(self, end: Ending, model: PackedModel, truth: Array) -> Reference:
        if end.kind != "optimum":
            return Reference(kind=end.kind)
        examiner, spreads = Examiner(model, self.cell.tolerance, 0), None
        if model.likelihood:
            spreads = meaning(model, end.point, examiner.start, self.most_curved).standard_errors
        errors = {
            model.space.entry_name(j): (
                end.point.w[j] - truth[j],
                spreads[j] if spreads is not None and spreads[j] > 0 else None,
            )
            for j in np.flatnonzero(~model.space.fixed)
        }
        resolution = examiner.resolution(end.point.value)
        return Reference(kind=end.kind, resolution=resolution, errors=errors)

    def _plant(self, run: int) -> tuple[PackedModel, Array]:
        cell = self.cell
        rng = np.random.default_rng([zlib.crc32(b"plant"), run, cell.seed])
        with np.errstate(all="ignore"):
            if isinstance(cell.model, UserCode):
                return plant_own(self.base, cell.planted or {}, rng)
            return plant_built_in(cell.model, cell.planted or {}, rng)

    def _reference(self, run: int) -> Ending:
        if (key := (self.cell.problem, run)) not in _references:
            model, truth = self._plant(run)
            calls = CALLS if model.space.size <= self.most_curved else 1  # 1: only steps
            examiner = Examiner(model, self.cell.tolerance, calls)
            with np.errstate(all="ignore"):
                end = examiner.examine(truth)
                if end.kind == "saddle":
                    lower = Iterate(end.point.w, examiner.finished_value(end.point.w))
                    end = Ending(lower, "saddle")
            _references[key] = end
        return _references[key]
