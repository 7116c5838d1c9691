"""Agreement with values computed to 50 digits from the definitions."""

import json
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from hrem_core import Perceptron

CASES = json.loads(Path(__file__).with_name("golden.json").read_text())


def cases(key):
    having = [case for case in CASES if key in case]
    return pytest.mark.parametrize("case", having, ids=[case["name"] for case in having])


def model_of(case, **options):
    return Perceptron(
        case["x"], case["y"], case["hidden"], case["bound"], case["weight"], **options
    )


@cases("kl")
def test_objective_predictions_and_gradient(case):
    model, w = model_of(case), case["w"]
    assert_allclose(model.objective(w), case["kl"], rtol=0, atol=1e-11)
    assert_allclose(model.predict(w, case["x"]), case["predict"], rtol=1e-11, atol=0)
    assert_allclose(model.gradient(w), case["gradient"], rtol=0, atol=1e-11)


@cases("w_after_gradient_step")
def test_gradient_step(case):
    model = model_of(case, m_step="gradient")
    assert_allclose(model.step, case["safe_step"], rtol=1e-11)
    assert_allclose(model.em_step(case["w"]), case["w_after_gradient_step"], rtol=0, atol=1e-11)


@cases("w_after_exact_step")
def test_exact_step(case):
    model = model_of(case)
    stepped = model.em_step(case["w"])
    assert_allclose(stepped, case["w_after_exact_step"], rtol=0, atol=1e-7)
    assert_allclose(model.objective(stepped), case["kl_after_exact_step"], rtol=0, atol=1e-8)
