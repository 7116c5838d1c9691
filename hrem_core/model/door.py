"""What a model is. Every way of writing one is read into this one description."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from hrem_core.errors import InputError, unknown_name
from hrem_core.model.space import Constraint, Params, read_constraints
from hrem_core.support.arguments import finite_array, require_all

Data: TypeAlias = dict[str, Any]

# Each function's arguments. Older files have helpers with the names of the second group, so those
# count only in a file that declares its constraints.
ALWAYS = dict.fromkeys(("step", "objective", "penalty", "feasible", "degenerate"), "params, data")
WITH_CONSTRAINTS = {
    "start": "rng, data",
    "dataset": "",
    "simulate": "params, data, rng",
    "fit": "params, data",
    "posterior": "params, data",
    "m_step": "posterior, data",
}
SETTINGS = ("constraints", "cases", "fixed", "collapse_errors")
VECTOR = ("objective", "em_step", "lower", "upper")


@dataclass(frozen=True)
class Model:
    """An EM algorithm on named parameters. A model of one vector has the one name `w`."""

    functions: dict[str, Callable[..., Any]]
    found: tuple[str, ...]  # the names that its author defined, for the output
    constraints: dict[str, Constraint] | None = None
    cases: Any = None  # a Hypothesis strategy of (params, data), or a function that returns one
    fixed: frozenset[str] = frozenset()
    collapse_errors: tuple[type[BaseException], ...] = ()
    nonnegative: bool = False  # whether a run may stop once the objective is below epsilon

    @property
    def is_vector(self) -> bool:
        return "lower" in self.found

    @property
    def has_own_data(self) -> bool:
        return {"start", "dataset"} <= self.functions.keys()

    def dataset(self) -> Data:
        """The model's own data."""
        data = self._prepare("dataset")
        if not isinstance(data, Mapping):
            raise InputError(f'dataset must return a dict, such as {{"x": x}}, not {data!r:.60}')
        return dict(data)

    def start(self, rng: np.random.Generator, data: Data) -> Params:
        """One of the model's own starts, with the names that its constraints have."""
        return self.checked(self._prepare("start", rng, data), "start returned")

    def checked(self, params: Any, source: str) -> Params:
        """Starting parameters as arrays, if their names fit the declarations."""
        if not isinstance(params, Mapping) or not params:
            raise InputError(f"{source} {params!r:.60}, not a dict of the arrays that step updates")
        for name in [*(self.constraints or ()), *sorted(self.fixed)]:
            if name not in params:
                where = "constraints" if name in (self.constraints or ()) else "fixed"
                raise unknown_name(f"parameter in `{where}`:", name[:100], params)
        arrays = {}
        for name, value in params.items():
            if self.constraints and name not in self.constraints:
                raise InputError(f'`constraints` lacks {name!r}; if it has none, declare it "real"')
            arrays[name] = array = _numbers(value, f"{source}, as {name!r},")
            if self.constraints:
                _require_axes(name, array, self.constraints[name])
        return arrays

    def _prepare(self, name: str, *arguments: Any) -> Any:
        try:
            return self.functions[name](*arguments)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"{name} raised {type(error).__name__}: {error}") from error


def _numbers(value: Any, source: str) -> Any:
    try:
        if (array := np.array(value)).dtype.kind in "biuf":
            return array[()]
    except ValueError:
        pass
    raise InputError(f"{source} {value!r:.60}, which is not an array of numbers")


def _require_axes(name: str, array: Any, constraint: Constraint) -> None:
    axes = {"simplex": 1, "covariance": 2}.get(constraint.kind, 0)
    if array.ndim < axes or (axes == 2 and array.shape[-1] != array.shape[-2]):
        other = "probability" if axes == 1 else "positive"
        raise InputError(
            f"{name!r} has shape {array.shape}, and so cannot be a {constraint.name}; "
            f'did you mean "{other}"?'
        )


def is_built_in(given: Any) -> bool:
    """Whether an object is one of our compiled models, with none of its methods replaced."""
    is_ours = type(given).__module__.startswith("hrem_core.models.")
    return is_ours and not any(
        callable(vars(given).get(n)) for n in ("objective", "em_step", "step")
    )


def is_model(given: Any) -> bool:
    """Whether an object has the main parts of a model, in any spelling."""
    has = {name for name in (*ALWAYS, *SETTINGS, *VECTOR) if getattr(given, name, None) is not None}
    is_named = {"constraints", "objective"} <= has or {"cases", "step", "objective"} <= has
    return is_named or set(VECTOR) <= has


