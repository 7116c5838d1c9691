"""The checks' controls. `benchmarks/zoo.py` runs the whole table, under five seeds."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import pytest

from verification import verify
from verification.engine import worker
from verification.engine.trial import Trial
from verification.isolation.source import Source
from verification.registry import CANDIDATE_CHECKS
from zoo import CORRECT, FAULTS, VARIANTS

EXAMPLE = Path(__file__).parents[2] / "examples" / "candidate.py"
INFOS = {info.id: info for info in CANDIDATE_CHECKS}


def verdicts(specimen, folder, ids, effort):
    """In this process and without shrinking, which is much quicker."""
    worker.load(Source(str(specimen.write(EXAMPLE, folder))))
    judged = worker._judged
    for info in (INFOS[name] for name in ids if INFOS[name].needs in judged):
        check = replace(resolve_name(info.home), shrinks=0)
        yield info.id, Trial(check, judged[info.needs], lambda **_: None).search({}, "0", effort)


def control(check):
    twin = check.replace("hrem.", "solis-wets.")
    return next(fault for fault in FAULTS.values() if fault.check in (check, twin))


@pytest.mark.parametrize("check", INFOS)
def test_each_check_catches_its_control(check, tmp_path):
    [(_, verdict)] = verdicts(control(check), tmp_path, [check], 1)
    assert verdict["status"] == "failed"
    assert "Error" not in verdict["message"], "a broken edit?"


@pytest.mark.slow
@pytest.mark.parametrize("name", [n for n, f in FAULTS.items() if f is not control(f.check)])
def test_each_other_fault_is_caught_for_its_behaviour(name, tmp_path):
    [(_, verdict)] = verdicts(FAULTS[name], tmp_path, [FAULTS[name].check], 1)
    assert verdict["status"] == "failed"
    assert ("Error" in verdict["message"]) == (name == "nan-raises"), "a broken edit?"


@pytest.mark.parametrize(
    "name", [n if n == "example" else pytest.param(n, marks=pytest.mark.slow) for n in CORRECT]
)
def test_a_correct_candidate_is_not_accused(name, tmp_path):
    found = verdicts(CORRECT[name], tmp_path, INFOS, 0.25)
    others = {check: v["status"] for check, v in found if v["status"] != "passed"}
    skipped = ["solis-wets.monotone", "hrem.monotone"] if name == "final-point" else []
    assert others == dict.fromkeys(skipped, "skipped")


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIANTS)
def test_a_sound_variant_fails_only_at_the_paper_level(name, tmp_path):
    ids = [check for check in INFOS if check.startswith("hrem.")]
    found = verdicts(VARIANTS[name], tmp_path, ids, 0.25)
    first = next((check, v["status"]) for check, v in found if v["status"] != "passed")
    assert (INFOS[first[0]].level, first[1]) == ("paper", "failed")  # the premises come first


@pytest.mark.parametrize("name", ["shrinks", "global-rng", "nan-accepted", "bias-0-45"])
def test_a_search_that_shows_only_its_final_point_is_still_caught(name, tmp_path):
    ending = "_lazy = solis_wets\nsolis_wets = lambda *given: list(_lazy(*given))[-1]\ndef hrem("
    fault = replace(FAULTS[name], edits=[*FAULTS[name].edits, ["def hrem(", ending]])
    [(_, verdict)] = verdicts(fault, tmp_path, [fault.check], 0.25)
    assert verdict["status"] == "failed"
    assert "Error" not in verdict["message"]


def test_shrinking_steps_are_named_in_words(tmp_path):
    [(_, verdict)] = verdicts(FAULTS["shrinks"], tmp_path, ["solis-wets.spread"], 0.25)
    assert "shrink after failures" in verdict["message"]
    assert "theorem is lost" in verdict["message"]


def test_the_chain_holds_the_candidates_own_kl_to_the_second_inequality(tmp_path):
    [(_, verdict)] = verdicts(FAULTS["cross-entropy"], tmp_path, ["em.monotone"], 0.25)
    assert "kl exceeds K(W', Q)" in verdict["message"]


@pytest.mark.slow
def test_the_reference_passes_every_check():
    results = verify(profile="quick", out=None, jobs=1)
    assert {r.id: r.status for r in results} == dict.fromkeys(INFOS, "passed")


@pytest.mark.slow
def test_hrem_plus_passes_the_premises():
    results = verify("hrem_core.reference:plus", premises_only=True, out=None, jobs=1)
    assert {r.status for r in results} == {"passed"}
    assert "hrem.coverage" in [r.id for r in results]
