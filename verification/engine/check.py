"""The shape of a check: where its cases come from, and how one case is judged."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from hypothesis.strategies import SearchStrategy

from hrem_core.errors import describe_raised, refuse_if_not_their_fault


class CheckExit(BaseException):
    """How a judge ends other than by returning.

    Not an `Exception`, so that it passes through the handlers of the code under test when it is
    raised in a function that the harness supplied.
    """


class Violation(CheckExit):
    """The property does not hold on this case."""

    def __init__(
        self,
        message: str,
        expected: object = "",
        actual: object = "",
        diagnose: Callable[[], str] | None = None,
    ) -> None:
        """`diagnose` adds to the message. It may be costly, so only the case shown gets it."""
        super().__init__(message)
        self.expected, self.actual, self.diagnose = _text(expected), _text(actual), diagnose


class NotJudged(CheckExit):
    """This case says nothing either way. Reasons are counted, so keep them free of numbers."""


class Excluded(CheckExit):
    """This case is outside what the implementation can be asked to do, and is not counted."""


class Undecided(CheckExit):
    """This case shows a fault, unless something holds that was not declared. It bars a pass."""


class Skipped(CheckExit):
    """The whole check does not apply to this implementation."""


class Seen(NamedTuple):
    """What a judge saw in a case that held. A pass shows the remark of the highest rank."""

    remark: str = ""
    rank: int = 0
    examples: int = 1  # if one case holds many


@dataclass(frozen=True)
class Check:
    """Each function takes the loaded implementation first.

    A case is anything that `exact_json` can write. An `InputError` from any of the functions ends
    the whole run with that one message.
    """

    judge: Callable[[Any, Any], Seen | None]
    # Raises ValueError, TypeError or LookupError if a case read from a file cannot be judged.
    validate: Callable[[Any, Any], object]
    cases: Callable[[Any], SearchStrategy[Any] | None] | None = None
    examples: int = 100  # drawn from `cases` at the default profile
    # Cases that every run must try, before those of Hypothesis; given the profile's effort.
    planned: Callable[[Any, Random, float], Iterable[Any]] | None = None
    # The same, but tried last: large cases, which should not hide a small counterexample.
    afterwards: Callable[[Any, Random, float], Iterable[Any]] | None = None
    enough: float = 0.5  # with a smaller share of its cases judged, the check is inconclusive
    # Whether a check that has tried this many cases has used up its calls, at this effort.
    is_spent: Callable[[Any, int, float], bool] = lambda implementation, tried, effort: False
    shrinks: int = 60  # smaller cases that may be tried after a failure, at the default profile


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Turn whatever the code under test raises in this block into a violation."""
    try:
        yield
    except CheckExit:
        raise
    except BaseException as error:
        refuse_if_not_their_fault(error)
        message = describe_raised(name, error)
        raise Violation(message, "a result", message.removeprefix(f"{name} raised ")) from error


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} = {_text(part)}" for name, part in value.items())[:2000]
    return str(value.tolist() if hasattr(value, "tolist") else value)[:2000]
