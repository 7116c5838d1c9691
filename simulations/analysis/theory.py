"""Theory against practice: the theorem's bound, and the effect of sigma."""

import math
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from hrem_core.contract import Options
from simulations.algorithms.registry import OWN
from simulations.analysis.results import Results
from simulations.analysis.statistics import rate_interval
from simulations.problems.catalogue import PERCEPTRONS
from simulations.problems.guarantee import CONFIDENCE, guarantee


def bounds(results: Results) -> pd.DataFrame:
    """For each certified problem and each HRem, the iterations promised and those measured.

    NaN stands for no bound, and inf for too few successes.
    """
    labels = results.labels_of("hrem")
    runs = results.runs[results.runs["algorithm"].isin(labels)]
    needed = runs["iterations"].astype(float).where(runs["success"], math.inf)
    cells = needed.groupby([runs["problem"], runs["algorithm"]], observed=True)
    rows = []
    for name, facts in results.problems.items():
        if not facts.is_catalogued or name not in PERCEPTRONS:
            continue
        for label in labels:
            settings = results.algorithms[label].settings
            sigma = float(settings["sigma"]) if "sigma" in settings else None
            epsilon = float(settings.get("epsilon", min(Options.epsilon, results.tolerances[-1])))
            bound = guarantee(PERCEPTRONS[name], results.study.tolerance, sigma, epsilon)
            measured = cells.get_group((name, label)).to_numpy()
            rows.append(
                {
                    "problem": name,
                    "algorithm": label,
                    "weights": facts.dimension,
                    "log10_gamma": bound.log10_gamma if bound else math.nan,
                    "log10_iterations_for_99": bound.log10_iterations if bound else math.nan,
                    "measured_for_50": np.quantile(measured, 0.5, method="inverted_cdf"),
                    "measured_for_99": np.quantile(measured, CONFIDENCE, method="inverted_cdf"),
                    "rate": np.isfinite(measured).mean(),
                }
            )
    return pd.DataFrame(rows)


def own_sweep(results: Results) -> dict[str, float]:
    """The sigma of each label in the study's longest sweep in which only sigma varies."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for label, facts in results.algorithms.items():
        others = {key: value for key, value in facts.settings.items() if key != "sigma"}
        if isinstance(facts.settings.get("sigma"), float) and facts.form != OWN:
            families[f"{facts.name} {others}"][label] = float(facts.settings["sigma"])
    longest = max(families.values(), key=len, default={})
    return longest if len(longest) > 1 else {}


def sigma_rates(results: Results, side_study: list[dict[str, Any]]) -> pd.DataFrame:
    """Success against sigma, from the study's sweep or from runs stored beside it."""
    if sweep := own_sweep(results):
        rows = results.summary[results.summary["algorithm"].isin(sweep)]
        rates = rows[["problem", "runs", "successes"]].astype({"problem": str})
        rates.insert(1, "sigma", [sweep[label] for label in rows["algorithm"]])
        name = results.algorithms[next(iter(sweep))].name
    elif side_study:
        rates, name = pd.DataFrame(side_study), "hrem"
    else:
        return pd.DataFrame()
    rates.insert(1, "algorithm", name)
    rates.insert(
        2, "weights", [results.problems[problem].dimension for problem in rates["problem"]]
    )
    intervals = [
        rate_interval(*counts) for counts in zip(rates["successes"], rates["runs"], strict=True)
    ]
    rates["rate"] = rates["successes"] / rates["runs"]
    rates[["rate_low", "rate_high"]] = np.array(intervals, dtype=float)
    return rates.sort_values(["weights", "problem", "sigma"], ignore_index=True)
