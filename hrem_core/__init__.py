"""Models, and the algorithms that fit them: the paper's three, and some quicker ones."""

from typing import TYPE_CHECKING

from hrem_core.support.lazy import lazy_names

if TYPE_CHECKING:
    from hrem_core.api import run_anderson as run_anderson
    from hrem_core.api import run_em as run_em
    from hrem_core.api import run_em_restarts as run_em_restarts
    from hrem_core.api import run_hrem as run_hrem
    from hrem_core.api import run_hrem_plus as run_hrem_plus
    from hrem_core.api import run_short_runs as run_short_runs
    from hrem_core.api import run_solis_wets as run_solis_wets
    from hrem_core.api import run_squarem as run_squarem
    from hrem_core.models.latent.models import GaussianMixture as GaussianMixture
    from hrem_core.models.latent.models import HiddenMarkovModel as HiddenMarkovModel
    from hrem_core.models.latent.models import LatentClasses as LatentClasses
    from hrem_core.models.latent.models import PoissonMixture as PoissonMixture
    from hrem_core.models.perceptron.model import Perceptron as Perceptron
    from hrem_core.running.driver import run as run
    from hrem_core.running.problem import Problem as Problem
    from hrem_core.running.result import Phase as Phase
    from hrem_core.running.result import Result as Result

_HOMES = {
    "run_anderson": "api",
    "run_em": "api",
    "run_em_restarts": "api",
    "run_hrem": "api",
    "run_hrem_plus": "api",
    "run_short_runs": "api",
    "run_solis_wets": "api",
    "run_squarem": "api",
    "run": "running.driver",
    "GaussianMixture": "models.latent.models",
    "HiddenMarkovModel": "models.latent.models",
    "LatentClasses": "models.latent.models",
    "PoissonMixture": "models.latent.models",
    "Perceptron": "models.perceptron.model",
    "Problem": "running.problem",
    "Phase": "running.result",
    "Result": "running.result",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
