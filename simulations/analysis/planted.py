"""What the descents from the truth show, in a planted study."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import ndtri

from simulations.analysis.judged import JudgedStudy
from simulations.analysis.statistics import ALPHA

MEASURES = ("bias", "bias_mcse", "rmse", "rmse_mcse", "coverage", "coverage_mcse")


def references(results: JudgedStudy) -> pd.DataFrame:
    """The data sets on which some run went below the reference, or that is no optimum."""
    rows, runs = [], results.runs[results.runs["success"]]
    for facts in results.planted:
        details = results.details[facts.name]
        is_below = runs["value"] < -max(results.study.tolerance, details.resolution)
        below = runs.loc[is_below & (runs["problem"] == facts.name), "run"].nunique()
        kinds = [reference.kind for reference in details.references]
        collapsed = kinds.count("degenerate")
        other = len(kinds) - collapsed - kinds.count("optimum")
        rows.append((facts.name, results.study.runs, below, collapsed, other))
    return pd.DataFrame(rows, columns=["problem", "runs", "below", "collapsed", "other"])


def estimates(results: JudgedStudy) -> pd.DataFrame:
    """Over the references that are optima; coverage over those with a standard error."""
    rows = []
    for facts in results.planted:
        found = defaultdict(list)
        for reference in results.details[facts.name].references:
            for parameter, pair in reference.errors.items():
                found[parameter].append(pair)
        for parameter, pairs in found.items():
            rows.append((facts.name, parameter, *measures(*np.array(pairs, float).T)))
    return pd.DataFrame(rows, columns=["problem", "parameter", *MEASURES, "runs", "coverage_runs"])


def measures(errors: np.ndarray, spreads: np.ndarray) -> tuple[float, ...]:
    """rsimsum's, and their counts. The RMSE's error is that of its MSE, by the delta method."""
    rmse = math.sqrt(np.mean(errors**2))
    is_covered = (np.abs(errors) <= ndtri(1 - ALPHA / 2) * spreads)[~np.isnan(spreads)]
    coverage = is_covered.mean() if len(is_covered) else math.nan
    return (
        *(errors.mean(), _error_of_mean(errors)),
        *(rmse, _error_of_mean(errors**2) / (2 * rmse or 1)),
        *(coverage, math.sqrt(coverage * (1 - coverage) / (len(is_covered) or 1))),
        *(len(errors), len(is_covered)),
    )


def _error_of_mean(values: np.ndarray) -> float:
    return values.std(ddof=1) / math.sqrt(len(values)) if len(values) > 1 else math.nan
