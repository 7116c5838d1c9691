"""The mutation benchmark's own parts."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.mutation.oracle import Oracle, starts_of
from benchmarks.mutation.population import module_of, mutants_of, shuffled
from verification.isolation.models import read_model

SOURCE = (Path(__file__).parents[1] / "zoo" / "styles" / "mixed.py").read_text("utf-8")
SOUND = module_of(SOURCE)


@pytest.fixture(scope="module")
def oracle():
    return Oracle(read_model(SOUND))


def damped(params, data):
    return {name: (params[name] + new) / 2 for name, new in SOUND.step(params, data).items()}


def frozen(params, data):
    return SOUND.step(params, data) | {"between": params["between"]}


def edited(old, new):
    return module_of(SOURCE.replace(old, new)).step


@pytest.mark.parametrize(
    ("step", "label"),
    [
        (SOUND.step, "harmless"),
        (damped, "harmless"),
        (frozen, "subtle"),
        (edited("/ len(errors)", "/ (len(errors) - 1)"), "subtle"),
        (edited("errors @ errors", "errors * errors"), "crude"),
    ],
    ids=["original", "damped", "frozen", "wrong divisor", "wrong shape"],
)
def test_the_oracle_knows_harm(oracle, step, label):
    assert oracle.classify(step).label == label


def test_a_mutated_helper_changes_the_step_and_not_the_objective():
    params, data = starts_of(read_model(SOUND))[0]
    mutants = list(mutants_of("mixed", SOURCE, set(params)))
    assert {m.load().objective(params, data) for m in mutants} == {SOUND.objective(params, data)}
    mutant = next(m for m in mutants if m.diff.startswith("effects: `spread") and "1.1" in m.diff)
    assert not np.isclose(*(m.step(params, data)["between"] for m in (mutant.load(), SOUND)))


def test_a_change_that_models_share_is_sampled_once():
    one, other = (list(mutants_of(name, SOURCE, set())) for name in ("one", "other"))
    assert [m.diff for m in shuffled(one + other, 0)] == [m.diff for m in shuffled(one, 0)]
