"""k-means, which keeps each row's label as a parameter of whole numbers."""

import numpy as np

constraints = {"centres": "real", "labels": "real"}


def dataset():
    return {"x": np.random.default_rng(0).normal(np.repeat([-6, 0, 6], 30))}


def nearest(centres, x):
    return np.abs(x[:, None] - centres).argmin(axis=1)


def start(rng, data):
    centres = rng.choice(data["x"], 3, replace=False)
    return {"centres": centres, "labels": nearest(centres, data["x"])}


def objective(p, data):
    return ((data["x"] - p["centres"][p["labels"]]) ** 2).sum()


def step(p, data):
    labels, centres = nearest(p["centres"], data["x"]), p["centres"]
    for label in np.unique(labels):
        centres[label] = data["x"][labels == label].mean()
    return {"centres": centres, "labels": labels}
