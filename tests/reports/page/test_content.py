"""What the page says and draws, against values worked out another way."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from reports import wording
from reports.evidence import Evidence, Verification, stored_evidence
from reports.findings import check_line, findings
from reports.fit_findings import fit_findings
from reports.page import canvas
from reports.page.latex import escape
from reports.page.study_figures import mean_steps, phase_segments
from reports.page.tables import tables
from reports.valley import GRID
from simulations import load_results
from simulations.analysis import theory
from simulations.problems.catalogue import CATALOGUE
from simulations.storage.manifest import AlgorithmFacts
from verification.verdict import Verdict

NOTHING = pd.DataFrame()


@pytest.fixture
def results(usual):
    return load_results(usual)


def said(results):
    return " ".join(" ".join(f) for f in findings(results, theory.bounds(results), NOTHING))


def test_only_the_corrected_test_says_better_or_worse(results):
    results.pooled["verdict"] = results.comparisons["verdict"] = "undecided"
    assert "better" not in said(results) and "worse" not in said(results)
    hrem = results.comparisons["algorithm"] == "hrem"
    results.comparisons.loc[hrem, ["verdict", "difference"]] = [["better", 0.25], ["worse", -0.1]]
    sentence = "better on valley (+25.0 points), and worse on xor (-10.0 points)"
    assert sentence in said(results).replace(wording.MINUS, "-")


def test_a_pooled_sentence_has_a_pooled_test(results):
    runs = results.runs
    runs["success"] = (runs["algorithm"] == "hrem") & (runs["run"] < 5)
    assert set(results.comparisons["verdict"]) == {"undecided"}
    assert "it won 10 and lost 0, so it is better" in said(results)


def test_cost_is_a_geometric_mean_and_needs_a_success_everywhere(results):
    results.summary["ert_passes"] = [1, 4, 30, math.inf, 100, 30]
    assert "hrem spent the fewest passes" in said(results)
    assert "hrem 20 and em-restarts 30. em failed in every run" in said(results)


def test_a_lone_success_that_defines_the_best_value_names_no_winner(results):
    for facts in results.problems.values():
        facts.kind, facts.reached_by = "best found", 1
    results.summary["successes"] = [0, 1, 0] * 2
    about = " ".join(map(" ".join, fit_findings(results, results.own_fitted[0])))
    assert " 1 of 100 distinct starts reached it" in about
    assert "soonest" not in about and "fewest" not in said(results)


@pytest.mark.parametrize(
    ("premise", "paper", "sentence"),
    [
        ("passed", "passed", "mine.py passed 2 checks"),
        ("passed", "failed", "not the paper's algorithm"),
        ("passed", "inconclusive", "No verdict"),
        ("failed", "passed", "mine.py: 1 passed, 1 failed. A premise is violated"),
    ],
)
def test_the_line_on_the_checks(results, premise, paper, sentence):
    checks = [Verdict("a", "premise", "", premise, 5), Verdict("b", "paper", "", paper, 7)]
    evidence = Evidence(verifications=[Verification(candidate="mine.py", checks=checks)])
    line, is_alarming = check_line(results, evidence)
    assert sentence in line and is_alarming == ({premise, paper} != {"passed"})


def test_measured_iterations_count_the_failures(results):
    runs = results.runs
    runs["iterations"] = runs["run"] + 1
    runs["success"] = runs["run"] < np.where(runs["problem"] == "valley", 99, 98)
    bounds = theory.bounds(results)
    assert bounds["measured_for_99"].tolist() == [99, math.inf]
    assert bounds["measured_for_50"].tolist() == [50, 50]
    assert bounds["log10_gamma"].round().tolist() == [-57, -130]


def test_no_success_shows_a_lower_bound(smallest):
    results = load_results(smallest)
    [row] = tables(results, Evidence(), NOTHING, NOTHING)["rates"].groups["xor"]
    assert [cell.text for cell in row[:3]] == ["em", "0%", f"> {results.summary.ert_low[0]:.3g}"]


def test_a_sweep_varies_sigma_alone(results):
    settings = [{"sigma": 1.0}, {"sigma": 2.0, "gain": 0.5}, {"sigma": 3.0, "gain": 0.5}, {}]
    results.algorithms = {
        str(n): AlgorithmFacts(label=str(n), name="hrem", settings=given)
        for n, given in enumerate(settings)
    }
    assert theory.own_sweep(results) == {"1": 2, "2": 3}


def test_the_landscape_is_the_least_k_over_the_output_unit(results):
    landscape, valley = stored_evidence(results).landscape, CATALOGUE["valley"]
    model, axis = valley.model(), np.linspace(-10, 10, GRID)
    for bias, weight in (40, 80), (0, 54), (10, 20), (60, 45), (40, 40):
        hidden = [axis[bias], axis[weight]]
        least = minimize(lambda v, w=hidden: model.objective(np.r_[w, v]), [0, 0], tol=1e-9).fun
        assert landscape.gaps[weight][bias] == pytest.approx(least - valley.lower_bound, abs=2e-3)
    assert landscape.em.points[0] == landscape.hrem.points[0]
    assert landscape.em.gap == pytest.approx(0.245503 - 0.098933, abs=2e-4)
    assert landscape.hrem.gap < 1e-3


def test_curves_keep_failures_when_they_are_averaged():
    steps = {
        "problem": list("aaabbb"),
        "passes": [1, 5, 9, 1, 3, 9],
        "share": [0, 1, 1, 0, 0.2, 0.2],
    }
    assert mean_steps(pd.DataFrame(steps)).to_dict() == {1: 0, 3: 0.1, 5: 0.6, 9: 0.6}


def test_a_phase_lasts_until_the_next_begins():
    phases = ["start", "em", "search", "search", "em"]
    run = pd.DataFrame({"passes": [1, 2, 3, 50, 51], "gap": [9, 5, 5, 2, 1], "phase": phases})
    assert list(phase_segments(run)) == [
        ("em", [1, 2, 3], [9, 5, 5]),
        ("search", [3, 3, 50, 51], [5, 5, 2, 2]),
        ("em", [51, 51, 51], [2, 1, 1]),
    ]


def test_twelve_algorithms_differ_and_the_usual_ones_keep_their_colour():
    names = [*(f"{'a' * 40}{n}{'b' * 40}.py:hrem" for n in range(10)), "hrem", "em"]
    with canvas.theme():
        looks = canvas.looks({n: AlgorithmFacts(label=n, name=n, settings={}) for n in names})
    for part in ("label", "color"):
        assert len({getattr(look, part) for look in looks.values()}) == 12
    assert looks["hrem"].color == canvas.usual_look("hrem").color


def test_rounding_never_claims_too_much():
    assert [*map(wording.percent, (0, 1e-5, 0.125, 0.9999, 1))] == [
        *("0%", "<0.1%", "12.5%", ">99.9%", "100%")
    ]
    assert wording.power_of_ten(130.01) == "10¹³¹"
    assert wording.listed("abcdefgh", 3) == "a, b and 6 more"


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("$5 & 6% #a_b", r"\$5 \& 6\% \#a\_b"),
        (
            "[1]--^^5c~\n<",
            r"{[}1{]}{-}{-}\textasciicircum{}\textasciicircum{}5c\textasciitilde{} $<$",
        ),
        ("10⁵⁸ log₁₀", r"10\textsuperscript{58} log\textsubscript{10}"),
    ],
)
def test_text_stays_text_in_latex(text, latex):
    assert escape(text) == latex
