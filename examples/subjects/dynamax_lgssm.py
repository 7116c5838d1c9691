"""dynamax's LinearGaussianSSM: one hidden state behind two series."""

import jax
import numpy as np
from dynamax.linear_gaussian_ssm import LinearGaussianSSM

jax.config.update("jax_enable_x64", True)
MODEL = LinearGaussianSSM(1, 2, has_dynamics_bias=False, has_emissions_bias=False)
PROPERTIES = MODEL.initialize()[1]


# Under `jit`, since otherwise each call of `fit_em` compiles anew.
@jax.jit
def log_likelihood(p, y):
    params = MODEL.initialize(**p)[0]
    return jax.vmap(lambda sequence: MODEL.marginal_log_prob(params, sequence))(y).sum()


@jax.jit
def one_iteration(p, y):
    new, _ = MODEL.fit_em(MODEL.initialize(**p)[0], PROPERTIES, y, num_iters=1, verbose=False)
    return {
        "initial_mean": new.initial.mean,
        "initial_covariance": new.initial.cov,
        "dynamics_weights": new.dynamics.weights,
        "dynamics_covariance": new.dynamics.cov,
        "emission_weights": new.emissions.weights,
        "emission_covariance": new.emissions.cov,
    }


class StateSpace:
    def __init__(self, sequences):
        self.sequences = sequences
        self.constraints = {
            name: "covariance" if name.endswith("covariance") else "real"
            for name in self.start(np.random.default_rng(0), None)
        }

    def dataset(self):
        rng = np.random.default_rng(0)
        state = rng.normal(size=(self.sequences, 40, 1))
        state[:, 0] += 3
        for t in range(1, 40):
            state[:, t] += 0.7 * state[:, t - 1]
        return {"y": state * [1, -0.6] + rng.normal(size=(self.sequences, 40, 2))}

    def start(self, rng, data):
        return {
            "initial_mean": rng.normal(size=1),
            "initial_covariance": np.eye(1),
            "dynamics_weights": rng.uniform(0.2, 0.9, (1, 1)),
            "dynamics_covariance": np.eye(1),
            "emission_weights": rng.normal(size=(2, 1)),
            "emission_covariance": np.eye(2),
        }

    def objective(self, p, data):
        return -float(log_likelihood(p, data["y"]))

    def degenerate(self, p, data):
        """Without noise in one direction, the initial mean can fit a first row exactly."""
        return np.linalg.eigvalsh(p["emission_covariance"])[0] < 1e-5

    def step(self, p, data):
        return {name: np.array(value) for name, value in one_iteration(p, data["y"]).items()}


one_sequence = StateSpace(1)  # passes
several_sequences = StateSpace(4)  # fails: the initial covariance turns negative
