"""Zero-inflated counts from a survey, in which each row stands for hundreds of people."""

import numpy as np

constraints = {"zeros": "probability", "rate": "positive"}


def simulate(p, data, rng):
    rows = len(data["weight"])
    return {"y": rng.poisson(p["rate"], rows) * (rng.random(rows) > p["zeros"])}


def dataset():
    rng = np.random.default_rng(2)
    data = {"weight": rng.lognormal(6, 1, 150)}
    return data | simulate({"zeros": 0.3, "rate": 2.5}, data, rng)


def start(rng, data):
    return {"zeros": rng.uniform(0.1, 0.7), "rate": rng.uniform(1, 5)}


def chance_of_zero(p):
    return p["zeros"] + (1 - p["zeros"]) * np.exp(-p["rate"])


def objective(p, data):
    counted = np.log1p(-p["zeros"]) + data["y"] * np.log(p["rate"]) - p["rate"]
    return -data["weight"] @ np.where(data["y"] == 0, np.log(chance_of_zero(p)), counted)


def step(p, data):
    y, weight = data["y"], data["weight"]
    idle = (y == 0) * p["zeros"] / chance_of_zero(p)
    return {"zeros": np.average(idle, weights=weight), "rate": weight @ y / (weight @ (1 - idle))}
