"""The stochastic perceptron, and the algorithms that learn it or any other model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hrem_core.algorithms.em import run_em as run_em
    from hrem_core.algorithms.em_restarts import run_em_restarts as run_em_restarts
    from hrem_core.algorithms.hrem import run_hrem as run_hrem
    from hrem_core.algorithms.hrem_plus import run_hrem_plus as run_hrem_plus
    from hrem_core.algorithms.solis_wets import run_solis_wets as run_solis_wets
    from hrem_core.perceptron.model import Perceptron as Perceptron
    from hrem_core.result import Phase as Phase
    from hrem_core.result import Result as Result

# Loaded on first use: Numba takes longer to import than `hrem --help` takes to run.
_MODULES = {
    "Perceptron": "perceptron.model",
    "Phase": "result",
    "Result": "result",
    "run_em": "algorithms.em",
    "run_em_restarts": "algorithms.em_restarts",
    "run_hrem": "algorithms.hrem",
    "run_hrem_plus": "algorithms.hrem_plus",
    "run_solis_wets": "algorithms.solis_wets",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    return globals()[name]
