"""hmmlearn's PoissonHMM. It passes."""

from hmmlearn.hmm import PoissonHMM

from verification.strategies import hidden_markov_models


def cases():
    return hidden_markov_models("poisson")


def model(p):
    hmm = PoissonHMM(len(p["start"]), n_iter=1, init_params="")
    hmm.startprob_, hmm.transmat_, hmm.lambdas_ = p["start"], p["transitions"], p["rates"]
    return hmm


def objective(params, data):
    return -model(params).score(data["x"], data["lengths"])


def step(params, data):
    hmm = model(params).fit(data["x"], data["lengths"])
    return {"start": hmm.startprob_, "transitions": hmm.transmat_, "rates": hmm.lambdas_}
