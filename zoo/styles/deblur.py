"""Richardson and Lucy's deconvolution of an image of 2,500 pixels."""

import numpy as np
from scipy.special import xlogy

SIDE, BACKGROUND = 50, 0.5
BLUR = np.exp(-(((np.arange(SIDE)[:, None] - np.arange(SIDE) - 0.4) / 1.5) ** 2) / 2)
BLUR /= BLUR.sum(axis=0).max()
SENSITIVITY = np.outer(BLUR.sum(axis=0), BLUR.sum(axis=0))  # below 1 at the edges
constraints = {"image": "nonnegative"}


def expected(p):
    return BLUR @ p["image"] @ BLUR.T + BACKGROUND


def simulate(p, data, rng):
    return {"counts": rng.poisson(expected(p))}


def dataset():
    image = np.zeros((SIDE, SIDE))
    image[10:20, 10:30], image[35, 35], image[40:, :8] = 30, 500, 20
    return simulate({"image": image}, {}, np.random.default_rng(1))


def start(rng, data):
    return {"image": rng.uniform(0.5, 1.5, (SIDE, SIDE)) * data["counts"].mean()}


def objective(p, data):
    mean = expected(p)
    return (mean - xlogy(data["counts"], mean)).sum()


def step(p, data):
    return {"image": p["image"] * (BLUR.T @ (data["counts"] / expected(p)) @ BLUR) / SENSITIVITY}
