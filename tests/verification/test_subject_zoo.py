"""Subjects with known verdicts. `benchmarks/subjects.py` runs them under five seeds."""

from pathlib import Path

import pytest

from verification import replay, verify
from verification.engine import exact_json
from zoo.subjects import CORRECT, FAULTS, VARIANTS

EXAMPLE = Path(__file__).parents[2] / "examples" / "subjects" / "numpy_mixture.py"


@pytest.mark.slow
@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_is_caught(name, opened, judged):
    [verdict] = judged(opened(FAULTS[name]), [FAULTS[name].check]).values()
    assert verdict["status"] == "failed"
    assert " raised " not in verdict["message"].replace("raised the objective", "")


@pytest.mark.slow
@pytest.mark.parametrize("name", CORRECT)
def test_no_correct_subject_is_accused(name, opened, judged):
    verdicts = judged(opened(CORRECT[name]), effort=0.25)
    assert {v["status"] for v in verdicts.values()} - {"skipped"} == {"passed"}, verdicts


@pytest.mark.slow
@pytest.mark.parametrize("name", VARIANTS)
def test_a_sound_step_that_is_not_em_fails_only_the_textbook(name, tmp_path):
    results = verify(VARIANTS[name].write(EXAMPLE, tmp_path), profile="quick", out=None)
    assert [r.id for r in results if r.status in ("failed", "inconclusive")] == ["subject.textbook"]


def test_a_failure_shrinks_and_replays_until_it_is_mended(tmp_path):
    faulty = FAULTS["weights-not-in-step"].write(EXAMPLE, tmp_path)
    [result] = verify(faulty, only="subject.monotone", out=tmp_path)
    assert exact_json.decode(result.case)["data"]["x"].size <= 6
    assert replay(result.counterexample, faulty).message == result.message
    assert replay(result.counterexample, EXAMPLE).status != "failed"
