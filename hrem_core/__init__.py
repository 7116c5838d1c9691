"""The stochastic perceptron, and the algorithms that learn it or any other model."""

from typing import TYPE_CHECKING

from hrem_core.lazy import lazy_names

if TYPE_CHECKING:
    from hrem_core.algorithms.em import run_em as run_em
    from hrem_core.algorithms.em_restarts import run_em_restarts as run_em_restarts
    from hrem_core.algorithms.hrem import run_hrem as run_hrem
    from hrem_core.algorithms.hrem_plus import run_hrem_plus as run_hrem_plus
    from hrem_core.algorithms.solis_wets import run_solis_wets as run_solis_wets
    from hrem_core.perceptron.model import Perceptron as Perceptron
    from hrem_core.result import Phase as Phase
    from hrem_core.result import Result as Result

_HOMES = {
    "Perceptron": "perceptron.model",
    "Phase": "result",
    "Result": "result",
    "run_em": "algorithms.em",
    "run_em_restarts": "algorithms.em_restarts",
    "run_hrem": "algorithms.hrem",
    "run_hrem_plus": "algorithms.hrem_plus",
    "run_solis_wets": "algorithms.solis_wets",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
