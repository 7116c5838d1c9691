"""`verify`, `replay` and the pytest helper take a module or an object."""

import runpy
import subprocess
import sys
import threading
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest

from hrem_core.errors import InputError
from verification import parametrize_with_checks, replay, verify

EXAMPLE = Path(__file__).parents[2] / "examples" / "my_em.py"
QUICK = {"only": "subject.monotone", "profile": "quick", "jobs": 1}
NOTEBOOK = """
import sys, threading, verification
lock, rows, model, steps = threading.Lock(), (n for n in range(3)), sys.stdin, 5

class Mine:
    constraints = constraints
    dataset, start, objective = map(staticmethod, (dataset, start, objective))
    def step(self, p, data): return m_step(posterior(p, data), data)

for given in (sys.modules["__main__"], Mine()):
    print(verification.verify(given, out=None, **QUICK)[0].status)
"""


def test_a_notebook_with_junk_in_it(tmp_path):
    cells = f"QUICK = {QUICK}\n{EXAMPLE.read_text()}{NOTEBOOK}"
    done = subprocess.run([sys.executable, "-c", cells], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"passed", b"passed"], done.stderr


def test_a_module_is_checked_as_it_is_in_memory(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", module := ModuleType("mine"))
    module.__file__ = str(EXAMPLE)
    exec(EXAMPLE.read_text(), vars(module))
    sound = module.m_step
    module.m_step = lambda *given: (p := sound(*given)) | {"means": p["means"] + 1}
    [failed] = verify(module, out=tmp_path, **QUICK)
    assert failed.status == replay(failed.counterexample, module).status == "failed"
    module.m_step, module.junk = sound, threading.Lock()
    assert replay(failed.counterexample, module).status == "passed"


def test_the_pytest_helper_takes_an_object():
    names = runpy.run_path(str(EXAMPLE))
    model = SimpleNamespace(**{name: names[name] for name in names if not name.startswith("_")})
    [test] = parametrize_with_checks(model, out=None, **QUICK).args[1]
    test.values[0]()


def test_what_cannot_be_sent_is_one_message():
    with pytest.raises(InputError, match="cannot send the SimpleNamespace object"):
        verify(SimpleNamespace(objective=threading.Lock()))