def describe(given: Any) -> Model:
    """Read a module or an object as a model. A malformed one raises `InputError`."""
    if isinstance(given, Model):
        return given
    if isinstance(given, type) and inspect.isfunction(vars(given).get("objective")):
        raise InputError(f"{given.__name__} is a class; name an object of it")
    is_named = any(getattr(given, name, None) is not None for name in ("constraints", "cases"))
    if is_named or (callable(getattr(given, "step", None)) and not hasattr(given, "lower")):
        return _named_model(given)
    return _vector_model(given)


def _named_model(given: Any) -> Model:
    settings = {name: getattr(given, name, None) for name in SETTINGS}
    constraints = settings["constraints"]
    wanted = ALWAYS | (WITH_CONSTRAINTS if constraints is not None else {})
    functions = {
        name: _checked(name, function, arguments)
        for name, arguments in wanted.items()
        if (function := getattr(given, name, None)) is not None
    }
    found = (*functions, *(name for name in SETTINGS if settings[name] is not None))
    if "step" not in functions and {"posterior", "m_step"} <= functions.keys():
        e_step, m_step = functions["posterior"], functions["m_step"]
        functions["step"] = lambda params, data: m_step(e_step(params, data), data)
    needed = ["step", "objective"]
    if settings["cases"] is None:
        needed += ["constraints"] if constraints is None else ["start", "dataset"]
    if missing := [name for name in needed if name not in (*functions, *found)]:
        raise InputError(
            f"the model lacks {' and '.join(missing)}: it needs step(params, data) and "
            "objective(params, data), and either constraints, start(rng, data) and dataset(), or "
            "cases()"
        )
    errors = _several(settings["collapse_errors"])
    if not all(isinstance(error, type) and issubclass(error, Exception) for error in errors):
        raise InputError(
            f"collapse_errors must be a tuple of exception classes, not {errors!r:.99}"
        )
    return Model(
        functions,
        found,
        None if constraints is None else read_constraints(constraints),
        settings["cases"],
        frozenset(map(str, _several(settings["fixed"]))),
        errors,
    )


def _vector_model(given: Any) -> Model:
    if missing := [name for name in VECTOR if not hasattr(given, name)]:
        raise InputError(
            f"this is not a model: one of named parameters needs step and objective, and one of a "
            f"vector needs {', '.join(VECTOR)}; this lacks {', '.join(missing)}"
        )
    lower = finite_array("lower", given.lower, (None,))
    upper = finite_array("upper", given.upper, lower.shape)
    if lower.size == 0:
        raise InputError("a model needs at least one coordinate, but lower is empty")
    require_all(lower <= upper, "lower", lower, "must not be above upper")

    def in_box(name: str, argument: Any) -> Params:
        w = getattr(given, name)(argument)
        if np.shape(w) != lower.shape:
            raise InputError(f"{name} must return shape {lower.shape}, not {np.shape(w)}")
        return {"w": np.minimum(np.maximum(w, lower), upper)}

    optional = [n for n in ("start", "gradient", "degenerate") if callable(getattr(given, n, None))]
    functions: dict[str, Callable[..., Any]] = {
        "objective": lambda params, data: given.objective(params["w"]),
        "step": lambda params, data: in_box("em_step", params["w"]),
        "start": lambda rng, data: (
            in_box("start", rng) if "start" in optional else {"w": rng.uniform(lower, upper)}
        ),
        "dataset": dict,
    }
    for name in {"gradient", "degenerate"}.intersection(optional):
        functions[name] = lambda params, data, name=name: getattr(given, name)(params["w"])
    box = {"w": Constraint("in the box", low=lower, high=upper)}
    nonnegative = bool(getattr(given, "nonnegative", False))
    return Model(functions, (*VECTOR, *optional), box, nonnegative=nonnegative)


def _checked(name: str, function: Any, arguments: str) -> Callable[..., Any]:
    try:
        inspect.signature(function).bind(*arguments.split())
    except TypeError as error:
        raise InputError(f"{name} must be a function of ({arguments}): {error}") from None
    except ValueError:  # compiled code may have no signature
        pass
    return function


def _several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return tuple(given) if isinstance(given, tuple | list | set | frozenset) else (given,)
