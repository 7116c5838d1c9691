"""Looking for a case that violates one check. This runs in the child process."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from random import Random
from typing import Any

import hypothesis
import numpy as np
from hypothesis import HealthCheck, Phase, Verbosity
from hypothesis.errors import Flaky, Unsatisfiable

from hrem_core.errors import InputError
from hrem_core.model.faults import Excused, Fault
from verification.engine import exact_json
from verification.engine.check import (
    Check,
    Excluded,
    NotJudged,
    Seen,
    Skipped,
    Undecided,
    Violation,
)


class _Failed(Exception):
    """Tells Hypothesis to shrink."""


class _Stop(BaseException):
    """Leaves Hypothesis at once."""


class Trial:
    """One check's run on one implementation."""

    def __init__(self, check: Check, implementation: Any, announce: Callable[..., None]) -> None:
        self.check, self.implementation, self.announce = check, implementation, announce
        self.judged = 0
        self.not_judged: Counter[str] = Counter()
        self.failure: tuple[Violation, Any] | None = None  # with its case; the last is smallest
        self.seen = Seen()
        self.origin = ""  # of the failing case, if it was a saved one
        self.notes: list[str] = []
        self.doubt = ""
        self.effort = 1.0

    def replay(self, encoded: Any) -> dict[str, Any]:
        """The fields of the Verdict for one stored case."""
        return self._verdict(lambda: self._try_stored(encoded))

    def search(self, saved: dict[str, Any], seed: str, effort: float) -> dict[str, Any]:
        """The fields of the Verdict for the saved cases, the planned ones and Hypothesis's."""
        self.effort = effort
        return self._verdict(lambda: self._try_all(saved, Random(seed), effort))

    def _verdict(self, attempt: Callable[[], None]) -> dict[str, Any]:
        try:
            with suppress(_Failed), np.errstate(all="ignore"):
                attempt()
        except Skipped as reason:
            if not self.failure:
                return {"status": "skipped", "message": str(reason)}
        counts = {"examples": self.judged, "not_judged": dict(self.not_judged)}
        if self.failure:
            return {"status": "failed", **counts, **self._explained(*self.failure)}
        if self.doubt:
            return {"status": "inconclusive", **counts, "message": self.doubt}
        tried = self.judged + self.not_judged.total()
        reasons = [f"{count} not judged: {why}" for why, count in self.not_judged.most_common()]
        message = "; ".join(filter(None, [self.seen.remark, *reasons, *self.notes]))
        if self.judged and self.judged >= self.check.enough * tried:
            return {"status": "passed", **counts, "message": message}
        message = f"only {self.judged} of {tried} cases could be judged; {message}".rstrip("; ")
        return {"status": "inconclusive", **counts, "message": message}

    def _explained(self, violation: Violation, case: Any) -> dict[str, Any]:
        with np.errstate(all="ignore"):
            sentences = [str(violation), violation.diagnose and violation.diagnose(), self.origin]
        found = {"message": " ".join(filter(None, sentences)), "case": case}
        return found | {"expected": violation.expected, "actual": violation.actual}

    def _try_all(self, saved: dict[str, Any], random: Random, effort: float) -> None:
        for path, encoded in saved.items():
            try:
                self._try_stored(encoded)
            except InputError as error:
                self.notes.append(f"{path} was left out: {error}")
            finally:
                if self.failure:
                    self.origin = f"(the saved case {path})"
        self._try_listed(self.check.planned, random, effort)
        if self.check.cases and (cases := self.check.cases(self.implementation)) is not None:
            self._try_drawn(cases, random, effort)
        if not self.failure:
            self._try_listed(self.check.afterwards, random, effort)

    def _try_listed(self, cases: Callable[..., Any] | None, random: Random, effort: float) -> None:
        for case in cases(self.implementation, random, effort) if cases else ():
            self._try(exact_json.encode(case))
            if self._is_spent():
                return

    def _is_spent(self) -> bool:
        tried = self.judged + self.not_judged.total()
        return not self.failure and self.check.is_spent(self.implementation, tried, self.effort)

    def _try_stored(self, encoded: Any) -> None:
        try:
            self.check.validate(self.implementation, exact_json.decode(encoded))
        except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"its case does not fit this check: {cause}") from error
        self._try(encoded)

    def _try_drawn(self, cases: Any, random: Random, effort: float) -> None:
        shrinks = count()
        escaped: list[Exception] = []

        @hypothesis.seed(random.getrandbits(64))
        @hypothesis.settings(
            hypothesis.settings.get_profile("default"),
            max_examples=max(1, round(self.check.examples * effort)),
            database=None,
            deadline=None,
            derandomize=False,
            phases=[Phase.generate, Phase.shrink],
            print_blob=False,
            report_multiple_bugs=False,
            suppress_health_check=list(HealthCheck),
            verbosity=Verbosity.quiet,
        )
        @hypothesis.given(cases)
        def holds(case: Any) -> None:
            if self._is_spent() or (self.failure and next(shrinks) >= self.check.shrinks * effort):
                raise _Stop
            encoded = exact_json.encode(case)
            try:
                self._try(encoded)
            except _Failed:
                raise
            except Exception as error:  # not the candidate's, so nothing to shrink
                escaped.append(error)
                raise _Stop from error

        try:
            with suppress(_Stop, Unsatisfiable):
                holds()
        except InputError:
            raise
        except Exception as error:
            if not self.failure:
                cause = "they differ from run to run" if isinstance(error, Flaky) else repr(error)
                raise InputError(f"cannot draw cases: {cause}") from error
        if escaped and not self.failure:
            raise escaped[0]

    def _try(self, encoded: Any) -> None:
        """Judge the case as a file would give it back, so that a replay sees the same."""
        counting = self.failure is None
        self.announce(case=encoded, examples=self.judged + counting)
        try:
            seen = self.check.judge(self.implementation, exact_json.decode(encoded))
        except Excluded:
            return
        except Undecided as doubt:
            self.doubt = self.doubt or str(doubt)
            return
        except (NotJudged, Excused) as reason:
            if counting:
                self.not_judged[str(reason)] += 1
            return
        except (Violation, Fault) as found:
            self.judged += counting
            if isinstance(found, Fault):
                found = Violation(str(found), found.expected, found.actual)
            self.failure = found, encoded
            raise _Failed from None
        self.judged += counting * (seen or Seen()).examples
        if seen and seen.rank >= self.seen.rank:
            self.seen = seen
