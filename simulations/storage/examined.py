"""What the examination of a problem's end points found. It is stored with the study, as JSON."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from simulations.storage.classification import Classification

DETAILS = "fit of "  # with a problem's name, the attachment that holds its `FitDetails`


class End(BaseModel):
    """The lowest of the runs that ended alike, and what it came to."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    ended: float
    has_collapsed: bool  # in the run itself
    value: float  # once finished
    kind: str
    is_bounded: bool = False  # whether it is degenerate by a rule, and not by a fall without end


class BestFit(BaseModel):
    """An entry of `fits.json`. None stands for not computed."""

    value: float
    params: dict[str, Any]  # nested lists
    on_faces: list[str] = []  # the entries that rest on a bound which the user chose
    standard_errors: dict[str, Any] | None = None
    free_parameters: int | None = None
    flat_directions: int | None = None
    rate: float | None = None
    not_identified: list[str] = []
    on_bounds: list[str] = []


class Reference(BaseModel):
    """Where the descent from the truth ended, on one planted data set."""

    kind: str  # of an end point; or "error"
    resolution: float = 0.0
    # For each entry of an optimum: the estimate minus the truth, and its standard error.
    errors: dict[str, tuple[float, float | None]] = {}


class FitDetails(BaseModel):
    """What only the model and its data can add to the runs, so that a report needs neither."""

    ends: list[End] | None = None  # None in a study of format 1 or 2, which examined nothing
    best: BestFit | None = None
    references: list[Reference] = []  # of a planted problem, one for each run
    resolution: float = 0.0  # the tolerance, or more if the model's arithmetic is too coarse
    accelerated_passes: float | None = None  # that `anderson` needs where it reaches the fit
    left_by_fit: float | None = None  # the most that the model's own loop left to gain
    collapse_cause: str = ""  # the rows that most collapses rest on
    # For a picture of a built-in model.
    categories: list[list[str]] = []
    columns: list[int] = []  # those that `points` has
    points: list[list[float]] = []
    weights: list[float] = []
    labels: list[int] = []  # each point's likeliest component, or -1 at a gap
    classification: Classification | None = None
    possible_gain: float | None = None  # the most that any mixture could gain on the fit
    # For a user's model: the rows of its smallest component, if they are very few, and the
    # parameter that they were inferred from, if the model has no posterior to count them in.
    few_rows: float | None = None
    inferred_from: str | None = None

    def coarseness(self, tolerance: float) -> float:
        """The resolution, where the model's arithmetic cannot meet the tolerance; or else 0."""
        return self.resolution if self.resolution > tolerance else 0.0
