"""A complete candidate in plain NumPy. Copy it, and run `hrem verify candidate.py`."""

from itertools import product

import numpy as np


def log_sigmoid(a):
    return -np.logaddexp(0, -a)


def sigmoid(a):
    return np.exp(log_sigmoid(a))


def forward(w, problem):
    """The inputs and the hidden states with their leading 1, and P(y, z | x) by (y, x, z)."""
    m = problem.hidden
    x = np.column_stack([np.ones(len(problem.x)), problem.x])
    z = np.array([(1.0, *state) for state in product((0.0, 1.0), repeat=m)])
    hidden, output = x @ w[: -m - 1].reshape(m, -1).T, z @ w[-m - 1 :]
    on, off = log_sigmoid(hidden), log_sigmoid(-hidden)
    prior = np.exp(on @ z[:, 1:].T + off @ (1 - z[:, 1:]).T)
    return x, z, np.array([prior * sigmoid(-output), prior * sigmoid(output)])


def kl(w, problem):
    p = forward(w, problem)[2].sum(axis=2)
    q = np.array([1 - problem.y, problem.y])
    terms = q * np.log(np.where(q > 0, q, 1) / p)
    return problem.weight @ terms.sum(axis=0)


def gradient(w, problem):
    """The gradient of K(., Q), at the e-projection Q."""
    m = problem.hidden
    x, z, joint = forward(w, problem)
    labels = problem.weight * np.array([1 - problem.y, problem.y])
    q = labels[:, :, None] * joint / joint.sum(axis=2, keepdims=True)
    hidden, output = x @ w[: -m - 1].reshape(m, -1).T, z @ w[-m - 1 :]
    by_hidden = problem.weight[:, None] * sigmoid(hidden) - q.sum(axis=0) @ z[:, 1:]
    by_output = q.sum(axis=(0, 1)) * sigmoid(output) - q[1].sum(axis=0)
    return np.concatenate([(by_hidden.T @ x).ravel(), by_output @ z])


def em_step(w, problem):
    """The paper's increment, with a step that is short enough for Theorem 1."""
    x = np.column_stack([np.ones(len(problem.x)), problem.x])
    curvature = max(np.linalg.eigvalsh(x.T * problem.weight @ x)[-1], problem.hidden + 1) / 4
    step = gradient(w, problem) / curvature
    return np.clip(w - step, -problem.bound, problem.bound)


class Walk:
    """The state of Solis-Wets: the point w, its value k, and the bias b."""

    def __init__(self, objective, w0, lower, upper, options):
        self.objective, self.lower, self.upper = objective, lower, upper
        self.w, self.k, self.b = w0, objective(w0), np.zeros(len(w0))
        self.rng, self.sigma = np.random.default_rng(options.seed), options.sigma

    def iterate(self):
        xi = self.b + self.sigma * self.rng.standard_normal(len(self.w))
        if self.moves_to(self.w + xi):
            self.b = 0.4 * xi + 0.2 * self.b
        elif self.moves_to(self.w - xi):
            self.b = self.b - 0.4 * xi
        else:
            self.b = 0.5 * self.b

    def moves_to(self, trial):
        if ((trial < self.lower) | (trial > self.upper)).any():
            return False
        k = self.objective(trial)
        if k < self.k:  # false for NaN
            self.w, self.k = trial, k
            return True
        return False


def solis_wets(objective, w0, lower, upper, options):
    walk = Walk(objective, w0, lower, upper, options)
    for _ in range(options.iterations):
        walk.iterate()
        yield walk.w


def hrem(objective, em_step, w0, lower, upper, options):
    walk, searching = Walk(objective, w0, lower, upper, options), False
    for _ in range(options.iterations):
        k2 = walk.k
        if searching:
            walk.iterate()
            searching = k2 - walk.k <= max(options.gain * abs(k2), options.epsilon)
        else:
            walk.w = em_step(walk.w)
            walk.k = objective(walk.w)
            searching = abs(k2 - walk.k) < options.epsilon_prime
        yield walk.w
        if walk.k < options.epsilon:
            return
