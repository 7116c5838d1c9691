"""One function for each built-in algorithm. `run` describes the arguments that they share."""

from typing import Any, Unpack

from numpy.typing import ArrayLike

from hrem_core.contract import EPSILON
from hrem_core.methods.anderson import anderson
from hrem_core.methods.hrem_plus import hrem_plus
from hrem_core.methods.restarts import em_restarts
from hrem_core.methods.short_runs import short_runs
from hrem_core.methods.squarem import squarem
from hrem_core.paper.em import em
from hrem_core.paper.hrem import hrem
from hrem_core.paper.solis_wets import solis_wets
from hrem_core.running.driver import Controls, run
from hrem_core.running.result import Result


def run_em(model: Any, w0: Any = None, **controls: Unpack[Controls]) -> Result:
    """Run em until it stalls.

    Parameters
    ----------
    model, w0, **controls
        As for `hrem_core.run`.

    Returns
    -------
    Result
    """
    return run(em, model, w0, **controls)


def run_solis_wets(
    model: Any, w0: Any = None, *, sigma: ArrayLike | None = None, **controls: Unpack[Controls]
) -> Result:
    """Run the Solis-Wets random search. It has no epsilon, and goes on to the budget.

    Parameters
    ----------
    model, w0, **controls
        As for `hrem_core.run`.
    sigma : float or array, optional
        The proposals' standard deviation. By default, 0.3 of each coordinate's width.

    Returns
    -------
    Result
    """
    return run(solis_wets, model, w0, {"sigma": sigma}, **controls)


def run_hrem(
    model: Any,
    w0: Any = None,
    *,
    sigma: ArrayLike | None = None,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    gain: float | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Run HRem, the paper's hybrid of em and Solis-Wets.

    Parameters
    ----------
    model, w0, **controls
        As for `hrem_core.run`.
    sigma : float or array, optional
        As for `run_solis_wets`.
    epsilon : float
        The run stops below this value, if the model's `nonnegative` is true.
    epsilon_prime : float, optional
        em has stalled once it gains less. By default, the larger of 1e-8 and epsilon.
    gain : float, optional
        The paper's G: a move that gains this share of |K| leads back to em. By default 0.01, or 0
        on a model that can collapse.

    Returns
    -------
    Result
    """
    settings = {"sigma": sigma, "epsilon": epsilon, "epsilon_prime": epsilon_prime, "gain": gain}
    return run(hrem, model, w0, settings, **controls)


def run_em_restarts(
    model: Any,
    w0: Any = None,
    *,
    start: str | None = None,
    accelerate: str | None = None,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Run em, and begin again from a fresh start whenever it stalls.

    Parameters
    ----------
    model, w0, **controls
        As for `hrem_core.run`.
    start : str, optional
        The kind of fresh start: "box" or "small" for a vector; "kmeans", "kmeans++", "random" or
        "mix" for a built-in mixture or chain.
    accelerate : "anderson" or "squarem", optional
        The accelerator of each descent.
    epsilon, epsilon_prime : float
        As for `run_hrem`.

    Returns
    -------
    Result
    """
    settings = {"start": start, "epsilon": epsilon, "epsilon_prime": epsilon_prime}
    return run(em_restarts, model, w0, settings | {"accelerate": accelerate}, **controls)


def run_hrem_plus(
    model: Any,
    w0: Any = None,
    *,
    epsilon: float = EPSILON,
    epsilon_prime: float | None = None,
    **controls: Unpack[Controls],
) -> Result:
    """Run hrem-plus, the quickest way here to the global optimum.

    Parameters
    ----------
    model, w0, **controls
        As for `hrem_core.run`.
    epsilon, epsilon_prime : float
        As for `run_hrem`.

    Returns
    -------
    Result
    """
    return run(
        hrem_plus, model, w0, {"epsilon": epsilon, "epsilon_prime": epsilon_prime}, **controls
    )


def run_squarem(model: Any, w0: Any = None, **controls: Unpack[Controls]) -> Result:
    """Run one descent of em with squared extrapolation. The arguments are those of `run_em`."""
    return run(squarem, model, w0, **controls)


def run_anderson(model: Any, w0: Any = None, **controls: Unpack[Controls]) -> Result:
    """Run one descent of em with Anderson acceleration. The arguments are those of `run_em`."""
    return run(anderson, model, w0, **controls)


def run_short_runs(
    model: Any, w0: Any = None, *, accelerate: str | None = None, **controls: Unpack[Controls]
) -> Result:
    """Run em briefly from many starts, and finish the best. Arguments as for `run_em_restarts`."""
    return run(short_runs, model, w0, {"accelerate": accelerate}, **controls)
