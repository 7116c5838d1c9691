"""hmmlearn's GMMHMM with spherical covariances. It fails: the variance has a wrong divisor."""

from hmmlearn.hmm import GMMHMM

from verification.strategies import hidden_markov_models

NAMES = {
    "start": "startprob_",
    "transitions": "transmat_",
    "weights": "weights_",
    "means": "means_",
    "variances": "covars_",
}


def cases():
    sizes = {"states": (1, 2), "components": (1, 2), "features": (2, 3)}
    return hidden_markov_models("gaussian", "spherical", offset=0, **sizes)


def model(params):
    hmm = GMMHMM(*params["weights"].shape, covariance_type="spherical", n_iter=1, init_params="")
    for name, attribute in NAMES.items():
        setattr(hmm, attribute, params[name])
    return hmm


def objective(params, data):
    return -model(params).score(data["x"], data["lengths"])


def step(params, data):
    hmm = model(params).fit(data["x"], data["lengths"])
    return {name: getattr(hmm, attribute) for name, attribute in NAMES.items()}
