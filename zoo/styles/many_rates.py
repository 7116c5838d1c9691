"""Poisson counts in 30 groups, whose zeros are never seen."""

import numpy as np

constraints = {"rates": "positive"}


def dataset():
    counts = np.random.default_rng(0).poisson(1.0, (30, 200))
    return {"seen": (counts > 0).sum(axis=1), "total": counts.sum(axis=1)}


def start(rng, data):
    return {"rates": data["total"] / data["seen"] * rng.uniform(1, 2, 30)}


def objective(p, data):
    return (data["seen"] * np.log(np.expm1(p["rates"])) - data["total"] * np.log(p["rates"])).sum()


def step(p, data):
    zeros = data["seen"] / np.expm1(p["rates"])
    return {"rates": data["total"] / (data["seen"] + zeros)}
