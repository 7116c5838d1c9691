"""Each row's component under the best fits, and the files that hold them."""

import re
from collections.abc import Iterable

import pandas as pd

from simulations.analysis.judged import JudgedStudy


def posteriors(results: JudgedStudy) -> dict[str, pd.DataFrame]:
    return {
        name: details.classification.table()
        for name, details in results.details.items()
        if details.classification and name in results.fits
    }


def file_names(problems: Iterable[str]) -> dict[str, str]:
    """A file for each problem, also where a name holds a / or the file system ignores case."""
    names: dict[str, str] = {}
    for problem in problems:
        stem = re.sub(r"[^\w .,=()+-]|^\.", "_", problem).encode()[:200].decode(errors="ignore")
        while f"posteriors/{stem}.csv".casefold() in map(str.casefold, names.values()):
            stem += "_"
        names[problem] = f"posteriors/{stem}.csv"
    return names
