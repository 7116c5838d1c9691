"""Latent classes, with a list of arrays as a parameter: the items differ in their levels."""

import numpy as np

constraints = {"shares": "simplex", "answers": "simplex"}
LEVELS = [2, 3, 5, 2]


def dataset():
    rng = np.random.default_rng(1)
    classes, truth = rng.integers(2, size=120), [rng.dirichlet(np.ones(n), 2) for n in LEVELS]
    return {"y": np.array([[rng.choice(len(t[c]), p=t[c]) for t in truth] for c in classes])}


def start(rng, data):
    return {"shares": np.ones(2) / 2, "answers": [rng.dirichlet(np.ones(n), 2) for n in LEVELS]}


def joint(p, data):
    chances = [table[:, y].T for table, y in zip(p["answers"], data["y"].T, strict=True)]
    return p["shares"] * np.prod(chances, axis=0)


def objective(p, data):
    return -np.log(joint(p, data).sum(axis=1)).sum()


def step(p, data):
    mass = joint(p, data)
    mass /= mass.sum(axis=1, keepdims=True)
    counts = [mass.T @ np.eye(n)[y] for n, y in zip(LEVELS, data["y"].T, strict=True)]
    return {"shares": mass.mean(axis=0), "answers": [c / mass.sum(axis=0)[:, None] for c in counts]}
