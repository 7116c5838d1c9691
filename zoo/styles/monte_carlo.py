"""Wei and Tanner's Monte Carlo EM, for a normal sample that is censored on the right."""

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

DRAWS, LIMIT = 200, 2.0
constraints = {"mean": "real", "variance": "positive"}
stochastic = True


def dataset():
    y = np.random.default_rng(1).normal(1, 2, 200)
    return {"seen": y[y <= LIMIT], "censored": (y > LIMIT).sum()}


def start(rng, data):
    return {"mean": rng.normal(), "variance": rng.uniform(1, 4)}


def objective(p, data):
    sd = np.sqrt(p["variance"])
    z = (data["seen"] - p["mean"]) / sd
    return (z**2 / 2 + np.log(sd)).sum() - data["censored"] * log_ndtr((p["mean"] - LIMIT) / sd)


def step(p, data, rng):
    seen, sd = data["seen"], np.sqrt(p["variance"])
    tails = rng.random((DRAWS, data["censored"])) * ndtr((p["mean"] - LIMIT) / sd)
    drawn, rows = p["mean"] - sd * ndtri(tails), len(seen) + data["censored"]
    mean = (seen.sum() + drawn.mean(axis=0).sum()) / rows
    squares = ((seen - mean) ** 2).sum() + ((drawn - mean) ** 2).mean(axis=0).sum()
    return {"mean": mean, "variance": squares / rows}
