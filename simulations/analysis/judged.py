"""A stored study, read, with each of its runs judged against K*."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from hrem_core.errors import InputError
from simulations.analysis import fits, judging
from simulations.storage.examined import FitDetails
from simulations.storage.manifest import ProblemFacts
from simulations.storage.records import TRACED_RUNS
from simulations.storage.store import Store, Unreadable
from simulations.study.schema import MAX_RUNS, Study


class JudgedStudy:
    """What the tables and the remarks of `Results` are made from."""

    runs: pd.DataFrame
    distributions: pd.DataFrame
    traces: pd.DataFrame
    ends: (
        pd.DataFrame
    )  # beside each row of `runs`: its `start`, its `kind` and its `finished` value

    def __init__(self, store: Store) -> None:
        self.manifest = manifest = store.manifest()
        try:
            self.study = Study(**manifest.study)
        except InputError as error:
            raise Unreadable(store.path, error) from None
        self._require_finished(store)
        self.tolerances = self.study.all_tolerances
        self.versions, self.digests = manifest.versions, manifest.digests
        self.attachments = store.attachments()
        self.algorithms = {facts.label: facts for facts in manifest.algorithms}
        self.format_version = store.version
        self.problems = {facts.name: facts.model_copy() for facts in manifest.problems}
        self.details: dict[str, FitDetails] = fits.read_details(self.problems, store)
        self.fits: dict[str, dict[str, Any]] = fits.best_fits(
            self.problems, self.details, self.study.tolerance
        )
        for facts, keys in zip(self.problems.values(), manifest.keys, strict=True):
            facts.best = self.fits.get(facts.name, {}).get("value", math.nan)
            if self.details[facts.name].ends is None:
                facts.best = _lowest(keys, store)
            if math.isnan(facts.optimum):
                facts.optimum = facts.best
        self._judge(store)
        for name, starts in self.ends["start"].groupby(self.runs["problem"], observed=True):
            facts = self.problems[str(name)]
            facts.starts, facts.reached_by = (
                starts.nunique(),
                starts[self.runs["success"]].nunique(),
            )

    def labels_of(self, name: str) -> list[str]:
        """The labels under which the study ran an algorithm."""
        return [label for label, facts in self.algorithms.items() if facts.is_our(name)]

    @property
    def has_catalogue(self) -> bool:
        return any(facts.is_catalogued for facts in self.problems.values())

    @property
    def own_problems(self) -> list[ProblemFacts]:
        """The user's models and tables, each on its one data set."""
        return [f for f in self.problems.values() if not (f.is_catalogued or f.planted_in)]

    @property
    def planted(self) -> list[ProblemFacts]:
        return [facts for facts in self.problems.values() if facts.planted_in]

    @property
    def own_fitted(self) -> list[ProblemFacts]:
        """Those of them that have a sound fit."""
        return [facts for facts in self.own_problems if facts.name in self.fits]

    @property
    def plain_em(self) -> str | None:
        """The label of the em with the fewest settings, if the study has one."""
        ems = [facts for facts in self.algorithms.values() if facts.is_our("em")]
        return min(ems, key=lambda facts: len(facts.settings)).label if ems else None

    @property
    def baseline(self) -> str | None:
        """The label of the algorithm that the others are compared with."""
        return self.study.baseline or self.plain_em

    def cells(self) -> Iterator[tuple[str, str, pd.DataFrame]]:
        """Each problem's name, each algorithm's label, and their rows of `runs`."""
        size = self.study.runs
        for place, (problem, algorithm, _) in enumerate(self.manifest.cells()):
            yield problem.name, algorithm.label, self.runs.iloc[place * size : (place + 1) * size]

    def _require_finished(self, store: Store) -> None:
        keys = [key for *_, key in self.manifest.cells()]
        total = len(keys) * self.study.runs
        if total > MAX_RUNS:
            raise Unreadable(store.path, f"it has more runs than the limit of {MAX_RUNS:,}")
        if missing := sum(len(gap) for key in keys for gap in store.gaps(key, self.study.runs)):
            raise InputError(
                f"the study in {store.path.parent} is unfinished, with {total - missing:,} of "
                f"{total:,} runs; the command that began it resumes it"
            )

    def _judge(self, store: Store) -> None:
        study = self.study
        rows, curves, traces = [], [], []
        errors: dict[int, str] = {}
        for place, (problem, algorithm, key) in enumerate(self.manifest.cells()):
            names = {"problem": problem.name, "algorithm": algorithm.label}
            facts, details = self.problems[problem.name], self.details[problem.name]
            judge = judging.Judge(facts, details, study.tolerance)
            hits: dict[float, list[np.ndarray]] = {tolerance: [] for tolerance in self.tolerances}
            for chunk in store.chunks(key):
                rows.append(judge.runs(chunk))
                errors |= {place * study.runs + run: cause for run, cause in chunk.errors.items()}
                for tolerance, found in hits.items():
                    found.append(judge.hits(chunk, tolerance)[1]["passes"].copy())
                if chunk.first < TRACED_RUNS:
                    traces.append(pd.DataFrame(names | dict(judging.traces(chunk).items())))
            for tolerance, found in hits.items():
                curve = judging.distribution(np.concatenate(found), study.runs, study.budget)
                curves.append(pd.DataFrame({**names, "tolerance": tolerance, **curve}))
        judged = np.concatenate(rows)
        self.runs = self._runs_table(judged, errors)
        kinds = pd.Categorical.from_codes(judged["kind"], pd.Index(judging.KINDS))
        self.ends = pd.DataFrame({"kind": kinds, **{n: judged[n] for n in ("start", "finished")}})
        self.distributions = pd.concat(curves, ignore_index=True)
        self.traces = pd.concat([t for t in traces if len(t)] or traces[:1], ignore_index=True)

    def _runs_table(self, rows: np.ndarray, errors: dict[int, str]) -> pd.DataFrame:
        cell, run = np.divmod(np.arange(len(rows)), self.study.runs)
        problem, algorithm = np.argwhere(np.array(self.manifest.keys) != "")[cell].T
        stops, stop = np.unique(rows["stop"], return_inverse=True)
        causes = np.full(len(rows), "", object)
        causes[list(errors)] = list(errors.values())

        def named(codes: np.ndarray, names: object) -> pd.Categorical:
            return pd.Categorical.from_codes(codes, pd.Index(list(names)))  # type: ignore

        return pd.DataFrame(
            {
                "problem": named(problem, self.problems),
                "algorithm": named(algorithm, self.algorithms),
                "run": run,
                **{name: rows[name] for name in ("success", "passes", "seconds", "value")},
                "stop": named(stop, [name.decode("latin-1") for name in stops]),
                "iterations": rows["iterations"],
                "failure": named(rows["failure"], ("", *judging.FAILURES)),
                "error": pd.Categorical(causes),
            }
        )


def _lowest(keys: list[str], store: Store) -> float:
    """K* as a study found it that examined nothing."""
    best = math.nan
    for key in keys:
        for chunk in store.chunks(key):
            best = float(np.fmin.reduce(chunk.runs["value"][judging.is_sound(chunk)], initial=best))
    return best if math.isfinite(best) else math.nan
