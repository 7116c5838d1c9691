"""What the page shows beside the study's runs. It is stored with them, as JSON."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field, ValidationError

from hrem_core.errors import InputError
from verification.verdict import Verdict

if TYPE_CHECKING:
    from simulations.analysis.results import Results

ATTACHMENT = "report"


class Verification(BaseModel):
    """The verdicts on one implementation."""

    candidate: str | None  # None for the reference
    checks: list[Verdict]

    @property
    def subject(self) -> str:
        return self.candidate or "hrem's own code"


class SweepPoint(BaseModel):
    """How often HRem succeeded on a problem with one sigma."""

    problem: str
    sigma: float = Field(gt=0)
    runs: int = Field(ge=1)
    successes: int = Field(ge=0)


class Route(BaseModel):
    """A run on `valley`: the hidden unit's bias and weight along it, and K - K* at its end."""

    points: list[tuple[float, float]] = Field(min_length=1)
    gap: float


class ValleyMap(BaseModel):
    """K - K* of `valley` on a square grid, and two runs from one start."""

    bound: float = Field(gt=0)
    gaps: list[list[float]] = Field(min_length=2)  # a row for each weight, a column for each bias
    em: Route
    hrem: Route


class Evidence(BaseModel):
    format: Literal[1] = 1
    verifications: list[Verification] = []
    side_study: list[SweepPoint] = []  # only in reports that were stored with study format 1
    landscape: ValleyMap | None = None


def stored_evidence(results: "Results") -> Evidence:
    """That of a stored study. One that was only simulated has none."""
    try:
        evidence = Evidence.model_validate_json(results.attachments.get(ATTACHMENT, "{}"))
    except ValidationError as error:
        first = error.errors()[0]
        raise _unreadable(" ".join(map(str, [*first["loc"], first["msg"]]))) from None
    for point in evidence.side_study:
        if point.problem not in results.problems or point.successes > point.runs:
            raise _unreadable("the side study does not fit the study")
    grid = evidence.landscape.gaps if evidence.landscape else []
    if any(len(row) != len(grid) for row in grid):
        raise _unreadable("the landscape is not square")
    return evidence


def _unreadable(cause: str) -> InputError:
    return InputError(f"the stored report is damaged, or comes from a later release: {cause}")
