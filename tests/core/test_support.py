"""Loading users' code, writing files, and the cache."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hrem_core
from hrem_core import compiling
from hrem_core._jit import cache
from hrem_core.contract import Options, PerceptronData, is_final_point
from hrem_core.errors import InputError, unknown_name
from hrem_core.support.cache import cache_folder
from hrem_core.support.files import replacing
from verification.isolation.loading import load, split_reference


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder, with the import system put back afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    return tmp_path


@pytest.mark.parametrize(
    ("reference", "parts"),
    [
        ("a.py", ("a.py", "")),
        ("package", ("package", "")),
        ("a.b:c.d", ("a.b", "c.d")),
        (r"C:\my\a.py", (r"C:\my\a.py", "")),
        (r"C:\my\a.py:hrem", (r"C:\my\a.py", "hrem")),
    ],
)
def test_a_reference_is_split_at_its_attribute(reference, parts):
    assert split_reference(reference) == parts


def test_a_file_finds_its_siblings_and_leaves_nothing_behind(folder):
    (folder / "sub").mkdir()
    (folder / "sub/sibling_of_mine.py").write_text("N = 7")
    (folder / "sub/my em").write_text("import sibling_of_mine as s, sys\nsys.modules[__name__]")
    (folder / "module_of_mine.py").write_text("N = 8")
    assert (load("sub/my em:s.N"), load("module_of_mine").N) == (7, 8)
    assert sys.path[-2:] == [str(folder / "sub"), str(folder)]
    assert not list(folder.rglob("__pycache__"))


@pytest.mark.parametrize(
    ("text", "reference", "cause"),
    [
        ("", "absent.py", "no such file: absent.py"),
        ("", "absent", "cannot import absent: ModuleNotFoundError"),
        ("def f(:", "a.py", "cannot import a.py: SyntaxError"),
        ("raise SystemExit(0)", "a.py", "cannot import a.py: SystemExit"),
        ("", "a.py:model", "a.py defines no 'model'"),
    ],
)
def test_what_cannot_be_loaded_is_refused(folder, text, reference, cause):
    (folder / "a.py").write_text(text)
    with pytest.raises(InputError, match=cause):
        load(reference)


def test_a_final_point_is_told_from_iterates():
    assert all(map(is_final_point, [np.zeros(1), [0.5], (1, 2)]))
    assert not any(map(is_final_point, [iter([]), [], [[0.5]], [np.zeros(2)], np.zeros((1, 2))]))


def test_what_a_candidate_is_given():
    problem = PerceptronData(np.ones((1, 1)), np.ones(1), np.ones(1), 1, 10.0)
    copy = problem.copy()
    copy.x[:] = copy.y[:] = copy.weight[:] = 0
    assert problem.x[0, 0] == problem.y[0] == problem.weight[0] == 1
    assert Options(0, 1, 1.0) == Options(0, 1, 1.0, epsilon=1e-8, epsilon_prime=1e-8, gain=0.01)


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    path = tmp_path / "a" / "b" / "c.txt"
    with replacing(path) as scratch:
        scratch.write_text("old")
    with pytest.raises(OSError, match="full"), replacing(path) as scratch:
        scratch.write_text("ne")
        raise OSError("full")
    assert [(p.name, p.read_text()) for p in path.parent.iterdir()] == [("c.txt", "old")]


def test_an_unknown_name_gets_the_nearest_and_all_choices():
    assert str(unknown_name("problem", "XOT", ["valley", "xor"])) == (
        "unknown problem 'XOT' (did you mean 'xor'?); choose from valley, xor"
    )
    assert not hasattr(hrem_core, "run_nothing")


def test_the_cache_is_where_the_user_says(monkeypatch):
    monkeypatch.setenv("HREM_CACHE", "mine")
    assert cache_folder() == Path.cwd() / "mine"
    monkeypatch.delenv("HREM_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", "/caches")
    assert cache_folder() == Path("/caches/hrem")
    monkeypatch.delenv("XDG_CACHE_HOME")
    assert cache_folder() == Path.home() / ".cache/hrem"


def test_an_edit_to_any_source_leaves_the_compiled_code_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PACKAGE", tmp_path)
    (tmp_path / "deep").mkdir()
    folders = []
    for text in ("a", "b", "a"):
        (tmp_path / "deep" / "callee.py").write_text(text)
        os.utime(tmp_path / "deep" / "callee.py", (0, 0))
        folders.append(cache.compiled_folder.__wrapped__())
    monkeypatch.setattr(cache.numba, "__version__", "another")
    assert cache.compiled_folder.__wrapped__() != folders[2]
    assert folders[0] == folders[2] != folders[1] and cache_folder() in folders[0].parents


@pytest.mark.slow
@pytest.mark.compiled
def test_a_damaged_or_foreign_cache_is_rebuilt(tmp_path):
    code = (
        "import numpy as np; from hrem_core.models.latent.starts import starting_posterior as f;"
        "x = np.arange(9.0)[:, None]; rng = np.random.default_rng(0);"
        "print(f(x**2, np.ones(9), 2, 'kmeans', 0.1, rng)[:, 0] @ x[:, 0])"
    )

    def output(**more):
        env = os.environ | {"HREM_CACHE": str(tmp_path)} | more
        return subprocess.run(
            [sys.executable, "-c", code], env=env, capture_output=True, check=True
        ).stdout

    first = output()
    files = list(tmp_path.rglob("*.bin"))
    assert files
    for file in files:
        content = file.read_bytes()
        file.write_bytes(content[:5000] + bytes(200) + content[5200:])
    assert output() == first
    assert float(output(NUMBA_CPU_NAME="generic")) == pytest.approx(float(first))
    assert len(list((tmp_path / "numba").iterdir())) == 2


@pytest.mark.compiled
def test_after_warming_up_nothing_is_compiled(xor):
    compiling.warm_up()
    before = set(cache.compiled_folder().glob("*.bin"))
    for model in (xor, hrem_core.GaussianMixture(np.arange(9.0), 2)):
        hrem_core.run_hrem(model, iterations=5)
    assert before and set(cache.compiled_folder().glob("hrem_core.models*.bin")) <= before
