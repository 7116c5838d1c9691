"""Two normals whose variances are known."""

import numpy as np
from scipy.special import softmax

constraints = {"weights": "simplex", "means": "real", "spread": "positive"}
fixed = ("spread",)


def dataset():
    return {"x": np.random.default_rng(0).normal(np.repeat([0, 5], [70, 50]), 1.3)}


def start(rng, data):
    means = rng.choice(data["x"], 2, replace=False)
    return {"weights": np.full(2, 0.5), "means": means, "spread": np.ones(2)}


def log_joint(p, x):
    squares = (x[:, None] - p["means"]) ** 2 / p["spread"]
    return np.log(p["weights"]) - (squares + np.log(2 * np.pi * p["spread"])) / 2


def objective(p, data):
    return -np.logaddexp.reduce(log_joint(p, data["x"]), axis=1).sum()


def step(p, data):
    x = data["x"]
    mass = softmax(log_joint(p, x), axis=1)
    count = mass.sum(axis=0)
    means = x @ mass / count
    return {"weights": count / len(x), "means": means, "spread": p["spread"]}
