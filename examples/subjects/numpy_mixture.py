"""Weighted EM for a Gaussian mixture with diagonal covariances, in NumPy. It passes."""

import numpy as np

from verification.strategies import gaussian_mixtures


def cases():
    return gaussian_mixtures("diag", weighted=True)


def log_joint(params, x):
    squares = (x[:, None] - params["means"]) ** 2 / params["variances"]
    log_density = -0.5 * (squares + np.log(2 * np.pi * params["variances"])).sum(axis=2)
    return np.log(params["weights"]) + log_density


def objective(params, data):
    return -data["sample_weight"] @ np.logaddexp.reduce(log_joint(params, data["x"]), axis=1)


def step(params, data):
    x, joint = data["x"], log_joint(params, data["x"])
    resp = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
    mass = resp * data["sample_weight"][:, None]
    count = mass.sum(axis=0)
    means = mass.T @ x / count[:, None]
    variances = np.einsum("rk,rkd->kd", mass, (x[:, None] - means) ** 2) / count[:, None]
    return {"weights": count / count.sum(), "means": means, "variances": variances}
