"""Monte Carlo studies on problems with certified optima."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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


def __getattr__(name: str) -> Any:
    # Imported on use: workers and `hrem list` must not wait for pandas.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"simulations.{_HOMES[name]}"), name)
