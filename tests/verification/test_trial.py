"""How cases become a verdict."""

import pytest
from hypothesis import strategies as st

from hrem_core.errors import InputError
from verification import Verdict, exit_status
from verification.engine.check import Check, NotJudged, Skipped, Violation
from verification.engine.trial import Trial
from verification.registry import CHECKS, select


def hunt(judge, cases=None, saved=(), **settings):
    strategy = st.integers(0, 1000) if cases is None else cases
    check = Check(lambda _, n: judge(n), lambda _, n: int(n), lambda _: strategy, 40, **settings)
    return Trial(check, None, lambda **_: None).search(dict(saved), "0", 1)


def raising(finding, when=lambda n: True):
    def judge(n):
        if when(n):
            raise finding

    return judge


def test_a_failure_is_shrunk():
    verdict = hunt(raising(Violation("large", "less", "more"), lambda n: n >= 17))
    assert (verdict["status"], verdict["case"], verdict["expected"]) == ("failed", 17, "less")


def test_shrinking_stops_when_its_tries_are_spent():
    tried = []
    hunt(raising(Violation("large"), lambda n: tried.append(n) or n >= 17), shrinks=0)
    assert sum(n >= 17 for n in tried) == 1


def test_a_failure_that_does_not_repeat_is_still_a_failure():
    outcomes = iter([False, False, True])
    assert hunt(raising(Violation("once"), lambda _: next(outcomes, False)))["status"] == "failed"


def test_saved_cases_come_first_and_a_damaged_one_is_left_out():
    verdict = hunt(raising(Violation("rare"), lambda n: n == 5000), saved={"a": "?", "b": 5000})
    assert (verdict["case"], verdict["examples"]) == (5000, 1)
    assert verdict["message"] == "rare (the saved case b)"
    assert "a was left out" in hunt(lambda _: None, saved={"a": "?"})["message"]


def test_too_few_judged_cases_are_no_pass():
    verdict = hunt(raising(NotJudged("flat"), lambda n: n > 0))
    assert (verdict["status"], verdict["examples"]) == ("inconclusive", 1)
    assert "39 not judged: flat" in verdict["message"]
    assert hunt(lambda _: None, st.integers().filter(lambda _: False))["status"] == "inconclusive"


def test_a_check_can_be_skipped():
    assert hunt(raising(Skipped("why"))) == {"status": "skipped", "message": "why"}


def test_an_error_of_the_judge_or_the_strategy_is_no_violation():
    with pytest.raises(ZeroDivisionError):
        hunt(lambda n: 1 / n)
    with pytest.raises(InputError, match="cannot draw cases"):
        hunt(lambda _: None, st.builds(object))


@pytest.mark.parametrize(
    ("statuses", "expected"),
    [("passed skipped", 0), ("failed inconclusive", 1), ("passed inconclusive", 2), ("skipped", 2)],
)
def test_exit_status(statuses, expected):
    assert exit_status([Verdict("id", "premise", "", s) for s in statuses.split()]) == expected


def test_checks_are_chosen_by_id_or_prefix():
    assert len({info.id for info in CHECKS}) == len(CHECKS)
    assert [i.id for i in select(["em.box", "kl"])] == ["kl.oracle", "kl.confident", "em.box"]
    assert {info.level for info in select(premises_only=True)} == {"premise"}
    with pytest.raises(InputError, match=r"did you mean 'em\.box'"):
        select("em.bo")
    with pytest.raises(InputError, match="no premise"):
        select("hrem.bias", premises_only=True)
