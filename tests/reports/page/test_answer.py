"""What a user gets back on a table: each row's component, the entropy, and the pictures."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from hrem_core import PoissonMixture
from reports.cli import main
from reports.page import canvas, fit_figures
from simulations import Study, load_results, run_study
from simulations.analysis.posteriors import file_names
from simulations.storage.classification import relative_entropy

SMALL = ["--algorithm", "em", "--runs", "3", "--budget", "300", "--jobs", "1"]


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def report(text, options):
        (tmp_path / "t.csv").write_text(text)
        assert main(["report", "--data", "t.csv", "--out", "out", *options.split(), *SMALL]) == 0
        return load_results("out"), (tmp_path / "out/report.html").read_text("utf-8")

    return report


def test_posteriors_line_up_with_mixed_sequences_and_gaps(report, tmp_path):
    counts = ["1", "40", "0", "45", "", "38", "2", "1", "41", "0", "44", "3"]
    text = "A title\n\nid,n\n" + "".join(f"{'ab'[i % 2]},{n}\n" for i, n in enumerate(counts))
    results, page = report(text, "--model poisson-hmm --components 2 --sequence id")
    table = pd.read_csv("out/posteriors/t.csv")
    pd.testing.assert_frame_equal(table, results.posteriors["t"])
    assert list(table) == ["row", "component", "probability_1", "probability_2"]
    assert table["row"].tolist() == list(range(1, 13))
    high = np.argmax(results.fits["t"]["params"]["rates"]) + 1
    assert (table["component"] == high).drop(4).tolist() == [int(n) > 9 for n in counts if n]
    assert "12 rows, 2 sequences" in page and "entropy of the classification is 1.00" in page
    (tmp_path / "t.csv").unlink()
    assert main(["report", "--from", "out", "--out", "again"]) == 0
    pd.testing.assert_frame_equal(pd.read_csv("again/posteriors/t.csv"), table)


def test_shares_give_no_bic_and_the_plot_has_the_whole_mixture(report, capsys):
    n, share = np.arange(7), np.array([0.3, 0.2, 0.05, 0.05, 0.1, 0.2, 0.1])
    text = pd.DataFrame({"n": n, "share": share}).to_csv(index=False)
    results, page = report(text, "--model poisson-mixture --components 1 2 --weight share")
    for said in page, capsys.readouterr().out:
        assert "There is no BIC" in said and "BIC prefers" not in said
    assert not any("bic" in fit for fit in results.fits.values())
    params = {name: np.array(value) for name, value in results.fits["t-2"]["params"].items()}
    joint = params["weights"] * stats.poisson.pmf(n[:, None], params["rates"][:, 0])
    shares = joint / joint.sum(axis=1, keepdims=True)
    assert results.posteriors["t-2"].iloc[:, 2:].to_numpy() == pytest.approx(shares)
    assert results.details["t-2"].classification.entropy == pytest.approx(
        1 - share @ stats.entropy(shares, base=2, axis=1)
    )
    axes = canvas.panel("")
    fit_figures._histogram(axes, params, results.details["t-2"], ["red", "blue"])
    assert axes.lines[0].get_ydata() == pytest.approx(joint.sum(axis=1))


def test_a_plot_says_that_it_shows_only_some_rows(report, tmp_path):
    x = np.random.default_rng(0).normal(np.arange(1500) % 2 * 9)
    report(pd.DataFrame({"x": x}).to_csv(index=False), "--model gaussian-mixture --components 2")
    assert "a random 1,200 of 1,500 rows" in (tmp_path / "out/figures/fit-1-t.svg").read_text()


def test_a_model_given_from_python_keeps_its_repeated_rows(tmp_path):
    model = PoissonMixture([30, 0, 30, 1, 0, 33], 2)
    study = Study(problem=[model], algorithm="em", runs=2, budget=100)
    [table] = run_study(study, tmp_path, jobs=1).posteriors.values()
    assert (table["component"] == table["component"][0]).tolist() == [1, 0, 1, 0, 0, 1]


def test_entropy_runs_from_0_to_1():
    assert relative_entropy(np.eye(3)) == 1
    assert relative_entropy(np.full((2, 3), 1 / 3)) == pytest.approx(0, abs=1e-15)


def test_each_problem_has_a_file_of_its_own_inside_the_folder():
    names = file_names(["../a", "a/b", "A_b"]).values()
    assert [*names] == ["posteriors/_._a.csv", "posteriors/a_b.csv", "posteriors/A_b_.csv"]


@pytest.mark.parametrize("k", [2, 6, 7, 13, 64])
def test_components_have_distinct_colours(k):
    assert len(set(fit_figures.component_colours(k))) == k
