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

from hrem_core.errors import unknown_name
from hrem_core.models.latent.catalogue import BUILT_IN_MODELS
from simulations.study.messages import explained
from verification.isolation.loading import split_reference

MAX_RUNS = 5_000_000
MAX_BUDGET = 1_000_000_000

T = TypeVar("T")


def is_model_reference(name: str) -> bool:
    """Whether a name is `file.py`, `file.R` or `source:attribute`."""
    source, attribute = split_reference(name)
    return source.lower().endswith((".py", ".r")) or (
        bool(attribute) and not name.lower().endswith(".toml")
    )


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


def _setting(value: Any) -> Any:
    value = _plain(value)
    if not (isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))):
        raise ValueError(f"a planted setting is a finite number or a text, not {value!r:.60}")
    return value


def _listed(value: Any) -> Any:
    value = _plain(value)
    return value if isinstance(value, list) else [value]


def _model_name(model: Any) -> str:
    return model if isinstance(model, str) else f"<{type(model).__name__} object>"


Whole: TypeAlias = Annotated[int, BeforeValidator(_whole)]
Text: TypeAlias = Annotated[str, Field(min_length=1, max_length=1000), BeforeValidator(_plain)]
Positive: TypeAlias = Annotated[float, Field(gt=0)]
NotNegative: TypeAlias = Annotated[float, Field(ge=0)]
Start: TypeAlias = Literal["box", "small", "kmeans", "kmeans++", "random", "mix"]
Count: TypeAlias = Annotated[Whole, Field(ge=1)]
Several: TypeAlias = Annotated[list[T], Field(min_length=1), BeforeValidator(_listed)]
Setting: TypeAlias = Annotated[bool | int | float | str, BeforeValidator(_setting)]
Model: TypeAlias = Annotated[Any, BeforeValidator(_plain), PlainSerializer(_model_name)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, allow_inf_nan=False)


class _Entry(_Section):
    name: Text
    # What its paths are relative to: the study file's folder, or the working one.
    _folder: Path

    @model_validator(mode="before")
    @classmethod
    def _accept_short_forms(cls, given: Any) -> Any:
        return cls._in_full({"name": given} if isinstance(given, str) else given)

    @classmethod
    def _in_full(cls, given: Any) -> Any:
        return given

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
    hidden: Count | None = None
    bound: Positive | None = None
    standardize: bool | None = None
    model: Model | None = None
    command: Text | None = None
    components: Several[Count] | None = None
    covariance: Literal["full", "tied", "diag", "spherical"] | None = None
    weight: Text | None = None
    sequence: Text | None = None
    optimum: float | None = None
    planted: dict[Text, Several[Setting]] | None = None

    @classmethod
    def _in_full(cls, given: Any) -> Any:
        """A model may stand alone: as an object, or as a name that is a file or has a colon."""
        given = {"name": os.fspath(given)} if isinstance(given, os.PathLike) else given
        if hasattr(given, "objective"):
            return {"name": getattr(given, "__name__", type(given).__name__), "model": given}
        name = given.get("name") if isinstance(given, dict) and len(given) == 1 else None
        is_code = isinstance(name, str) and is_model_reference(name)
        return {"name": name, "model": name} if is_code else given

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        given = [key for key, value in self if value is not None and key != "name"]
        is_built_in = isinstance(self.model, str) and self.model in BUILT_IN_MODELS
        if self.components and isinstance(self.model, str) and self.planted is not None:
            if not is_built_in and not is_model_reference(self.model):
                raise unknown_name("model", self.model, BUILT_IN_MODELS)
        elif self.data is not None and self.model is not None and not is_built_in:
            if not isinstance(self.model, str) or ":" in self.model or "." in self.model:
                raise ValueError("give either 'data' or a 'model' of your own, not both")
            raise unknown_name("model", self.model, BUILT_IN_MODELS)
        if self.planted is not None:
            kind = "'planted'" if is_built_in else "a 'model' of your own that is 'planted'"
            needed = ["model", "components"] if is_built_in else []
            allowed = ["planted", "command" if self.model is None else "model"]
            if is_built_in:
                allowed += {"covariance"}.intersection(BUILT_IN_MODELS[str(self.model)].options)
            elif self.model is None and self.command is None:
                raise ValueError("only a model can be planted: one of yours, or a built-in one")
        elif is_built_in:
            kind, needed = f"model {self.model!r}", ["data", "components"]
            allowed = ["model", "inputs", "weight", *BUILT_IN_MODELS[str(self.model)].options]
            if len(self.components or ()) < 2:
                allowed.append("optimum")
        elif self.data is not None:
            kind, needed = "'data' and no 'model'", ["target", "hidden"]
            allowed = ["data", "inputs", "bound", "standardize", "optimum"]
        elif self.model is not None or self.command is not None:
            kind, needed = "a 'model' of your own", []
            allowed = ["command" if self.model is None else "model", "optimum"]
        elif given:
            raise ValueError(
                f"{given[0]!r} needs 'data' or 'model'; a catalogue problem has only a name"
            )
        else:
            return self
        if extra := [key for key in given if key not in (*needed, *allowed)]:
            raise ValueError(f"{extra[0]!r} does not go with {kind}")
        if missing := [key for key in needed if key not in given]:
            raise ValueError(f"a problem with {kind} needs {missing[0]!r} too")
        return self


