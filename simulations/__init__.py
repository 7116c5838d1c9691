"""Monte Carlo studies of how often an algorithm reaches the global optimum."""

from typing import TYPE_CHECKING

from hrem_core.support.lazy import lazy_names

if TYPE_CHECKING:
    from simulations.analysis.results import Results, load_results
    from simulations.run import run_study
    from simulations.study.file import read_study
    from simulations.study.schema import Study

__all__ = ["Results", "Study", "load_results", "read_study", "run_study"]

_HOMES = {
    "Results": "analysis.results",
    "Study": "study.schema",
    "load_results": "analysis.results",
    "read_study": "study.file",
    "run_study": "run",
}
__getattr__ = lazy_names(__name__, _HOMES)
