"""Theory against practice: the theorem's bound, and the effect of sigma."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

from hrem_core.contract import Options
from reports.page.evidence import Evidence
from simulations.guarantee import CONFIDENCE, guarantee
from simulations.problems import CATALOGUE
from simulations.results import Results
from simulations.statistics import rate_interval


def labels_of(results: Results, name: str) -> list[str]:
    """The labels under which the study ran an algorithm."""
    return [label for label, facts in results.algorithms.items() if facts.name == name]


def bounds(results: Results) -> pd.DataFrame:
    """For each certified problem and each HRem, the iterations promised and those measured.

    NaN stands for no bound, or for a study without HRem; inf for too few successes.
    """
    labels = labels_of(results, "hrem")
    runs = results.runs[results.runs["algorithm"].isin(labels)]
    needed = runs["iterations"].astype(float).where(runs["success"], math.inf)
    cells = needed.groupby([runs["problem"], runs["algorithm"]], observed=True)
    rows = []
    for name, facts in results.problems.items():
        if facts.kind != "certified" or name not in CATALOGUE:
            continue
        for label in labels or ["hrem"]:
            settings = results.algorithms[label].settings if labels else {}
            sigma = float(settings["sigma"]) if "sigma" in settings else None
            epsilon = float(settings.get("epsilon", min(Options.epsilon, results.tolerances[-1])))
            bound = guarantee(CATALOGUE[name], results.study.tolerance, sigma, epsilon)
            measured = cells.get_group((name, label)).to_numpy() if labels else [math.nan]
            rows.append(
                {
                    "problem": name,
                    "algorithm": label,
                    "weights": facts.dimension,
                    "log10_gamma": bound.log10_gamma if bound else math.nan,
                    "log10_iterations_for_99": bound.log10_iterations if bound else math.nan,
                    "measured_for_50": np.quantile(measured, 0.5, method="inverted_cdf"),
                    "measured_for_99": np.quantile(measured, CONFIDENCE, method="inverted_cdf"),
                    "rate": np.isfinite(measured).mean() if labels else math.nan,
                }
            )
    return pd.DataFrame(rows)


def own_sweep(results: Results) -> dict[str, float]:
    """The sigma of each label in the study's longest sweep in which only sigma varies."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for label, facts in results.algorithms.items():
        others = {key: value for key, value in facts.settings.items() if key != "sigma"}
        if "sigma" in facts.settings:
            families[f"{facts.name} {others}"][label] = float(facts.settings["sigma"])
    longest = max(families.values(), key=len, default={})
    return longest if len(longest) > 1 else {}


def sigma_rates(results: Results, evidence: Evidence) -> pd.DataFrame:
    """Success against sigma, from the study's own sweep or else from the side study."""
    if sweep := own_sweep(results):
        rows = results.summary[results.summary["algorithm"].isin(sweep)]
        rates = rows[["problem", "runs", "successes"]].astype({"problem": str})
        rates.insert(1, "sigma", [sweep[label] for label in rows["algorithm"]])
        name = results.algorithms[next(iter(sweep))].name
    elif evidence.side_study:
        rates, name = pd.DataFrame(point.model_dump() for point in evidence.side_study), "hrem"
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
