"""Probabilistic latent semantic analysis of a sparse table of words, with 270 parameters."""

import numpy as np
from scipy import sparse

DOCUMENTS, TOPICS, WORDS = 40, 3, 50
constraints = {"shares": "simplex", "topics": "simplex"}


def dataset():
    rng = np.random.default_rng(1)
    shares = rng.dirichlet(np.full(TOPICS, 0.3), DOCUMENTS)
    topics = rng.dirichlet(np.full(WORDS, 0.1), TOPICS)
    return {"counts": sparse.coo_array(rng.multinomial(60, shares @ topics))}


def start(rng, data):
    return {
        "shares": rng.dirichlet(np.ones(TOPICS), DOCUMENTS),
        "topics": rng.dirichlet(np.ones(WORDS), TOPICS),
    }


def objective(p, data):
    counts = data["counts"]
    return -counts.data @ np.log((p["shares"] @ p["topics"])[counts.row, counts.col])


def step(p, data):
    counts, chances = data["counts"].toarray(), p["shares"] @ p["topics"]
    ratios = counts / np.where(counts > 0, chances, 1)
    shares = p["shares"] * (ratios @ p["topics"].T)
    topics = p["topics"] * (p["shares"].T @ ratios)
    shares /= shares.sum(axis=1, keepdims=True)
    return {"shares": shares, "topics": topics / topics.sum(axis=1, keepdims=True)}
