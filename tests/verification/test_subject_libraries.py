"""The verdicts on libraries, at the versions that `tox -e libraries` pins."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

from verification import exit_status, replay, verify
from verification.engine import exact_json
from verification.isolation.loading import load

pytestmark = pytest.mark.libraries

SUBJECTS = Path(__file__).parents[2] / "examples" / "subjects"
each_seed = pytest.mark.parametrize("seed", range(5))


@each_seed
@pytest.mark.parametrize(
    ("subject", "check", "evidence"),
    [
        ("hmmlearn_gmm.py", "subject.settled", "a wrong count"),
        ("sklearn_mixture.py:regularised", "subject.monotone", "give it as `penalty`"),
        ("hmmlearn_gaussian.py:likelihood_only", "subject.monotone", "give it as `penalty`"),
        ("hmmlearn_gaussian.py:flat_far", "subject.monotone", "cancellation"),
        ("sklearn_mixture.py:diagonal_far", "subject.monotone", "cancellation"),
    ],
)
def test_fails(subject, check, evidence, seed, tmp_path):
    [result] = verify(SUBJECTS / subject, only=check, seed=seed, out=tmp_path)
    assert result.status == "failed"
    assert evidence in result.message
    assert len(exact_json.decode(result.case)["data"]["x"]) <= 8
    if seed == 0:
        assert replay(result.counterexample, SUBJECTS / subject).status == "failed"


@each_seed
@pytest.mark.parametrize(
    "subject",
    [
        "sklearn_mixture.py:plain",
        "hmmlearn_gaussian.py:with_prior",
        "hmmlearn_gaussian.py:flat",
        "hmmlearn_poisson.py",
        "sklearn_nmf.py:plain",
        "statsmodels_factor.py:white_noise",
        "dynamax_lgssm.py:one_sequence",
        "nltk_ibm1.py:distinct",
    ],
)
def test_passes(subject, seed):
    results = verify(SUBJECTS / subject, seed=seed, out=None, jobs=1)
    assert exit_status(results) == 0, results


def test_spherical_gmmhmm_leaves_an_optimum():
    subject = load(str(SUBJECTS / "hmmlearn_gmm.py"))
    one = np.ones((1, 1))
    params = {"start": one[0], "transitions": one, "weights": one, "variances": one}
    params["means"] = np.zeros((1, 1, 2))
    data = {"x": np.array([[-1.0, -1.0], [1.0, 1.0]]), "lengths": [2]}
    after = subject.step(params, data)
    assert after["variances"] == pytest.approx(0.8)  # 4 / 5, where the optimum is 4 / 4
    assert subject.objective(after, data) > subject.objective(params, data) + 0.05


@pytest.mark.parametrize(
    ("subject", "shape", "failure"),
    [
        ("sklearn_nmf.py:ridge", "", "subject.monotone"),
        ("statsmodels_factor.py:default", "", "subject.updates"),
        ("dynamax_lgssm.py:several_sequences", "", "subject.valid"),
        ("nltk_ibm1.py:repeated", "", "subject.settled"),
        ("mclust.R", "VVV", None),
        ("mclust.R", "EEE", None),
        ("mclust.R", "VVE", "subject.monotone"),
        ("mixtools.R", "", None),
        ("flexmix.R", "", "subject.settled"),
    ],
)
def test_the_verdict_on_a_model_with_its_own_data(subject, shape, failure, monkeypatch):
    monkeypatch.setenv("MCLUST_MODEL", shape)
    results = verify(SUBJECTS / subject, only=failure or (), out=None)
    assert exit_status(results) == bool(failure), results


# Each failure again, without hrem.


def test_dynamic_factor_mq_never_moves_its_loadings():
    from statsmodels.tsa.statespace.dynamic_factor_mq import DynamicFactorMQ

    rng = np.random.default_rng(0)
    model = DynamicFactorMQ(rng.normal(size=(80, 1)) + rng.normal(size=(80, 4)))
    start = np.array(model.start_params)
    start[:4] *= [0.2, 1, 1, 1]
    fitted = np.array(model.fit(start, maxiter=50).params)
    assert fitted[:4] == pytest.approx(start[:4], abs=1e-8)
    assert model.loglike(np.r_[1.2 * fitted[0], fitted[1:]]) > model.loglike(fitted) + 0.01


def test_nmf_with_an_l2_penalty_goes_uphill():
    from sklearn.decomposition import non_negative_factorization

    options = {"init": "custom", "solver": "mu", "beta_loss": 1, "alpha_W": 10.0, "max_iter": 1}
    w, h, values = np.ones((1, 1)), np.ones((1, 1)), []
    for _ in range(3):
        w, h, _ = non_negative_factorization(np.ones((1, 1)), w, h, 1, **options)
        values.append((w * h - np.log(w * h) + 5 * (w**2 + h**2)).item())
    assert np.diff(values).max() > 0.1


def test_dynamax_gives_a_negative_initial_covariance_for_two_sequences():
    from dynamax.linear_gaussian_ssm import LinearGaussianSSM

    model = LinearGaussianSSM(1, 1)
    params, properties = model.initialize(emission_weights=np.ones((1, 1), np.float32))
    y = np.random.default_rng(0).normal(3, 1, (1, 20, 1)).astype(np.float32)
    once, twice = (
        model.fit_em(params, properties, batch, num_iters=1, verbose=False)[0].initial
        for batch in (y, np.concatenate([y, y]))
    )
    # A copy of the data should change nothing. It takes off the squared mean once more.
    assert twice.cov.item() == pytest.approx(once.cov.item() - once.mean.item() ** 2, rel=1e-4)
    assert twice.cov.item() < 0 < once.cov.item()


def test_ibm_model_1_counts_a_repeated_target_word_once():
    from nltk.translate import AlignedSent, IBMModel1

    table = IBMModel1([AlignedSent(["x", "x", "x", "y"], ["a"])], 20).translation_table
    assert table["x"]["a"] == table["x"][None] == pytest.approx(1 / 2)  # the optimum is 3 / 4


@pytest.mark.parametrize(
    "code",
    [
        """library(mclust); x <- as.matrix(iris[c(TRUE, FALSE), 1:3]); fall <- 0
        for (seed in 1:40) {
          set.seed(seed); z <- prop.table(matrix(rexp(150)^3, 75), 1); last <- -Inf
          for (i in 1:40) {
            e <- estep(x, "VVE", mstep(x, "VVE", z)$parameters)
            fall <- max(fall, last - e$loglik); last <- e$loglik; z <- e$z
          }
        }
        stopifnot(fall > 1e-4)""",
        """library(flexmix); sigma <- parameters(flexmix(dist ~ speed, cars, k = 1))["sigma", ]
        stopifnot(all.equal(unname(sigma), sqrt(sum(resid(lm(dist ~ speed, cars))^2) / 48)))""",
    ],
    ids=["mclust's VVE lowers the likelihood", "flexmix divides by n - p"],
)
def test_in_r(code):
    assert subprocess.run(["Rscript", "-e", code]).returncode == 0
