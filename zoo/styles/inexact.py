"""Lambert's zero-inflated Poisson regression. Its inner solver starts afresh, and stops early."""

import numpy as np
from scipy.special import expit

constraints = {"beta": "real", "zeros": "probability"}
slack = 1e-4


def dataset():
    rng = np.random.default_rng(1)
    x = np.column_stack([np.ones(200), rng.normal(size=200)])
    return {"x": x, "y": rng.poisson(np.exp(x @ [1, 0.5])) * (rng.random(200) > 0.3)}


def start(rng, data):
    return {"beta": rng.normal(0, 0.5, 2), "zeros": rng.uniform(0.1, 0.9)}


def objective(p, data):
    y, eta = data["y"], data["x"] @ p["beta"]
    counted = np.log1p(-p["zeros"]) + y * eta - np.exp(eta)
    return -np.where(y == 0, np.logaddexp(np.log(p["zeros"]), counted), counted).sum()


def poisson_regression(x, y, weights):
    """Newton's method, until it promises to gain less than 1e-4."""
    beta = np.array([np.log(np.average(y, weights=weights)), 0])
    for _ in range(50):
        mean = np.exp(x @ beta)
        slope = x.T @ (weights * (y - mean))
        move = np.linalg.solve(x.T * (weights * mean) @ x, slope)
        if slope @ move < 1e-4:
            break
        beta += move
    return beta


def step(p, data):
    x, y = data["x"], data["y"]
    idle = (y == 0) * expit(np.log(p["zeros"]) - np.log1p(-p["zeros"]) + np.exp(x @ p["beta"]))
    return {"beta": poisson_regression(x, y, 1 - idle), "zeros": idle.mean()}
