"""Healy and Westmacott's least squares with missing responses: the objective is no likelihood."""

import numpy as np

constraints = {"beta": "real"}


def simulate(p, data, rng):
    return {"y": data["x"] @ p["beta"] + rng.normal(0, 100, len(data["x"]))}


def dataset():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(60), rng.normal(size=(60, 2))])
    data = {"x": x, "is_seen": rng.random(60) > 0.25}
    return data | simulate({"beta": [3000, 200, -150]}, data, rng)


def start(rng, data):
    return {"beta": rng.normal(0, 1000, 3)}


def objective(p, data):
    return ((data["y"] - data["x"] @ p["beta"])[data["is_seen"]] ** 2).sum()


def step(p, data):
    filled = np.where(data["is_seen"], data["y"], data["x"] @ p["beta"])
    return {"beta": np.linalg.lstsq(data["x"], filled)[0]}
