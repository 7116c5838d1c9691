"""A mixture of linear regressions with a precision for each line, and no declared constraints."""

import numpy as np
from hypothesis import strategies as st
from scipy.special import softmax

collapse_errors = (np.linalg.LinAlgError,)


@st.composite
def cases(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    k, d, n = draw(st.integers(1, 3)), draw(st.integers(1, 3)), draw(st.integers(20, 80))
    x = np.c_[np.ones(n), rng.normal(size=(n, d))]
    y = (x * rng.normal(0, 2, (k, d + 1))[rng.integers(k, size=n)]).sum(1) + rng.normal(0, 0.5, n)
    p = {"weights": rng.dirichlet(np.full(k, 3)), "slopes": rng.normal(size=(k, d + 1))}
    return p | {"precisions": rng.uniform(0.1, 2, k)}, {"x": x, "y": y}


def feasible(p, data):
    is_simplex = p["weights"].min() >= 0 and np.isclose(p["weights"].sum(), 1)
    return is_simplex and p["precisions"].min() > 0


def log_joint(p, data):
    squares = (data["y"][:, None] - data["x"] @ p["slopes"].T) ** 2
    return np.log(p["weights"]) + (np.log(p["precisions"]) - p["precisions"] * squares) / 2


def objective(p, data):
    return -np.logaddexp.reduce(log_joint(p, data), axis=1).sum()


def step(p, data):
    x, y, mass = data["x"], data["y"], softmax(log_joint(p, data), axis=1)
    slopes = np.array([np.linalg.solve(x.T * m @ x, x.T * m @ y) for m in mass.T])
    precisions = mass.sum(0) / (mass * (y[:, None] - x @ slopes.T) ** 2).sum(0)
    return {"weights": mass.mean(0), "slopes": slopes, "precisions": precisions}
