"""The checks as pytest tests."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from hrem_core.errors import InputError, unknown_name
from verification.engine.explanation import explain
from verification.engine.session import Session
from verification.registry import CHECKS, DEFAULT_TIMEOUT, select
from verification.runner import applicable, choose_source, verify


class CheckFailed(AssertionError):
    """A check was violated."""


def parametrize_with_checks(
    candidate: Any = None,
    *,
    command: str | None = None,
    expected_failures: Mapping[str, str] | Iterable[str] = (),
    premises_only: bool = False,
    only: str | Iterable[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    **settings: Any,
) -> Any:
    """Decorate `def test(check): check()` to get one test for each check that applies.

    Parameters
    ----------
    expected_failures : list or dict
        Ids of checks that must fail, or a dict from those ids to the reasons.
    candidate, command, premises_only, only, timeout, **settings
        As for `verify`.

    Returns
    -------
    A `pytest.mark.parametrize` decorator.
    """
    import pytest

    source = choose_source(candidate, command)
    if source is None:
        raise InputError("give a candidate or a command")
    if not isinstance(expected_failures, Mapping):
        ids = [expected_failures] if isinstance(expected_failures, str) else expected_failures
        expected_failures = dict.fromkeys(ids, "expected to fail")
    known = [info.id for info in CHECKS]
    if unknown := [name for name in expected_failures if name not in known]:
        raise unknown_name("check", unknown[0], known)
    only = [only] if isinstance(only, str) else list(only)
    with Session(source, timeout) as session:
        infos = applicable(select(only, premises_only), session, only)
    anywhere = source.absolute()  # a test may change the working folder

    def run(check: str) -> None:
        __tracebackhide__ = True
        [result] = verify(anywhere, only=check, timeout=timeout, **settings)
        if result.status == "skipped":
            pytest.skip(result.message)
        if result.status == "inconclusive":
            pytest.fail(f"{check} is inconclusive: {result.message}", pytrace=False)
        if result.status == "failed":
            raise CheckFailed(f"{check} failed\n{explain(result, source)}")

    marks = {
        name: [pytest.mark.xfail(reason=reason, raises=CheckFailed, strict=True)]
        for name, reason in expected_failures.items()
    }
    tests = [pytest.param(partial(run, i.id), id=i.id, marks=marks.get(i.id, [])) for i in infos]
    return pytest.mark.parametrize("check", tests)
