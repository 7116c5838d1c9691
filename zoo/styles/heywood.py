"""One factor, whose optimum has a noise variance of 0 and a bounded likelihood: a Heywood case."""

import numpy as np

ROWS = 150
constraints = {"loadings": "real", "noise": "positive"}


def dataset():
    """The first feature is nearly the sum of the others, which one factor cannot explain."""
    rng = np.random.default_rng(0)
    others = rng.normal(size=(ROWS, 1)) + rng.normal(size=(ROWS, 3))
    first = others.sum(axis=1) + rng.normal(size=ROWS)
    return {"moments": np.corrcoef(first, others.T)}


def start(rng, data):
    return {"loadings": rng.normal(0, 0.5, 4), "noise": np.ones(4)}


def covariance(p):
    return np.outer(p["loadings"], p["loadings"]) + np.diag(p["noise"])


def objective(p, data):
    sigma = covariance(p)
    misfit = np.trace(np.linalg.solve(sigma, data["moments"]))
    return ROWS / 2 * (np.linalg.slogdet(sigma)[1] + misfit)


def step(p, data):
    gain = np.linalg.solve(covariance(p), p["loadings"])
    cross = data["moments"] @ gain
    loadings = cross / (1 - gain @ p["loadings"] + gain @ cross)
    return {"loadings": loadings, "noise": np.diag(data["moments"]) - loadings * cross}
