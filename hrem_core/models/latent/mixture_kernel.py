"""A mixture's E-step and M-step, compiled. Its parameters are the weights, then the components'."""

import math

from hrem_core._jit.decorators import entry_point, kernel
from hrem_core._jit.lane_math import log
from hrem_core._jit.lanes import WIDTH, lane_array, total
from hrem_core._jit.links import Link
from hrem_core._jit.state import state
from hrem_core._jit.vectors import assign, normalise
from hrem_core._jit.views import lanes
from hrem_core.contract import Array
from hrem_core.models.latent import moments
from hrem_core.models.latent.densities import (
    IMPOSSIBLE,
    exponentiate,
    prepare,
    safe_log,
    set_log_densities,
)
from hrem_core.models.latent.layout import CHUNK, Emissions
from hrem_core.running.kernels import OBJECTIVE, STEP

POSTERIOR, M_STEP = 2, 3  # further jobs: a posterior is a vector of rows * components


@state
class Mixture:
    em: Emissions
    shares: Array  # (CHUNK, k, 8)


def link(em: Emissions) -> Link:
    return Link(run_job, Mixture(em, lane_array(CHUNK, em.k)))


@entry_point
def run_job(mixture: Mixture, job: int, given: Array, out: Array) -> float:
    em, value = mixture.em, 0.0
    if job == M_STEP:
        take_posterior(mixture, given, out)
    elif job != STEP or not moments.is_swept(em, given):
        value = sweep(mixture, given, out if job == POSTERIOR else out[:0])
    if job in (OBJECTIVE, POSTERIOR):
        return value
    for c in range(em.k):
        out[c] = moments.mass_of(em, c) if value < math.inf else math.nan
    normalise(out[: em.k], em.k)
    moments.maximise(em, out[em.k :])
    return value


@kernel
def sweep(mixture: Mixture, w: Array, posterior: Array) -> float:
    """One pass: returns the objective, and fills the posterior or else leaves the moments."""
    em, shares, weight = mixture.em, lanes(mixture.shares), lanes(mixture.em.weight)
    em.swept[0] = math.nan
    if not prepare(em, w[em.k :]):
        return math.inf
    for c in range(em.k):
        em.offset[c] += safe_log(w[c])
    moments.clear(em)
    likelihood = 0.0
    for first in range(0, len(em.weight), CHUNK):
        count, part = min(CHUNK, len(em.weight) - first), 0.0
        set_log_densities(em, first, count, mixture.shares)
        for b in range(count):
            top, both = exponentiate(mixture.shares, b)
            part = part + weight[first + b] * (top + log(both))
            scale = 1.0 / both
            for c in range(em.k):
                shares[b, c] = shares[b, c] * scale
            for row in range(
                (first + b) * WIDTH, min((first + b + 1) * WIDTH, posterior.size // em.k)
            ):
                for c in range(em.k):
                    posterior[row * em.k + c] = mixture.shares[b, c, row % WIDTH]
            for c in range(em.k):
                shares[b, c] = shares[b, c] * weight[first + b]
        likelihood += total(part)
        if not posterior.size:
            moments.add_moments(em, first, count, mixture.shares)
    if not likelihood > IMPOSSIBLE * 1e-9:
        return math.inf
    if not posterior.size:
        assign(em.swept[: w.size], w)
    return em.constant - likelihood


@kernel
def take_posterior(mixture: Mixture, posterior: Array, scratch: Array) -> None:
    """The moments under any posterior. Gaussians need a first round, to find their centres."""
    em = mixture.em
    em.swept[0] = math.nan
    for attempt in range(2 if em.is_gaussian else 1):
        if attempt:
            moments.maximise(em, scratch[em.k :])
        for c in range(em.k if em.is_gaussian else 0):
            for j in range(em.d):
                em.centre[c, j + 1] = scratch[em.k + c * em.d + j] if attempt else em.x[0, j + 1, 0]
        moments.clear(em)
        for first in range(0, len(em.weight), CHUNK):
            count = min(CHUNK, len(em.weight) - first)
            for at in range(count * WIDTH):
                b, lane, row = at // WIDTH, at % WIDTH, min(first * WIDTH + at, em.rows - 1)
                for c in range(em.k):
                    share = max(posterior[row * em.k + c], 1e-250)  # so that no mean is 0 / 0
                    mixture.shares[b, c, lane] = share * em.weight[first + b, lane]
            moments.add_moments(em, first, count, mixture.shares)
