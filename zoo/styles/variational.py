"""Mean-field EM for a stochastic block model. The objective is minus the evidence lower bound."""

import numpy as np
from scipy.special import xlogy

NODES, BLOCKS = 45, 3
PAIRS = 1 - np.eye(NODES)
constraints = {"shares": "simplex", "links": "probability", "beliefs": "simplex"}


def simulate(p, data, rng):
    block = rng.choice(BLOCKS, NODES, p=p["shares"])
    upper = np.triu(rng.random((NODES, NODES)) < p["links"][block][:, block], 1)
    return {"edges": (upper | upper.T).astype(int)}


def dataset():
    truth = {"shares": np.full(BLOCKS, 1 / BLOCKS), "links": 0.1 + 0.45 * np.eye(BLOCKS)}
    return simulate(truth, {}, np.random.default_rng(1))


def maximised(beliefs, edges):
    links = (beliefs.T @ edges @ beliefs) / (beliefs.T @ PAIRS @ beliefs)
    links = np.clip(links, 1e-12, 1 - 1e-12)
    return {"shares": beliefs.mean(axis=0), "links": links, "beliefs": beliefs}


def start(rng, data):
    return maximised(rng.dirichlet(np.full(BLOCKS, 0.3), NODES), data["edges"])


def objective(p, data):
    beliefs, edges = p["beliefs"], data["edges"]
    linked = xlogy(beliefs.T @ edges @ beliefs, p["links"])
    apart = xlogy(beliefs.T @ (PAIRS - edges) @ beliefs, 1 - p["links"])
    divergence = xlogy(beliefs, beliefs) - xlogy(beliefs, p["shares"])
    return divergence.sum() - (linked + apart).sum() / 2


def step(p, data):
    beliefs, edges = p["beliefs"].copy(), data["edges"]
    gaps, prior = PAIRS - edges, np.log(p["shares"])
    linked = np.log(p["links"] * p["links"].T) / 2
    apart = np.log((1 - p["links"]) * (1 - p["links"].T)) / 2
    for node in range(NODES):  # one at a time, or the bound may fall
        score = prior + edges[node] @ beliefs @ linked + gaps[node] @ beliefs @ apart
        odds = np.exp(score - score.max())
        beliefs[node] = odds / odds.sum()
    return maximised(beliefs, edges)
