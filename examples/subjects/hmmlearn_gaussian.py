"""hmmlearn's GaussianHMM. Check one variant with `hmmlearn_gaussian.py:NAME`."""

from hmmlearn.hmm import GaussianHMM

from verification.strategies import hidden_markov_models


class Gaussian:
    def __init__(self, ranges, penalty=None, **options):
        self.cases = hidden_markov_models("gaussian", "diag", **ranges)
        self.penalty, self.options = penalty, options

    def model(self, p):
        model = GaussianHMM(len(p["start"]), n_iter=1, init_params="", **self.options)
        model.startprob_, model.transmat_ = p["start"], p["transitions"]
        model.means_, model.covars_ = p["means"], p["variances"]
        return model

    def objective(self, params, data):
        return -self.model(params).score(data["x"], data["lengths"])

    def step(self, params, data):
        model = self.model(params).fit(data["x"], data["lengths"])
        chain = {"start": model.startprob_, "transitions": model.transmat_}
        return {**chain, "means": model.means_, "variances": model.covars_.diagonal(0, 1, 2)}


def prior(params, data):
    """The default covars_prior, 0.01."""
    return (0.01 / (2 * params["variances"])).sum()


small = {"scale": (1e-2, 1), "offset": 0}
likelihood_only = Gaussian(small)  # fails: the prior is not in the objective
with_prior = Gaussian(small, penalty=prior)  # passes
flat = Gaussian({"offset": 0}, covars_prior=0)  # passes
flat_far = Gaussian({"scale": 1e-3, "offset": 1e3}, covars_prior=0)  # fails: it cancels
