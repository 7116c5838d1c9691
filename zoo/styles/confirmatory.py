"""Confirmatory factor analysis: ten of the loadings are structural zeros."""

import numpy as np

ROWS = 400
IS_FREE = np.array([[1, 1, 0]] * 3 + [[1, 0, 1]] * 3 + [[1, 0, 0]] * 2, dtype=bool)
constraints = {"loadings": "real", "noise": "positive"}
fixed = {"loadings": ~IS_FREE}


def dataset():
    rng = np.random.default_rng(1)
    common = rng.normal(size=(ROWS, 3)) @ (IS_FREE * rng.uniform(0.6, 0.9, (8, 3))).T
    y = common + rng.normal(0, 0.6, (ROWS, 8))
    return {"moments": y.T @ y / ROWS}


def start(rng, data):
    return {"loadings": IS_FREE * rng.uniform(0.3, 1, (8, 3)), "noise": np.ones(8)}


def covariance(p):
    return p["loadings"] @ p["loadings"].T + np.diag(p["noise"])


def objective(p, data):
    sigma = covariance(p)
    misfit = np.trace(np.linalg.solve(sigma, data["moments"]))
    return ROWS / 2 * (np.linalg.slogdet(sigma)[1] + misfit)


def step(p, data):
    gain = np.linalg.solve(covariance(p), p["loadings"]).T
    cross = data["moments"] @ gain.T
    second = np.eye(3) - gain @ p["loadings"] + gain @ cross
    loadings = np.zeros((8, 3))
    for row, free in enumerate(IS_FREE):
        loadings[row, free] = np.linalg.solve(second[free][:, free], cross[row, free])
    return {"loadings": loadings, "noise": np.diag(data["moments"] - loadings @ cross.T)}
