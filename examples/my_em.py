"""EM for a mixture of three normal distributions. Try: hrem report examples/my_em.py"""

import numpy as np

constraints = {"weights": "simplex", "means": "real", "variances": "positive"}


def dataset():
    centres = np.repeat([-12, 0, 5, 15], [15, 60, 40, 10])  # four groups, so one must be shared
    return {"x": np.random.default_rng(0).normal(centres)}


def start(rng, data):
    x = data["x"]
    return {"weights": np.ones(3) / 3, "means": rng.choice(x, 3, False), "variances": [x.var()] * 3}


def log_joint(p, data):
    squares = (data["x"][:, None] - p["means"]) ** 2 / p["variances"]
    return np.log(p["weights"]) - (squares + np.log(2 * np.pi * p["variances"])) / 2


def objective(p, data):
    return -np.logaddexp.reduce(log_joint(p, data), axis=1).sum()


def posterior(p, data):
    joint = log_joint(p, data)
    return np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))


def m_step(shares, data):
    x, counts = data["x"], shares.sum(axis=0)
    means = x @ shares / counts
    variances = (shares * (x[:, None] - means) ** 2).sum(axis=0) / counts
    return {"weights": counts / len(x), "means": means, "variances": variances}


def plant(rng, rows=200, gap=4.0):  # only for --planted
    truth = {"weights": np.ones(3) / 3, "means": gap * np.arange(3), "variances": np.ones(3)}
    return truth, {"x": rng.normal(rng.choice(truth["means"], rows))}
