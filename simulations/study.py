"""What a study is: the keys of a study file, and the values that they may take."""

import json
import math
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationInfo,
    field_validator,
    model_validator,
)

from simulations.study_errors import explained

MAX_RUNS = 5_000_000
MAX_BUDGET = 1_000_000_000

T = TypeVar("T")


def _plain(value: Any) -> Any:
    """NumPy's numbers and arrays, paths and tuples, as the types that TOML has."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return list(value) if isinstance(value, tuple) else value


def _whole(value: Any) -> Any:
    value = _plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _listed(value: Any) -> Any:
    value = _plain(value)
    return value if isinstance(value, list) else [value]


def _model_name(model: Any) -> str:
    return model if isinstance(model, str) else f"<{type(model).__name__} object>"


Whole: TypeAlias = Annotated[int, BeforeValidator(_whole)]
Text: TypeAlias = Annotated[str, Field(min_length=1, max_length=1000), BeforeValidator(_plain)]
Positive: TypeAlias = Annotated[float, Field(gt=0)]
NotNegative: TypeAlias = Annotated[float, Field(ge=0)]
Start: TypeAlias = Literal["box", "small"]
Several: TypeAlias = Annotated[list[T], Field(min_length=1), BeforeValidator(_listed)]
Model: TypeAlias = Annotated[Any, BeforeValidator(_plain), PlainSerializer(_model_name)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class _Entry(_Section):
    name: Text
    # What its paths are relative to: the study file's folder, or the working one.
    _folder: Path

    @model_validator(mode="before")
    @classmethod
    def _accept_a_bare_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _remember_folder(self, info: ValidationInfo) -> Self:
        if not hasattr(self, "_folder"):
            self._folder = info.context or Path()
        return self

    @property
    def folder(self) -> Path:
        return self._folder


class ProblemEntry(_Entry):
    """A problem from the catalogue, a table, or a model object."""

    data: Text | None = None
    target: Text | None = None
    inputs: Several[Text] | None = None
    hidden: Annotated[Whole, Field(ge=1)] | None = None
    bound: Positive | None = None
    standardize: bool | None = None
    model: Model | None = None
    optimum: float | None = None

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        given = [key for key, value in self if value is not None and key != "name"]
        if self.data is not None:
            if self.model is not None:
                raise ValueError("give either 'data' or 'model', not both")
            if missing := [key for key in ("target", "hidden") if key not in given]:
                raise ValueError(f"a problem with 'data' needs {missing[0]!r} too")
        elif self.model is not None:
            if extra := [key for key in given if key not in ("model", "optimum")]:
                raise ValueError(f"{extra[0]!r} goes with 'data', not with 'model'")
        elif given:
            raise ValueError(
                f"{given[0]!r} needs 'data' or 'model'; a catalogue problem has only a name"
            )
        return self


class AlgorithmEntry(_Entry):
    """An algorithm and its settings. A setting with several values is a sweep."""

    sigma: Several[Positive] | None = None
    epsilon: Several[NotNegative] | None = None
    epsilon_prime: Several[NotNegative] | None = None
    gain: Several[Annotated[float, Field(ge=0, lt=1)]] | None = None
    m_step: Several[Literal["exact", "gradient"]] | None = None
    step: Several[Positive] | None = None
    start: Several[Start] | None = None

    @property
    def sweeps(self) -> dict[str, list[Any]]:
        """The values of each setting that was given."""
        return self.model_dump(exclude={"name"}, exclude_none=True)

    @property
    def combinations(self) -> int:
        """How many algorithms the sweeps make."""
        return math.prod(map(len, self.sweeps.values()))


class Study(_Section):
    """A study. Without problems or algorithms, it takes the default ones."""

    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    runs: Annotated[Whole, Field(ge=1, le=MAX_RUNS)] = 200
    budget: Annotated[Whole, Field(ge=1, le=MAX_BUDGET)] = 10_000
    tolerance: Annotated[Positive, Field(le=1e100)] = 1e-3
    tolerances: Annotated[Several[Positive], Field(max_length=20)] | None = None
    start: Start = "box"
    timeout: Annotated[Positive, Field(le=1_000_000)] = 20.0
    problem: Several[ProblemEntry] | None = None
    algorithm: Several[AlgorithmEntry] | None = None

    def __init__(self, folder: Path | None = None, /, **keys: Any) -> None:
        with explained({"": Study, "problem": ProblemEntry, "algorithm": AlgorithmEntry}):
            self.__pydantic_validator__.validate_python(keys, self_instance=self, context=folder)

    @field_validator("tolerance", mode="before")
    @classmethod
    def _is_one_number(cls, given: Any) -> Any:
        if isinstance(given, list):
            raise ValueError("tolerance is one number; list further ones under 'tolerances'")
        return given

    def replace(self, **keys: Any) -> "Study":
        """This study with other values for some keys."""
        return Study(**{key: value for key, value in self if value is not None} | keys)

    @property
    def all_tolerances(self) -> tuple[float, ...]:
        """The tolerances of the runtime distributions, from coarse to fine."""
        others = self.tolerances or [float(f"{self.tolerance * n:.12g}") for n in (10, 100)]
        return tuple(sorted({self.tolerance, *others}, reverse=True))

    def to_toml(self) -> str:
        """The study as the text of a study file."""
        keys = self.model_dump(exclude_none=True)
        entries = [
            (kind, entry) for kind in ("problem", "algorithm") for entry in keys.pop(kind, ())
        ]
        return _toml_keys(keys) + "".join(
            f"\n[[{kind}]]\n{_toml_keys(entry)}" for kind, entry in entries
        )


def _toml_keys(keys: dict[str, Any]) -> str:
    # JSON's numbers, strings and lists are TOML's too, but for the character DEL.
    text = "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in keys.items())
    return text.replace("\x7f", "\\u007f")
