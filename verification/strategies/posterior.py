"""The exact E-step of the ready families. It tells which components are empty or collapsing."""

import numpy as np
from scipy.special import xlog1py, xlogy

from hrem_core.contract import Array
from verification.strategies.emissions import Arrays

_log_sum = np.logaddexp.reduce


def covariance_matrices(params: Arrays) -> Array:
    """A full matrix for each Gaussian component, whatever the covariance type."""
    means = params["means"]
    identity = np.eye(means.shape[-1])
    if "variances" in params:
        return np.reshape(params["variances"], (*means.shape[:-1], 1, -1)) * identity
    matrices = np.reshape(params["covariances"], (*means.shape[:-2], -1, *identity.shape))
    return np.broadcast_to(matrices, means.shape[:-1] + identity.shape)


def responsibilities(params: Arrays, data: Arrays) -> Array:
    """P(component | data), shaped (rows, components), or (rows, states, components)."""
    log_joint = _log_densities(params, data["x"])
    if "weights" in params:
        log_joint = log_joint + np.log(params["weights"])
    else:
        log_joint = log_joint[..., None]
    log_emission = _log_sum(log_joint, axis=-1)
    within = np.nan_to_num(np.exp(log_joint - log_emission[..., None]))
    if "transitions" not in params:
        return within
    sequences = np.split(log_emission, np.cumsum(data["lengths"])[:-1])
    states = np.concatenate([_smooth(params, sequence) for sequence in sequences])
    return within * states[..., None]


def row_weights(data: Arrays) -> Array:
    """The sample weight of each row."""
    if "sample_weight" not in data:
        return np.ones(len(data["x"]))
    return np.repeat(data["sample_weight"], data.get("lengths", 1))


def _log_densities(params: Arrays, x: Array) -> Array:
    """Up to a term that all components share; rows come first."""
    if "means" in params:
        lower = np.linalg.cholesky(covariance_matrices(params))
        whitened = np.linalg.solve(lower, (x - params["means"][..., None, :]).swapaxes(-1, -2))
        log_volume = np.log(np.diagonal(lower, axis1=-2, axis2=-1)).sum(axis=-1)
        return -0.5 * np.moveaxis((whitened**2).sum(axis=-2), -1, 0) - log_volume
    means = params["rates" if "rates" in params else "probabilities"]
    x = np.expand_dims(x, tuple(range(1, means.ndim)))
    rest = -means if "rates" in params else xlog1py(1 - x, -np.minimum(means, 1))
    return (xlogy(x, means) + rest).sum(axis=-1)


def _smooth(params: Arrays, log_emission: Array) -> Array:
    """P(state | sequence) by the forward-backward recursions."""
    log_move = np.log(params["transitions"])
    forward, backward = log_emission.copy(), np.zeros_like(log_emission)
    forward[0] += np.log(params["start"])
    for t in range(1, len(forward)):
        forward[t] += _log_sum(forward[t - 1] + log_move.T, axis=1)
        backward[-t - 1] = _log_sum(log_move + (log_emission[-t] + backward[-t]), axis=1)
    return np.exp(forward + backward - _log_sum(forward[-1]))
