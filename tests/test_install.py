"""The main job, installed as a stranger would, in awkward places."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
ROOT = Path(__file__).parents[1]
PACKAGES = ("hrem_core", "reports", "simulations", "verification")


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], check=True)


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    built = tmp_path_factory.mktemp("dist")
    uv("build", ROOT, "--out-dir", built)
    wheel, sdist = next(built.glob("*.whl")), next(built.glob("*.tar.gz"))
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{ROOT.as_uri()}"}


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_report_is_made_and_nothing_else_is_written(sources, source, tmp_path):
    venv, work, home = (tmp_path / f"{name} für mich" for name in ("venv", "work", "home"))
    uv("venv", venv, "--python", sys.executable)
    uv("pip", "install", "--python", venv, "--link-mode", "copy", sources[source])
    assert {path.parent.name for path in venv.rglob("py.typed")} >= set(PACKAGES)
    for package in PACKAGES:
        (work / package).mkdir(parents=True)
        (work / package / "__init__.py").write_text("raise SystemExit('the wrong package')")
    (work / "mein em.py").write_text((ROOT / "examples/candidate.py").read_text())
    home.mkdir()
    before = files(tmp_path)

    def hrem(*arguments):
        # Python's own bytecode is left out; a read-only install would not get it.
        environment = {"PATH": os.defpath, "HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
        command = [venv / "bin/hrem", *arguments]
        return subprocess.run(command, cwd=work, env=environment, capture_output=True, text=True)

    study = ["--problem", "valley", "--algorithm", "em", "mein em.py:hrem", "--runs", "5"]
    done = hrem("report", *study, "--budget", "300", "--out", "für dich")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "mein em.py:hrem" in (work / "für dich/report.html").read_text(encoding="utf-8")
    allowed = (work / "für dich", home / ".cache/hrem")
    after = {p: t for p, t in files(tmp_path).items() if not any(map(p.is_relative_to, allowed))}
    assert after == before
    refused = hrem("simulate", "--algorithm", "cma-es")
    assert refused.returncode == 2 and 'pip install ".[peers]"' in refused.stderr
