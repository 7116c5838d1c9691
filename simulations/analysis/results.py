"""The results of a stored study, as tables."""

import html
from functools import cached_property
from pathlib import Path

import pandas as pd

from hrem_core.errors import InputError
from simulations.analysis import optima, planted, posteriors, remarks, summaries
from simulations.analysis.judged import JudgedStudy
from simulations.storage.store import FILE_NAME, open_store


def load_results(folder: str | Path) -> "Results":
    """Read a stored study. This runs no code of the user's.

    Parameters
    ----------
    folder : path
        An output folder.

    Returns
    -------
    Results
    """
    path = Path(folder) / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder} holds no study: there is no {FILE_NAME} in it")
    with open_store(path) as store, store.transaction():
        return Results(store)


class Results(JudgedStudy):
    """A finished study. Its tables are DataFrames, in the order of its problems and algorithms.

    Attributes
    ----------
    summary, comparisons, pooled, finals, failures
        Success and cost; paired tests against the baseline, by problem and over all problems;
        quantiles of the final values; and why runs failed.
    fits : dict
        For each problem with a sound fit: its `value`, `params`, `standard_errors` and more.
    posteriors : dict
        For each mixture or chain, every row's likeliest component and its probabilities.
    optima, starts
        The distinct end points of em, and the starts that it needs to find the best.
    estimates, references
        For planted problems: each parameter's bias, RMSE and coverage; and how often the descent
        from the truth collapsed, or a run went below it.
    runs, distributions, traces
        Every run; success against passes; and the paths of the first three runs.
    violations, breakdowns, notes : list of str
        Steps of the user's code that went uphill; code of which every run ended in an error; and
        what else a reader must know.
    """

    summary = cached_property(summaries.summary)
    comparisons = cached_property(summaries.comparisons)
    finals = cached_property(summaries.finals)
    failures = cached_property(summaries.failures)
    starts = cached_property(optima.starts)
    optima = cached_property(optima.optima)
    posteriors = cached_property(posteriors.posteriors)
    estimates = cached_property(planted.estimates)
    references = cached_property(planted.references)
    violations = cached_property(remarks.violations)
    cautions = cached_property(remarks.cautions)
    breakdowns = cached_property(remarks.breakdowns)

    @cached_property
    def pooled(self) -> pd.DataFrame:
        return summaries.pooled(self.summary, self.comparisons, self.baseline)

    @cached_property
    def notes(self) -> list[str]:
        return [*self.cautions, *remarks.notes(self)]

    @property
    def alarms(self) -> list[str]:
        """The faults that lead the output, and make the exit status 1."""
        return [*(f"Violation: {text}" for text in self.violations), *self.breakdowns]

    def _repr_html_(self) -> str:
        columns = ["problem", "algorithm", "rate", "rate_low", "rate_high", "ert_passes", "optimum"]
        texts = "".join(f"<p>{html.escape(text)}</p>" for text in (*self.alarms, *self.notes))
        return texts + self.summary[columns].to_html(index=False)