class AlgorithmEntry(_Entry):
    """An algorithm and its settings. A setting with several values is a sweep."""

    label: Text | None = None
    function: Model | None = None  # the user's own, if it is given as an object
    keywords: dict[str, Several[bool | int | float | str]] | None = None  # its settings
    sigma: Several[Positive] | None = None
    epsilon: Several[NotNegative] | None = None
    epsilon_prime: Several[NotNegative] | None = None
    gain: Several[Annotated[float, Field(ge=0, lt=1)]] | None = None
    m_step: Several[Literal["exact", "gradient"]] | None = None
    step: Several[Positive] | None = None
    start: Several[Start] | None = None
    accelerate: Several[Literal["anderson", "squarem"]] | None = None
    tries: Several[Count] | None = None
    steps: Several[Annotated[Whole, Field(ge=0)]] | None = None

    @classmethod
    def _in_full(cls, given: Any) -> Any:
        """A user's function takes any settings, whatever ours of the same names may be."""
        given = {"function": given} if callable(given) else given
        if not isinstance(given, dict):
            return given
        if callable(given.get("name")):
            given = {("function" if key == "name" else key): value for key, value in given.items()}
        if "function" in given:
            given = {"name": getattr(given["function"], "__name__", "function")} | given
        elif not (isinstance(given.get("name"), str) and ":" in given["name"]):
            return given
        ours = {
            key: given[key] for key in ("name", "label", "function", "keywords") if key in given
        }
        theirs = {key: value for key, value in given.items() if key not in ours}
        return ours | {"keywords": theirs} if theirs else ours

    @property
    def is_users_code(self) -> bool:
        return self.function is not None or ":" in self.name

    @property
    def sweeps(self) -> dict[str, list[Any]]:
        """The values of each setting that was given."""
        ours = self.model_dump(exclude={"name", "label", "function", "keywords"}, exclude_none=True)
        return ours | (self.keywords or {})

    @property
    def combinations(self) -> int:
        """How many algorithms the sweeps make."""
        return math.prod(map(len, self.sweeps.values()))


class Study(_Section):
    """What to run. Its keywords are the keys of a study file.

    Parameters
    ----------
    problem : list, optional
        Names from the catalogue, model files, model objects, or dicts of a problem's keys.
    algorithm : list, optional
        Names, functions of (problem, params, rng), or dicts with `name` and settings to sweep.
    runs, budget : int
        Runs of each algorithm on each problem, and passes for each run. For your own models and
        for mixtures on tables, the defaults are lowered to fit the cost of a pass.
    tolerance : float
        A run succeeds once it is this near the optimum.
    tolerances : list of float, optional
        Further tolerances, for the distributions of running time.
    seed : int
    start : str
        The kind of start, for the models that have it.
    timeout : float
        Seconds without a pass, after which your code has hung.
    baseline : str, optional
        The algorithm that the others are compared with. By default, plain em.
    """

    seed: Annotated[Whole, Field(ge=0, lt=2**63)] = 0
    runs: Annotated[Whole, Field(ge=1, le=MAX_RUNS)] = 200
    budget: Annotated[Whole, Field(ge=1, le=MAX_BUDGET)] = 10_000
    tolerance: Annotated[Positive, Field(le=1e100)] = 1e-3
    tolerances: Annotated[Several[Positive], Field(max_length=20)] | None = None
    start: Start = "box"
    timeout: Annotated[Positive, Field(le=1_000_000)] = 20.0
    baseline: Text | None = None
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
        return Study(**{key: getattr(self, key) for key in self.model_fields_set} | keys)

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
    keys = {k: v for k, v in keys.items() if k != "keywords"} | keys.get("keywords", {})
    return "".join(f"{key} = {_toml_value(value)}\n" for key, value in keys.items())


def _toml_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_toml_value(key)} = {_toml_value(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    # JSON's numbers, strings and lists are TOML's too, but for the character DEL.
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
