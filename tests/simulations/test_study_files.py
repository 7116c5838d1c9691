import re
import tomllib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrem_core.errors import InputError
from simulations import Study, read_study
from simulations.algorithms.registry import ALGORITHMS, Algorithm
from simulations.study.plan import make_plan

CLEAN = 'runs = 5\nbudget = 1000\n\n[[problem]]\nname = "xor"\n\n[[algorithm]]\nname = "hrem"\n'
HREM = '[[algorithm]]\nname = "hrem"\n'
TABLE = '[[problem]]\nname = "t"\ndata = "t.csv"\ntarget = "y"\n'


def read(folder, content):
    path = folder / "study.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_study(path)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n\n").strip(),
        CLEAN.replace("1000", "1e3").replace('"', "'"),
        CLEAN.replace("[[", "[").replace("]]", "]"),
        'runs = 5\nbudget = 1_000\nproblem = ["xor"]\nalgorithm = "hrem"',
    ],
)
def test_other_ways_to_save_a_file_give_the_same_study(tmp_path, saved):
    assert read(tmp_path, saved) == read(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("run = 3", "unknown key 'run' (did you mean 'runs'?)"),
        ("Budget = 3", "did you mean 'budget'?"),
        ('runs = "3"', "runs should be a valid integer, not '3'"),
        ("runs = true", "runs should be a valid integer"),
        ("runs = 2.5", "runs should be a valid integer"),
        ("runs = 0", "runs should be greater than or equal to 1"),
        ("runs = 1_000_000", "the limit is 5,000,000"),
        ("budget = 1e12", "budget should be less than or equal to 1000000000"),
        ("tolerance = nan", "tolerance should be a finite number"),
        ("tolerance = [0.1, 0.01]", "under 'tolerances'"),
        ("seed = -1", "seed should be greater"),
        ('start = "smal"', "did you mean 'small'?"),
        ("sigma = 1", "'sigma' belongs under [[algorithm]]"),
        (HREM + "runs = 3", "'runs' belongs at the top"),
        (HREM + "sigm = 3", "algorithm 1: unknown key 'sigm' (did you mean 'sigma'?)"),
        (HREM + "sigma = [1, -1]", "sigma should be greater than 0, not -1"),
        (HREM + "sigma = []", "sigma: List should have at least 1 item"),
        (HREM + "sigma = [1, 1.0]", "given twice"),
        (HREM + "gain = 1", "gain should be less than 1"),
        (HREM + "epsilon = 1e-3\nepsilon_prime = 1e-4", "must be at least epsilon"),
        (HREM + "step = 0.1", 'step needs m_step = "gradient"'),
        (HREM + f"sigma = {[*range(1, 200)]}\nepsilon = {[*range(200)]}", "limit is 10,000"),
        ('[[algorithm]]\nname = "em"\nsigma = 1', "'em' has no setting 'sigma'"),
        ('algorithm = "hrme"', "did you mean 'hrem'?"),
        ('algorithm = "mine.py"', "mine.py:FUNCTION"),
        ('algorithm = "mine.py:hrem"', "no such file"),
        ('problem = "xorr"', "did you mean 'xor'?"),
        ('problem = ["xor", "xor"]', "two problems have the name 'xor'"),
        ('[[problem]]\ndata = "t.csv"', "the key 'name' is missing"),
        ('[[problem]]\nname = "xor"\nhidden = 3', "'hidden' needs 'data' or 'model'"),
        (TABLE, "needs 'hidden' too"),
        (TABLE + "hidden = 17", "at most 16"),
        (TABLE + "hidden = 2\noptimum = -1", "never negative"),
        (TABLE + 'hidden = 2\nmodel = "m.py:m"', "either 'data' or a 'model'"),
        ("runs = \u201c3\u201d", "line 1"),
        ("", "no keys"),
        ("a = " + "[" * 5000, "not valid TOML"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_bad_study_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_text("x,y\n0,0\n1,1\n")
    with pytest.raises(InputError, match=re.escape(message)):
        make_plan(read(tmp_path, content))


def test_sweeps_are_crossed_and_labelled_by_what_varies():
    sweep = {"name": "hrem", "sigma": np.array([1, 2.5]), "gain": 0.1}
    one = {"name": "solis-wets", "sigma": 10.0}
    ems = ["em", {"name": "em", "m_step": "gradient", "step": (0.5, 10)}]
    plan = make_plan(Study(problem="xor", algorithm=[sweep, one, *ems]))
    assert [facts.label for facts in plan.manifest.algorithms] == [
        "hrem(sigma=1)",
        "hrem(sigma=2.5)",
        "solis-wets",
        "em",
        "em(m_step=gradient, step=0.5)",
        "em(m_step=gradient, step=10)",
    ]
    assert plan.manifest.algorithms[1].settings == {"sigma": 2.5, "gain": 0.1}
    assert len({cell.key for cell in plan.cells}) == 6


@pytest.mark.parametrize(
    ("keys", "given", "expected"),
    [
        ({}, {}, (1e-8, 1e-8)),
        ({"tolerance": 1e-10}, {}, (1e-10, 1e-10)),
        ({"tolerances": [1e-11]}, {}, (1e-11, 1e-11)),
        ({}, {"epsilon": 1e-4}, (1e-4, 1e-4)),
        ({}, {"epsilon_prime": 1e-12}, (1e-12, 1e-12)),
    ],
)
def test_epsilon_follows_the_finest_tolerance(keys, given, expected):
    (cell,) = make_plan(Study(problem="xor", algorithm={"name": "hrem", **given}, **keys)).cells
    assert (cell.settings["epsilon"], cell.settings["epsilon_prime"]) == expected


def test_a_default_that_cannot_run_drops_out_and_a_request_is_refused(monkeypatch):
    lacking = Algorithm("hrem", "", "hrem_core:run_hrem", extra=("no_such_module", "peers"))
    monkeypatch.setitem(ALGORITHMS, "hrem", lacking)
    labels = [facts.label for facts in make_plan(Study(problem="xor")).manifest.algorithms]
    assert "em" in labels and "hrem" not in labels
    with pytest.raises(InputError, match=re.escape('pip install ".[peers]"')):
        make_plan(Study(problem="xor", algorithm="hrem"))


def test_the_default_study_has_a_planted_mixture_and_an_accelerated_peer():
    plan, peer = make_plan(Study()), "em-restarts(accelerate=anderson)"
    assert (plan.study.runs, plan.study.budget) == (200, 10_000)
    titles = {cell.title.partition(" on ")[0] for cell in plan.cells if cell.planted}
    assert {"em", "hrem", "hrem-plus", peer} <= titles
    assert peer not in [a.label for a in make_plan(Study(problem="xor")).manifest.algorithms]


VALUES = st.recursive(
    st.one_of(st.booleans(), st.integers(), st.floats(), st.text(), st.dates()),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "sigma", "data", "model", "inputs", "x"]), inner)
    ),
    max_leaves=6,
)
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)


@SEEDED
@given(
    st.dictionaries(st.sampled_from([*Study.model_fields, "self", "folder"]), VALUES, max_size=2)
)
def test_any_keys_give_a_study_or_an_input_error(keys):
    try:
        study = Study(**keys)
    except InputError as error:
        assert any(key in str(error) for key in keys)
    else:
        assert study.runs >= 1 and study.tolerance > 0


@SEEDED
@given(st.integers(0, len(CLEAN)), st.integers(0, 5), st.binary(max_size=5))
def test_any_damage_to_a_file_gives_a_study_or_a_message(tmp_path_factory, at, cut, put):
    damaged = CLEAN.encode()[:at] + put + CLEAN.encode()[at + cut :]
    try:
        assert isinstance(read(tmp_path_factory.getbasetemp(), damaged), Study)
    except InputError as error:
        assert "study.toml: " in str(error)


@SEEDED
@given(st.text(min_size=1), st.floats(1e-300, 1e99))
def test_a_study_survives_its_own_toml(name, number):
    problem = {"name": name, "data": name, "target": name, "hidden": 2, "standardize": False}
    study = Study(tolerance=number, problem=problem, algorithm={"name": "hrem", "sigma": number})
    assert Study(**tomllib.loads(study.to_toml())) == study
