"""The algorithms that a study can name. Adding one is a function and a line here."""

from dataclasses import dataclass
from importlib.util import find_spec

from hrem_core.errors import InputError, unknown_name

OWN = "own"  # the form (problem, params, rng) of a user's function
DESCENT = 400  # passes of one em run, at most about
_NEEDS = {
    "gradient": "derivatives, gradient(w)",
    "perceptron": "a perceptron",
    "vector": "a model of one vector in a box",
    "gaussian": "a built-in Gaussian mixture with no weights",
}


@dataclass(frozen=True)
class Algorithm:
    """An algorithm's name, where its code is, and what it asks of a study."""

    name: str
    description: str
    # `module:function` of (problem, params, rng), imported only by the process that runs it.
    function: str
    settings: tuple[str, ...] = ()
    needs: str | None = None  # a key of _NEEDS
    extra: tuple[str, str] | None = None  # a module that it imports, and its distribution
    restarts: bool = True  # if not, its setting `start` chooses its one start
    overhead: float = 0.0  # seconds of Python in each pass on a compiled model, for default sizes
    form: str = ""  # of the user's function that it calls: OWN, or a key of CANDIDATE_FUNCTIONS

    def usual_passes(self, budget: int) -> int:
        """About what a run spends, if no known optimum ends it."""
        return budget if self.restarts else min(budget, DESCENT)

    def refusal(self, problem: str, offers: frozenset[str]) -> str | None:
        """Why it cannot run on a problem whose model offers these, if it cannot."""
        if self.extra and not find_spec(self.extra[0]):
            return missing_extra(self.name, "peers")
        if self.needs and self.needs not in offers:
            return (
                f"{self.name} needs {_NEEDS[self.needs]}, which problem {problem!r} does not offer"
            )
        return None


_EM = ("m_step", "step")
_STOPS = ("epsilon", "epsilon_prime")
_HREM = ("sigma", *_STOPS, "gain", *_EM)
_PAPER, _METHODS, _PEERS = "hrem_core.paper", "hrem_core.methods", "simulations.algorithms.peers"
_PYTHON = 3e-5

# fmt: off
ALGORITHMS = {algorithm.name: algorithm for algorithm in (
    Algorithm("em", "em, until it stalls", f"{_PAPER}.em:em", ("start", *_EM), restarts=False),
    Algorithm("solis-wets", "random search alone", f"{_PAPER}.solis_wets:solis_wets", ("sigma",)),
    Algorithm("hrem", "em, with random search whenever it stalls", f"{_PAPER}.hrem:hrem", _HREM),
    Algorithm("em-restarts", "em, restarted whenever it stalls",
              f"{_METHODS}.restarts:em_restarts", ("start", "accelerate", *_STOPS, *_EM),
              overhead=2e-6),
    Algorithm("hrem-plus", "quick descents, moves between optima, and random probes",
              f"{_METHODS}.hrem_plus:hrem_plus", _STOPS, overhead=_PYTHON),
    Algorithm("squarem", "one descent of em, with squared extrapolation",
              f"{_METHODS}.squarem:squarem", ("start",), restarts=False),
    Algorithm("anderson", "one descent of em, with Anderson acceleration",
              f"{_METHODS}.anderson:anderson", ("start",), restarts=False),
    Algorithm("short-runs", "a few em steps from each of many starts, then the best to its end",
              f"{_METHODS}.short_runs:short_runs",
              ("start", "accelerate", "tries", "steps", "epsilon_prime"), overhead=_PYTHON),
    Algorithm("scikit-learn", "scikit-learn's GaussianMixture, restarted",
              "simulations.algorithms.scikit_learn:scikit_learn", ("start", "epsilon_prime"),
              "gaussian", ("sklearn", "scikit-learn"), overhead=3e-4),
    Algorithm("lbfgs-restarts", "SciPy's L-BFGS-B, restarted", f"{_PEERS}:lbfgs_restarts",
              ("start",), "gradient", overhead=_PYTHON),
    Algorithm("least-squares-restarts", "SciPy's least_squares on the deviance, restarted",
              f"{_PEERS}:least_squares_restarts", ("start",), "perceptron", overhead=1e-4),
    Algorithm("basin-hopping", "SciPy's basin hopping", f"{_PEERS}:basin_hopping", ("start",),
              "gradient", overhead=_PYTHON),
    Algorithm("dual-annealing", "SciPy's dual annealing", f"{_PEERS}:dual_annealing", ("start",),
              overhead=_PYTHON),
    Algorithm("differential-evolution", "SciPy's differential evolution",
              f"{_PEERS}:differential_evolution", ("start",), overhead=_PYTHON),
    Algorithm("cma-es", "CMA-ES, restarted with a growing population", f"{_PEERS}:cma_es",
              ("start",), extra=("cma", "cma"), overhead=1e-4),
)}
# fmt: on

# Each is left out on a problem that it cannot run on.
DEFAULT_ALGORITHMS = (
    "em",
    "solis-wets",
    "hrem",
    "em-restarts",
    "hrem-plus",
    "lbfgs-restarts",
    "least-squares-restarts",
)

# The functions of a candidate that a study can run: their settings, and what they need.
CANDIDATE_FUNCTIONS = {
    "hrem": (_HREM, "vector"),
    "solis_wets": (("sigma",), None),
    "em_step": ((), "perceptron"),
}


def function_name(reference: str) -> str:
    return reference.rpartition(":")[2].rpartition(".")[2]


def find_algorithm(name: str) -> Algorithm:
    """The listed algorithm of this name."""
    if name in ALGORITHMS:
        return ALGORITHMS[name]
    if name.endswith(".py"):
        raise InputError(f"algorithm {name!r} names no function; write {name}:FUNCTION")
    raise unknown_name("algorithm", name, ALGORITHMS)


def users_algorithm(name: str, form: str) -> Algorithm:
    """The algorithm that runs a user's function of this form."""
    if form == OWN:
        return Algorithm(name, "your own function", "operator:call", overhead=_PYTHON, form=form)
    adapter, (settings, needs) = (
        f"simulations.algorithms.candidates:{form}",
        CANDIDATE_FUNCTIONS[form],
    )
    return Algorithm(name, f"your {form}", adapter, settings, needs, overhead=_PYTHON, form=form)


def missing_extra(user: str, extra: str) -> str:
    """The message for a feature whose extra is not installed."""
    return f'{user} needs the extra {extra!r}: run pip install ".[{extra}]" in a clone of hrem'
