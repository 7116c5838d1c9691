"""Following a subject from one start. Every check walks this way, so none can pass over a NaN."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from verification.check import Check, NotJudged, Violation
from verification.strategies import rules
from verification.strategies.emissions import Arrays
from verification.subjects import collapse
from verification.subjects.cases import SubjectCase, as_case, outline
from verification.subjects.subject import Collapsed, Subject

EARLY = 5  # a fit that collapses within this many steps counts as collapsed, not as judged
AT_REST = 1e-12  # a step that changes no array by more than this share of it is rounding


@dataclass(frozen=True)
class Point:
    """Parameters that are finite and feasible, with their objective."""

    params: Arrays
    value: float
    steps: int = 0


class Trajectory:
    """A subject on one case."""

    def __init__(self, subject: Subject, case: SubjectCase) -> None:
        self.subject, self.data, self.start = subject, case["data"], case["params"]

    def first(self) -> Point:
        """The start, if it is an ordinary input."""
        if _not_finite(self.start) or self.subject.why_infeasible(self.start, self.data):
            raise NotJudged("the start is not feasible")
        self.require_healthy(self.start)
        return Point(self.start, self._finite_value(self.start, "at the start"))

    def advance(self, before: Point) -> Point:
        """One step. Raises `Collapsed`, or a `Violation` if its result is not valid."""
        if before.steps:
            self.require_healthy(before.params)
        after, steps = before.params, before.steps + 1
        try:
            after = self.subject.step(before.params, self.data)
            if key := _not_finite(after):
                raise Violation(
                    f"step {steps} gave NaN or infinity in {key!r}", "finite numbers", after[key]
                )
            if cause := self.subject.why_infeasible(after, self.data):
                message = f"step {steps} left the feasible set: {cause}"
                raise Violation(message, "feasible parameters", shown(after))
            return Point(after, self._finite_value(after, f"after step {steps}"), steps)
        except Violation as violation:
            self.excuse_collapse(before.params, after, broke=True)
            if not self.subject.is_ready and "degenerate" not in self.subject.functions:
                hint = "if this fit has collapsed, say so with degenerate or collapse_errors"
                violation.args = (f"{violation}; {hint}",)
            raise

    def steps(self, most: int) -> Iterator[tuple[Point, Point]]:
        """The points before and after each step, until the iteration is at rest."""
        return pairwise(self._points(most))

    def require_healthy(self, params: Arrays) -> None:
        """Raise `Collapsed` if the subject, or its ready family, calls this fit degenerate."""
        subject, data = self.subject, self.data
        if subject.calls_degenerate(params, data) or (
            subject.is_ready and rules.degenerate(params, data)
        ):
            raise Collapsed

    def excuse_collapse(self, before: Arrays, after: Arrays, broke: bool = False) -> None:
        """Raise `Collapsed` if a collapse explains what went wrong in this step."""
        if collapse.explains(self.subject, self.start, before, after, self.data, broke):
            raise Collapsed from None

    def is_at_rest(self, before: Point, after: Point) -> bool:
        """Whether the step between them changed nothing but rounding."""
        return abs(after.value - before.value) <= AT_REST * (1 + abs(before.value)) and all(
            distance(before.params[key], value) <= AT_REST * max(size(value), size(self.start[key]))
            for key, value in after.params.items()
        )

    def _points(self, most: int) -> Iterator[Point]:
        yield (point := self.first())
        for _ in range(most):
            before = point
            try:
                point = self.advance(before)
            except Collapsed:
                if before.steps < EARLY:
                    raise
                return
            yield point
            if self.is_at_rest(before, point):
                self.require_healthy(point.params)
                return

    def _finite_value(self, params: Arrays, when: str) -> float:
        value = self.subject.value(params, self.data)
        if not np.isfinite(value):
            raise Violation(f"the objective is {value} {when}", "a finite number", value)
        return value


def check(judge: Callable[[Trajectory], None], examples: int, enough: float = 0.5) -> Check:
    """The check that judges a trajectory from each of the subject's cases."""

    def read(case: SubjectCase) -> SubjectCase:
        return as_case((case["params"], case["data"]))

    def validate(subject: Subject, case: SubjectCase) -> None:
        case = read(case)
        usual, *others = set(map(outline, subject.samples))
        if not others and outline(case) != usual:
            raise ValueError(f"it has {outline(case)}, and the subject takes {usual}")
        if subject.is_ready:
            rules.degenerate(**case)

    return Check(
        judge=lambda subject, case: judge(Trajectory(subject, read(case))),
        validate=validate,
        cases=lambda subject: subject.cases,
        examples=examples,
        enough=enough,
        shrink_seconds=7.0,
    )


def size(value: np.ndarray) -> float:
    """The largest magnitude in an array."""
    return distance(value, np.zeros(()))


def distance(first: np.ndarray, second: np.ndarray) -> float:
    """The largest difference between two arrays."""
    return float(np.abs(np.subtract(first, second, dtype=float)).max(initial=0.0))


def shown(params: Arrays) -> str:
    """Parameters on one line."""
    return ", ".join(f"{key} = {value.tolist()}" for key, value in params.items())


def _not_finite(params: Arrays) -> str | None:
    return next((key for key, value in params.items() if not np.isfinite(value).all()), None)
