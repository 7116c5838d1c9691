"""A Gaussian mixture as a model for studies: `model = "mixture.py:model"` in a study file."""

import numpy as np


class GaussianMixture:
    """A mixture for 1-D data, with w = [masses..., means..., variances...].

    The likelihood has no maximum unless the variances are bounded below, so the box bounds them.
    The masses are normalised on use, which makes every point of the box a mixture.
    """

    def __init__(self, x, components=3, min_variance=None):
        self.x = x = np.asarray(x, dtype=float)
        if x.ndim != 1 or not np.isfinite(x).all() or np.unique(x).size < 2:
            raise ValueError("x must be a list of finite numbers, at least two of them different")
        if min_variance is None:
            min_variance = 1e-3 * x.var()
        if not 0 < min_variance < x.var():
            raise ValueError("min_variance must lie between 0 and the variance of x")
        self.components = components
        self.lower = np.repeat([1e-15, x.min(), min_variance], components)
        self.upper = np.repeat([1.0, x.max(), np.ptp(x) ** 2 / 4], components)

    def log_joint(self, w):
        """log P(component, x), a row for each component."""
        mass, mean, variance = np.reshape(w, (3, -1, 1))
        log_density = -0.5 * (np.log(2 * np.pi * variance) + (self.x - mean) ** 2 / variance)
        return np.log(mass / mass.sum()) + log_density

    def objective(self, w):
        """The negative log-likelihood."""
        return -float(np.logaddexp.reduce(self.log_joint(w)).sum())

    def em_step(self, w):
        log_joint = self.log_joint(w)
        log_share = log_joint - np.logaddexp.reduce(log_joint)
        log_count = np.logaddexp.reduce(log_share, axis=1, keepdims=True)
        share = np.exp(log_share - log_count)  # rows sum to 1, however empty the component
        mean = share @ self.x
        variance = (share * (self.x - mean[:, None]) ** 2).sum(axis=1)
        mass = np.exp(log_count[:, 0]) / len(self.x)
        # The expected log-likelihood has one peak in each variance, so clipping is exact.
        return np.clip(np.concatenate([mass, mean, variance]), self.lower, self.upper)

    def gradient(self, w):
        """Optional: only the peers that use derivatives need it."""
        mass, mean, variance = np.reshape(w, (3, -1, 1))
        log_joint = self.log_joint(w)
        share = np.exp(log_joint - np.logaddexp.reduce(log_joint))
        pull = (self.x - mean) / variance
        terms = [share / mass - 1 / mass.sum(), share * pull, share * (pull**2 - 1 / variance) / 2]
        return -np.sum(terms, axis=2).ravel()

    def start(self, rng):
        """The usual start: equal masses, means at random data points, the data's variance."""
        k = self.components
        means = rng.choice(self.x, k, replace=k > len(self.x))
        w = np.concatenate([np.full(k, 1 / k), means, np.full(k, self.x.var())])
        return np.clip(w, self.lower, self.upper)


# One broad cluster beside three small ones: em often splits the first and merges two others.
sizes = [50, 14, 10, 6]
noise = np.random.default_rng(0).standard_normal(sum(sizes))
data = np.repeat([0.0, 6.0, 9.0, -8.0], sizes) + np.repeat([1.5, 0.6, 0.6, 0.6], sizes) * noise
model = GaussianMixture(data, components=4, min_variance=0.1)
