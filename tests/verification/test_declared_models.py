"""Models that declare their constraints, the built-in ones among them; and what a file defines."""

from pathlib import Path

import pytest

from verification import exit_status, verify

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCE = (EXAMPLES / "my_em.py").read_text()

BUILT_IN = """
import numpy as np
from hrem_core import *

rng = np.random.default_rng(0)
groups = np.repeat([0, 1, 0, 1], 15)[:, None]
x, counts = rng.normal(3 * groups, 1, (60, 2)), rng.poisson(2 + 6 * groups)
answers = rng.binomial(2, 0.2 + 0.6 * groups, (60, 4))
model = """


def verdicts(tmp_path, source, **settings):
    (tmp_path / "mine.py").write_text(source)
    return verify(tmp_path / "mine.py", out=None, profile="quick", **settings)


@pytest.mark.slow
@pytest.mark.parametrize(
    "model",
    [
        "GaussianMixture(x * 1e-7, 2)",
        "GaussianMixture(x + 1e6, 2, 'diag')",
        "GaussianMixture(x, 2, 'tied', weight=1 + counts[:, 0])",
        "GaussianMixture(x, 2, 'spherical')",
        "PoissonMixture(counts, 2)",
        "LatentClasses(answers, 2)",
        "HiddenMarkovModel(x + 1e6, 2, 'gaussian', lengths=[20, 40])",
        "HiddenMarkovModel(counts, 2, 'poisson')",
        "HiddenMarkovModel(answers, 2, 'categorical')",
    ],
)
def test_a_built_in_model_passes_as_anyones_would(tmp_path, model):
    results = verdicts(tmp_path, BUILT_IN + model)
    assert {r.id: r.message for r in results if r.status != "passed"}.keys() <= {"subject.fit"}


@pytest.mark.parametrize(
    ("old", "new", "check", "cause"),
    [
        ("counts / len(x)", "counts / (len(x) - 1)", "valid", "'weights' must be a simplex"),
        ("return -np.logaddexp", "return np.logaddexp", "monotone", "sign looks reversed"),
        (
            "x[:, None] - means) ** 2).sum(axis=0) / counts",
            "x[:, None] - means) ** 2).sum(axis=0) / (counts - 1)",
            "textbook",
            "'variances'",
        ),
        (
            "def posterior",
            "def step(p, data):\n    return m_step(posterior(p, data)[::-1], data)\ndef posterior",
            "textbook",
            "than m_step(posterior",
        ),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, check, cause):
    [result] = verdicts(tmp_path, SOURCE.replace(old, new), only=f"subject.{check}")
    assert result.status == "failed" and cause in result.message


def test_the_output_says_what_was_found_and_what_one_more_function_would_add(tmp_path):
    results = verdicts(tmp_path, SOURCE, only=["subject.recovery", "subject.valid"])
    assert "m_step" in results.inventory.found and "simulate" in results.inventory.absent
    assert "define simulate" in results[1].message and "<table" in results._repr_html_()


def test_a_file_with_a_model_and_a_candidate_gets_both_sets_of_checks(tmp_path):
    both = SOURCE + "from hrem_core.reference import solis_wets"
    assert exit_status(verdicts(tmp_path, both, only=["subject.valid", "solis-wets.box"])) == 0


def test_the_vector_example_is_a_model_too():
    assert exit_status(verify(f"{EXAMPLES}/mixture.py:model", out=None, profile="quick")) == 0


@pytest.mark.parametrize(
    ("source", "only", "cause"),
    [
        (
            "from hrem_core.reference import kl, hrem as HRem, em_step as emstep",
            (),
            "'HRem' for 'hrem'.*'emstep' for 'em_step'",
        ),
        (SOURCE + "def simulat(p, data, rng): pass", (), "'simulat' for 'simulate'"),
        (SOURCE, ("subject", "hrem"), "does not define hrem"),
        (SOURCE.replace('"positive"', '"postive"'), (), "did you mean 'positive'"),
        (
            SOURCE.replace("np.ones(3) / 3", "np.ones(3)"),
            (),
            "start breaks a constraint: 'weights'",
        ),
        (
            SOURCE.replace("    x, counts =", "    import not_installed\n    x, counts ="),
            (),
            "not_installed",
        ),
    ],
    ids=range(6),
)
def test_what_cannot_be_judged_is_refused(tmp_path, source, only, cause):
    with pytest.raises(ValueError, match=cause):
        verdicts(tmp_path, source, only=only)


@pytest.mark.slow
@pytest.mark.parametrize("path", ["plus", "plus_moves", "plus_compiled"])
def test_every_path_of_hrem_plus_meets_the_premises(path):
    results = verify(f"hrem_core.reference:{path}", premises_only=True, out=None)
    assert exit_status(results) == 0, [r for r in results if r.status != "passed"]


def test_one_fault_is_reported_once(tmp_path):
    results = verdicts(tmp_path, SOURCE.replace("counts / len(x)", "counts / (len(x) - 1)"))
    assert [r.id for r in results if r.status == "failed"] == ["subject.valid"]
    waiting = [r for r in results if r.message == "no verdict until subject.valid holds"]
    assert len(waiting) > 1 and all(r.status == "skipped" for r in waiting)
