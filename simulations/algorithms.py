"""The algorithms that a study can name. Adding one is a function and a line here."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any, Literal

from hrem_core.errors import InputError, unknown_name


@dataclass(frozen=True)
class Algorithm:
    """An algorithm's name, where its code is, and what it asks of a study."""

    name: str
    description: str
    # `module:function`, imported only by the process that runs it.
    function: str
    settings: tuple[str, ...] = ()
    # A metered function is called as (model, w0, meter, rng); any other, like `run_hrem`.
    metered: bool = False
    needs: Literal["gradient", "perceptron"] | None = None
    # A module that it imports, and the extra that installs it.
    extra: tuple[str, str] | None = None

    def refusal(self, problem: str, offers: frozenset[str]) -> str | None:
        """Why it cannot run on a problem whose model offers these, if it cannot."""
        if self.extra and not find_spec(self.extra[0]):
            return missing_extra(self.name, self.extra[1])
        if self.needs and self.needs not in offers:
            need = {"gradient": "derivatives, gradient(w)", "perceptron": "a perceptron"}
            return f"{self.name} needs {need[self.needs]}, which problem {problem!r} does not offer"
        return None


def _peer(name: str, description: str, **demands: Any) -> Algorithm:
    function = f"simulations.peers:{name.replace('-', '_')}"
    return Algorithm(name, description, function, metered=True, **demands)


_EM = ("m_step", "step")
_HREM = ("sigma", "epsilon", "epsilon_prime", "gain", *_EM)

ALGORITHMS = {
    algorithm.name: algorithm
    for algorithm in (
        Algorithm("em", "em alone, until it stalls", "hrem_core:run_em", _EM),
        Algorithm("solis-wets", "random search alone", "hrem_core:run_solis_wets", ("sigma",)),
        Algorithm("hrem", "the paper's hybrid of em and Solis-Wets", "hrem_core:run_hrem", _HREM),
        Algorithm(
            "em-restarts",
            "em, restarted whenever it stalls",
            "hrem_core:run_em_restarts",
            ("start", "epsilon", "epsilon_prime", *_EM),
        ),
        Algorithm(
            "hrem-plus",
            "quick descents from fresh starts, with HRem's guarantee",
            "hrem_core:run_hrem_plus",
            ("epsilon", "epsilon_prime"),
        ),
        _peer("lbfgs-restarts", "SciPy's L-BFGS-B, restarted", needs="gradient"),
        _peer(
            "least-squares-restarts",
            "SciPy's least_squares on the deviance, restarted",
            needs="perceptron",
        ),
        _peer("basin-hopping", "SciPy's basin hopping", needs="gradient"),
        _peer("dual-annealing", "SciPy's dual annealing"),
        _peer("differential-evolution", "SciPy's differential evolution"),
        _peer("cma-es", "CMA-ES, restarted with a growing population", extra=("cma", "peers")),
    )
}

# Those that cannot run on a study's problems drop out, unless the user named them.
DEFAULT_ALGORITHMS = (
    "em",
    "solis-wets",
    "hrem",
    "em-restarts",
    "hrem-plus",
    "lbfgs-restarts",
    "least-squares-restarts",
)

# The functions of a candidate that a study can run, and their settings.
CANDIDATE_FUNCTIONS = {"hrem": _HREM, "solis_wets": ("sigma",), "em_step": ()}


def find_algorithm(name: str) -> Algorithm:
    """The listed algorithm of this name, or the one that runs a candidate's `file.py:function`."""
    if name in ALGORITHMS:
        return ALGORITHMS[name]
    function = name.rpartition(":")[2].rpartition(".")[2]
    if ":" in name and function in CANDIDATE_FUNCTIONS:
        return Algorithm(
            name,
            f"a candidate's {function}",
            f"simulations.candidates:{function}",
            CANDIDATE_FUNCTIONS[function],
            metered=True,
            needs="perceptron" if function == "em_step" else None,
        )
    if ":" in name or name.endswith(".py"):
        choices = ", ".join(f"FILE.py:{function}" for function in CANDIDATE_FUNCTIONS)
        raise InputError(f"algorithm {name!r} names no function that a study runs; use {choices}")
    raise unknown_name("algorithm", name, ALGORITHMS)


def missing_extra(user: str, extra: str) -> str:
    """The message for a feature whose extra is not installed."""
    return f'{user} needs the extra {extra!r}: run pip install ".[{extra}]" in a clone of hrem'
