from pathlib import Path

import pytest

from simulations import Study, run_study

# Two wells; em slides into the nearer one. The optimum is -1, at w = (2, 0).
WELLS = """
import numpy as np

class Wells:
    lower, upper = np.array([-3.0, -1.0]), np.array([3.0, 1.0])

    def centre(self, w):
        return np.array([2.0 if w[0] > 0 else -2.0, 0.0])

    def objective(self, w):
        return float(((w - self.centre(w)) ** 2).sum()) - (1.0 if w[0] > 0 else 0.5)

    def em_step(self, w):
        return (w + self.centre(w)) / 2

model = Wells()
"""


@pytest.fixture
def wells_source():
    return WELLS


@pytest.fixture
def my_em():
    """The text of a model of three normals."""
    return (Path(__file__).parents[2] / "examples" / "my_em.py").read_text()


@pytest.fixture
def wells():
    names = {}
    exec(WELLS, names)
    return names["model"]


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def untimed():
    """The rows of some results, as far as they must repeat."""
    return lambda runs: runs.drop(columns="seconds").astype(str).to_numpy().tolist()


@pytest.fixture(scope="session")
def small_study():
    return Study(runs=30, budget=600, problem=["valley", "xor"], algorithm=["em", "hrem"])


@pytest.fixture(scope="session")
def small_folder(small_study, tmp_path_factory):
    """A finished study. Tests that change it work on a copy."""
    out = tmp_path_factory.mktemp("small")
    run_study(small_study, out, jobs=1)
    return out
