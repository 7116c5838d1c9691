"""Monte Carlo studies on problems with certified optima."""

from typing import TYPE_CHECKING

from hrem_core.lazy import lazy_names

if TYPE_CHECKING:
    from simulations.folder import run_study
    from simulations.results import Results, load_results
    from simulations.study import Study
    from simulations.study_file import read_study

__all__ = ["Results", "Study", "load_results", "read_study", "run_study"]

_HOMES = {
    "Results": "results",
    "Study": "study",
    "load_results": "results",
    "read_study": "study_file",
    "run_study": "folder",
}
__getattr__ = lazy_names(__name__, _HOMES)
