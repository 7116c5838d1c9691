import html
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from reports.building import users_code
from reports.cli import main
from reports.evidence import ATTACHMENT
from simulations import Study, load_results, read_study
from simulations.algorithms.registry import ALGORITHMS
from simulations.problems.catalogue import CATALOGUE
from simulations.storage.folder import Folder
from simulations.study.plan import make_plan
from verification import CHECKS, runner


def files(out):
    paths = [out / "report.html", *out.glob("*.csv"), *out.glob("*/*.*")]
    return {path.relative_to(out): path.read_bytes() for path in paths}


def text(out):
    page = re.sub(r"<[^>]*>", "", (out / "report.html").read_text("utf-8"))
    return " ".join(html.unescape(page).split())


def test_the_page_answers_both_questions_first(usual):
    rates = pd.read_csv(usual / "summary.csv").groupby("algorithm")["rate"].mean() * 100
    findings = text(usual).partition("Success and cost")[0]
    assert "No violation was found: hrem's own code passed" in findings
    assert f"in {rates['hrem']:g}% of its runs, and em in {rates['em']:g}%" in findings


def test_every_figure_and_table_is_a_file_too(usual):
    kinds = {"overview", "budget", "tolerance", "finals", "traces", "landscape"}
    for suffix, start in (".svg", b"<?xml"), (".pdf", b"%PDF"):
        paths = list(usual.glob(f"figures/*{suffix}"))
        assert {path.stem.partition("-")[0] for path in paths} == kinds
        assert all(path.read_bytes().startswith(start) for path in paths)
    assert not any(
        b"/Type3" in path.read_bytes() for path in paths
    )  # publishers refuse those fonts
    names = {"checks", "rates", "comparisons", "failures", "guarantee", "problems"}
    assert {path.stem for path in usual.glob("tables/*.tex")} == names
    assert {path.stem for path in usual.glob("tables/*.csv")} >= names


def test_the_study_on_the_page_is_the_one_that_ran(usual, tmp_path):
    shown = re.search(r"<pre>(.*)</pre>", (usual / "report.html").read_text("utf-8"), re.DOTALL)
    (tmp_path / "study.toml").write_text(html.unescape(shown[1]))
    assert read_study(tmp_path / "study.toml").to_toml() == load_results(usual).study.to_toml()


