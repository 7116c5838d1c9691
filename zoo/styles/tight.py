"""Three normals, one of them on a tight group of five rows. Its optimum is 258.514."""

import numpy as np

constraints = {"weights": "simplex", "means": "real", "sd": "positive"}


def dataset():
    rng = np.random.default_rng(0)
    return {"x": np.r_[rng.normal(0, 1, 60), rng.normal(6, 1, 60), rng.normal(12, 0.04, 5)]}


def start(rng, data):
    x = data["x"]
    return {"weights": np.ones(3) / 3, "means": rng.choice(x, 3, False), "sd": np.full(3, x.std())}


def log_joint(p, x):
    z = (x[:, None] - p["means"]) / p["sd"]
    return np.log(p["weights"] / p["sd"]) - (z**2 + np.log(2 * np.pi)) / 2


def objective(p, data):
    return -np.logaddexp.reduce(log_joint(p, data["x"]), axis=1).sum()


def step(p, data):
    x, joint = data["x"], log_joint(p, data["x"])
    mass = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
    counts = mass.sum(axis=0)
    means = x @ mass / counts
    sd = np.sqrt((mass * (x[:, None] - means) ** 2).sum(axis=0) / counts)
    return {"weights": counts / len(x), "means": means, "sd": sd}
