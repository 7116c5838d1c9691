"""scikit-learn's GaussianMixture. Check one variant with `sklearn_mixture.py:NAME`."""

import numpy as np
from sklearn.mixture import GaussianMixture

from verification.strategies import gaussian_mixtures


class Mixture:
    collapse_errors = (ValueError,)  # "ill-defined empirical covariance"

    def __init__(self, kind, ranges, **options):
        self.cases = gaussian_mixtures(kind, **ranges)
        self.options = {"covariance_type": kind, "max_iter": 1, **options}

    def model(self, p):
        model = GaussianMixture(len(p["weights"]), warm_start=True, **self.options)
        model.weights_, model.means_ = p["weights"], p["means"]
        model.converged_, model.lower_bound_ = False, -np.inf  # so that fit starts from here
        if "variances" in p:
            model.precisions_cholesky_ = p["variances"] ** -0.5
        else:
            model.precisions_cholesky_ = np.linalg.inv(np.linalg.cholesky(p["covariances"])).mT
        return model

    def objective(self, params, data):
        return -self.model(params).score(data["x"])

    def step(self, params, data):
        model = self.model(params).fit(data["x"])
        spread = "variances" if "variances" in params else "covariances"
        return {"weights": model.weights_, "means": model.means_, spread: model.covariances_}


regularised = Mixture("full", {"scale": 1e-3})  # fails: reg_covar is not in the objective
plain = Mixture("full", {"scale": 1e-3}, reg_covar=0)  # passes
diagonal_far = Mixture("diag", {"scale": 1e-3, "offset": 1e3}, reg_covar=0)  # fails: it cancels