def test_a_new_process_rebuilds_the_same_bytes_and_runs_nothing(usual, tmp_path):
    (tmp_path / "matplotlibrc").write_text("lines.linewidth: 9\ntext.usetex: True\n")
    script = "import sys; from reports.cli import main; status = main(sys.argv[1:])\n"
    script += "sys.exit(status or bool({'numba', 'verification.runner'} & set(sys.modules)))"
    command = [sys.executable, "-c", script, "report", "--from", usual, "--out", "again"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert files(tmp_path / "again") == files(usual)


@pytest.mark.parametrize(
    ("statuses", "status", "sentence"),
    [
        (("passed", "skipped"), 0, "No violation was found"),
        (("failed", "inconclusive"), 1, "A premise is violated"),
        (("passed", "inconclusive"), 2, "No verdict"),
    ],
)
def test_the_exit_status_follows_the_verdicts(
    report, smallest, tmp_path, statuses, status, sentence
):
    out = shutil.copytree(smallest, tmp_path / "out")
    study = "--problem", "xor", "--algorithm", "em", "--runs", 1, "--budget", 1, "--jobs", 1
    assert report(*study, "--out", out, statuses=statuses, message="\udc80") == status
    assert sentence in text(out)
    assert main(["report", "--from", str(out)]) == status


def test_an_earlier_report_moves_aside_whole(usual, smallest, tmp_path):
    out = shutil.copytree(usual, tmp_path / "out")
    assert main(["report", "--from", str(smallest), "--out", str(out)]) == 0
    [previous] = (out / "previous").iterdir()
    assert (files(out), files(previous)) == (files(smallest), files(usual))


VERSION_1 = """{"format": 1, "verifications": [{"candidate": "mine.py", "checks": [{"id": "em.rise",
"level": "premise", "statement": "s", "status": "failed", "examples": 7, "message": "K rose"}]}],
"side_study": [{"problem": "xor", "sigma": 6.0, "runs": 9, "successes": 4}], "landscape":
{"bound": 10.0, "gaps": [[0.0, 0.1], [0.2, 0.1]], "em": {"points": [[1.0, 2.0]], "gap": 0.147},
"hrem": {"points": [[1.0, 2.0], [3.0, 4.0]], "gap": 0.0}}}"""


@pytest.mark.parametrize(
    ("stored", "status", "sentence"),
    [
        (VERSION_1, 1, "mine.py: 1 failed"),
        ("{}", 0, "no code of yours to check"),
        ('{"format": 2}', 2, "later release"),
        ("{", 2, "damaged"),
        (VERSION_1.replace('"xor"', '"other"'), 2, "damaged"),
        (VERSION_1.replace('"successes": 4', '"successes": 40'), 2, "damaged"),
        (VERSION_1.replace("[0.2, 0.1]", "[0.2]"), 2, "damaged"),
    ],
    ids=["version 1", "only simulated", "version 2", "cut", "problem", "counts", "grid"],
)
def test_stored_evidence(smallest, tmp_path, capsys, stored, status, sentence):
    out = shutil.copytree(smallest, tmp_path / "out")
    with Folder(out) as folder:
        folder.attach(ATTACHMENT, stored)
    assert main(["report", "--from", str(out)]) == status
    assert sentence in (capsys.readouterr().err if status == 2 else text(out))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--from nowhere", "nowhere holds no study"),
        ("--from . --runs 5", "--runs cannot be given"),
        ("--problem xr", "did you mean 'xor'"),
        ("--data no.csv --target y --hidden 1", "no.csv: no such file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(
    tmp_path, monkeypatch, capsys, arguments, message
):
    monkeypatch.chdir(tmp_path)
    assert main(["report", *arguments.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line and not list(tmp_path.iterdir())


def test_candidates_are_found_beside_the_study_file(tmp_path, capsys):
    holder = "from hrem_core.reference import hrem, em_step, plus as fast\nother = hrem"
    (tmp_path / "a.py").write_text(holder)
    (tmp_path / "package").mkdir()
    (tmp_path / "package" / "module.py").write_text("def solis_wets(*arguments): pass")
    names = "em", "a.py:hrem", "a.py:em_step", "a.py:fast.hrem", "package.module:solis_wets"
    entries = (f'[[algorithm]]\nname = "{name}"\n' for name in (*names, "a.py:other"))
    (tmp_path / "s.toml").write_text("".join(entries))
    found = users_code(make_plan(read_study(tmp_path / "s.toml")))
    assert {source.reference for source in found} == {
        f"{tmp_path / 'a.py'}",
        f"{tmp_path / 'a.py'}:fast",
        "package.module",
    }
    assert "a.py:other is not checked" in capsys.readouterr().err


def test_the_checks_get_the_data_of_the_study(tmp_path):
    source = (Path(__file__).parents[3] / "examples" / "my_em.py").read_text()
    (tmp_path / "m.py").write_text(source.replace("default_rng(0)", "default_rng()"))
    plan = make_plan(Study(problem=tmp_path / "m.py"))
    [checked] = users_code(plan)
    assert checked.data == plan.cells[0].model.source.data
    assert checked.dataset()["x"].shape == (125,)


@pytest.mark.slow
def test_a_faulty_candidate_of_the_study_is_really_checked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    verify = runner.verify
    monkeypatch.setattr(
        runner, "verify", lambda *a, **k: verify(*a, **k | {"only": "em"}, profile="quick")
    )
    Path("mine.py").write_text("def em_step(w, problem):\n    return -w\n")
    study = "--problem ramp --algorithm em mine.py:em_step --runs 3 --budget 50 --jobs 1"
    assert main(["report", *study.split()]) == 1
    assert re.search(
        r"mine.py: [^.]* failed\b[^.]*\. A premise is violated", text(Path("hrem-out"))
    )
    assert list(Path("hrem-out/counterexamples").iterdir())


@pytest.mark.slow
@pytest.mark.xdist_group("largest")  # so that the page is made once
def test_names_never_become_paths_or_formulas(largest):
    assert {path.name for path in largest.parent.iterdir()} == {"out", "study.toml", "t.csv"}
    assert all(re.fullmatch(r"[a-z0-9-]+\.\w+", path.name) for path in largest.glob("*/*"))
    for path in largest.glob("tables/*.csv"):
        cells = pd.read_csv(path).select_dtypes(exclude="number").astype(str).to_numpy().ravel()
        assert not any(str(cell).startswith(tuple("=+-@")) for cell in cells), path
    assert r"$\frac{$" in next(largest.glob("figures/optima-*frac*.svg")).read_text("utf-8")


@pytest.mark.parametrize(
    ("kind", "names"),
    [("problems", CATALOGUE), ("algorithms", ALGORITHMS), ("checks", [c.id for c in CHECKS])],
)
def test_list_gives_a_line_for_each_name(capsys, kind, names):
    assert main(["list", kind]) == 0
    firsts = [line.split()[0] for line in capsys.readouterr().out.splitlines()]
    assert firsts[1 : len(names) + 1] == list(names)


def test_listing_the_checks_and_asking_for_help_import_nothing_heavy():
    script = "import sys, reports.commands.report; from reports.cli import main\n"
    script += "sys.exit(main(['list', 'checks']) or 'numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


MODELS = """
import numpy as np

class Bowl:
    lower, upper = -np.ones(2), np.ones(2)
    def objective(self, w): return float(w @ w) - 5
    def em_step(self, w): return w / 2

class Broken(Bowl):
    def objective(self, w): return np.nan

bowl, broken = Bowl(), Broken()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("study", "sentence"),
    [
        ("--problem m.py:bowl m.py:broken --algorithm hrem", "there is no sound fit"),
        ("--problem ramp --algorithm em hrem --tolerance 5e-324", "no bound"),
        ("--problem ramp --algorithm hrem --tolerance 1e100 --budget 1000000000", "hrem 100%"),
    ],
)
def test_an_odd_study_still_gets_a_page(report, tmp_path, monkeypatch, study, sentence):
    monkeypatch.chdir(tmp_path)
    Path("m.py").write_text(MODELS)
    assert report("--runs", 2, "--budget", 20, "--jobs", 1, *study.split()) == 0
    assert sentence in text(Path("hrem-out"))
    assert not re.search(
        r"\b(nan|inf|None)\b", text(Path("hrem-out")).partition("over the data.")[2]
    )


def test_a_report_stored_by_the_first_release_opens_whole(tmp_path):
    stored = Path(__file__).parent / "stored_v1"  # never made again
    assert (
        main(
            [
                "report",
                "--from",
                str(shutil.copytree(stored, tmp_path / "old")),
                "--out",
                str(tmp_path / "new"),
            ]
        )
        == 0
    )
    old, new = (pd.read_csv(folder / "summary.csv") for folder in (stored, tmp_path / "new"))
    same = ["problem", "algorithm", "successes", "ert_passes", "optimum"]
    pd.testing.assert_frame_equal(old[same], new[same])
    for part in ("passed 36 checks", "A trap and the way out", "Success against sigma"):
        assert part in text(tmp_path / "new")


@pytest.mark.slow
def test_a_rising_step_leads_the_output_and_the_page(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("up.py").write_text(MODELS.replace("w / 2", "w * 2"))
    line = "up.py:bowl --algorithm em --runs 5".split()
    assert main(["simulate", *line]) == 1
    assert capsys.readouterr().out.startswith("Violation: The step of up.py:bowl raised")
    assert main(["report", *line]) == 1
    page = text(Path("hrem-out")).partition("over the data.")[2]
    assert page.startswith(" Violation") and "subject.monotone" in page
    assert "HRem" not in page and "hrem's own" not in page


@pytest.mark.slow
def test_a_mixture_on_a_table_needs_no_code(mixture):
    assert "BIC prefers 2 components" in text(mixture) and "HRem" not in text(mixture)
    assert len(list(mixture.glob("figures/fit-*.svg"))) == 2
