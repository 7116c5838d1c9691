"""The description of a study that is stored with its runs."""

from collections.abc import Iterator
from typing import Any, Literal, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, model_validator

Settings: TypeAlias = dict[str, bool | int | float | str]


def spelt(settings: Settings) -> str:
    return ", ".join(f"{key}={value}" for key, value in settings.items())


class ProblemFacts(BaseModel):
    """What is known about a problem of a study."""

    model_config = ConfigDict(ser_json_inf_nan="strings")

    name: str
    description: str
    dimension: int
    kind: Literal["certified", "stated", "best found", "planted"]
    # K*, and the lowest K of any run. A best-found K* is known only once the runs are.
    optimum: float = float("nan")
    best: float = float("nan")
    # For a perceptron; a certified K* lies at most `bracket` above `optimum`.
    hidden: int | None = None
    rows: int | None = None
    bracket: float = 0.0
    # For a table.
    inputs: tuple[str, ...] = ()
    target: str | None = None
    positive_label: str | None = None
    ignored: tuple[str, ...] = ()
    standardized: bool = False
    # For a built-in mixture or chain on a table. Problems that differ only in k share a family.
    family: str | None = None
    components: int | None = None
    observations: float | None = None
    reading: tuple[str, ...] = ()  # how its table was read, as sentences
    collapse_rule: str = ""  # how a degenerate fit is told, if the model can collapse
    is_users_code: bool = False
    guesses: tuple[str, ...] = ()  # what had to be guessed about a user's model
    patterns: int | None = None  # that a row of a mixture of categories can have, up to 1e9
    # For a planted problem, whose runs are stored as K - K*: its entry's name, and its settings.
    planted_in: str = ""
    settings: Settings = {}
    # Known once the runs are: the distinct starts of all algorithms, and those that succeeded.
    starts: int = 0
    reached_by: int = 0

    @property
    def is_catalogued(self) -> bool:
        return self.kind == "certified" and self.family is None

    @property
    def is_given(self) -> bool:
        """Whether K* was known before the runs."""
        return self.kind in ("stated", "planted") or self.is_catalogued

    @property
    def is_overparametrised(self) -> bool:
        return self.patterns is not None and self.dimension >= self.patterns

    @property
    def beaten(self) -> bool:
        """Whether a run went below a stated optimum by more than rounding."""
        return self.kind == "stated" and self.best < self.optimum - 1e-9 * (1 + abs(self.optimum))


class AlgorithmFacts(BaseModel):
    """An algorithm with one value for each setting that the study gave."""

    label: str
    name: str
    settings: Settings
    form: str = ""  # of a user's function: "own", or the paper's "hrem", "solis_wets" or "em_step"

    @property
    def is_users_code(self) -> bool:
        return bool(self.form)

    def is_our(self, name: str) -> bool:
        """Whether it is the listed algorithm of this name, and no namesake of the user's."""
        return self.name == name and not self.form


class Manifest(BaseModel):
    """A study, what it was made from, and the keys under which its runs are stored."""

    study: dict[str, Any]
    versions: dict[str, str]
    digests: dict[str, str]
    problems: list[ProblemFacts]
    algorithms: list[AlgorithmFacts]
    # A row for each problem, and in it a key for each algorithm; "" where that cannot run.
    keys: list[list[str]]

    @model_validator(mode="after")
    def _has_a_key_for_each_cell(self) -> Self:
        sizes = [len(self.algorithms)] * len(self.problems)
        if not any(map(any, self.keys)) or [len(row) for row in self.keys] != sizes:
            raise ValueError("the keys do not match the problems and algorithms")
        return self

    def guesses(self) -> list[str]:
        return [f"On {facts.name}: {guess}" for facts in self.problems for guess in facts.guesses]

    def cells(self) -> Iterator[tuple[ProblemFacts, AlgorithmFacts, str]]:
        """Each problem with each algorithm that runs on it, and their key."""
        for problem, row in zip(self.problems, self.keys, strict=True):
            for algorithm, key in zip(self.algorithms, row, strict=True):
                if key:
                    yield problem, algorithm, key

    def to_json(self) -> str:
        return self.model_dump_json(indent=1)
