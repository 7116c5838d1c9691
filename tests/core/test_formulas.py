"""`x[:] = formula` compiles to what NumPy computes, or is refused."""

import runpy

import numba
import numpy as np
import pytest
from numba.core.errors import TypingError

from hrem_core._jit.formulas import FormulaError, with_loops

needs_compiler = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


@pytest.fixture
def function_of(tmp_path):
    def define(statement):
        (tmp_path / "code.py").write_text(f"def update(x, y, a):\n    {statement}\n")
        return runpy.run_path(str(tmp_path / "code.py"))["update"]

    return define


@needs_compiler
@pytest.mark.parametrize(
    "statement",
    [
        "x[:] = 0.4 * y + a * x",
        "x[:]=-(x - y) / (a - -2)",
        "x[:] = 0",
        "if a > 0: x[:] = x.size * y",
        "total = x[0] + x[1]; x[:] = x / total",
    ],
)
def test_a_formula_gives_what_numpy_gives_and_makes_no_array(function_of, statement):
    update, y = function_of(statement), np.array([0.3, -7.0, 2.5])
    expected, actual = np.array([1.0, 2.0, 4.0]), np.array([1.0, 2.0, 4.0])
    update(expected, y, 0.7)
    numba.njit(_nrt=False)(with_loops(update))(actual, y, 0.7)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize(
    "statement",
    [
        "x[:] = x / x.sum()",
        "x[:] = x / np.linalg.norm(x)",
        "x[:] = x - x[0]",
        "x[:] = x[::-1]",
        "x[:] = y[0].real",
        "x[:] = a @ x",
        "x[:] = x if x[0] > 0 else y",
        "x[:] = (1, 2, 3)",
        "x[:] = y[:] = x + y",
        "a = x[:] = y",
        "x[:], y[:] = (y, x)",
        "x[:] += y",
        "x[:]: float = y",
        "x[1:] = y",
        "x[...] = y",
        "x[0, :] = y",
        "x[1:][:] = x",
        "for x[:] in y:",
    ],
)
def test_anything_else_is_refused_by_function_and_statement(function_of, statement):
    with pytest.raises(FormulaError) as refusal:
        with_loops(function_of(statement + " pass" * statement.endswith(":")))
    assert f"update cannot compile `{statement}`" in str(refusal.value)


@needs_compiler
@pytest.mark.parametrize(
    ("x", "y"), [(np.ones((2, 2)), 1.0), (np.ones(2), np.ones((2, 2))), (np.ones(2), (1.0, 2.0))]
)
def test_what_is_not_a_vector_is_refused(function_of, x, y):
    with pytest.raises(TypingError, match=r"update cannot compile `x\[:\] = y`: .* not a vector"):
        numba.njit(with_loops(function_of("x[:] = y")))(x, y, 0.0)


def test_a_name_that_the_copy_would_change_or_lose_is_refused(function_of):
    scale = 2.0

    def closure(x):
        x[:] = scale * x

    for function in (closure, function_of("_j = 2.0; x[:] = _j")):
        with pytest.raises(FormulaError, match="has a formula"):
            with_loops(function)


def test_a_function_without_a_formula_stays_as_it_is(function_of):
    update = function_of("x[0] = y[1:].sum()")
    assert with_loops(update) is update
