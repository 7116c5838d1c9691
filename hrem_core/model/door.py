"""The door: every way of writing a model becomes the one form here, and nowhere else."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hrem_core.errors import InputError
from hrem_core.model.constraints import Constraint, read_constraints
from hrem_core.model.data import Data, Vault
from hrem_core.model.form import Model, prepared
from hrem_core.model.guessing import with_guessed_constraints, with_guessed_start
from hrem_core.model.packed import BOX_STARTS, PackedModel
from hrem_core.model.space import Params, as_numbers
from hrem_core.model.steps import StudiedModel
from hrem_core.support.arguments import finite_array, number, require_all

# Each function's arguments.
FUNCTIONS = {
    **dict.fromkeys(("step", "objective", "penalty", "feasible", "degenerate"), "params, data"),
    "start": "rng, data",
    "dataset": "",
    "plant": "rng",
    "simulate": "params, data, rng",
    "fit": "params, data",
    "posterior": "params, data",
    "m_step": "posterior, data",
}
FLAGS = ("likelihood", "stochastic", "nonnegative")
SETTINGS = ("constraints", "cases", "fixed", "collapse_errors", "slack", *FLAGS)
VECTOR = ("objective", "em_step", "lower", "upper")


def is_built_in(given: Any) -> bool:
    """Whether an object is one of our compiled models, with none of its methods replaced."""
    is_ours = type(given).__module__.startswith("hrem_core.models.")
    return is_ours and not any(
        callable(vars(given).get(n)) for n in ("objective", "em_step", "step")
    )


def is_model(given: Any) -> bool:
    """Whether an object has the main parts of a model, in any form."""
    has = {name for name in (*FUNCTIONS, *SETTINGS, *VECTOR) if _get(given, name) is not None}
    is_named = "objective" in has and bool(has & {"constraints", "cases", "dataset", "plant"})
    return is_named or has.issuperset(VECTOR)


def pack_model(given: Any) -> PackedModel:
    """A built-in model in its compiled form. Anything else, a subclass too, runs interpreted."""
    if isinstance(given, PackedModel):
        return given
    if is_built_in(given):
        return given.packed
    model = given if isinstance(given, Model) else open_model(given)
    for guess in () if model is given else model.guesses:  # whoever opened it has told them
        warnings.warn(guess, stacklevel=4)
    if model.stochastic:
        raise InputError(
            "a stochastic step never settles, so it cannot be studied; check it with `hrem verify`"
        )
    return StudiedModel(model, model.start(np.random.default_rng(0), Vault(model.data)), model.data)


def open_model(given: Any, data: Data | None = None, **known: Any) -> Model:
    """Read a module or an object as a model. A malformed one raises `InputError`.

    `data` are what its `dataset()` gave earlier. `known` stand in for its own names.
    """
    if isinstance(given, type) and inspect.isfunction(vars(given).get("objective")):
        raise InputError(f"{given.__name__} is a class; name an object of it")
    names = {name: _get(given, name) for name in (*FUNCTIONS, *SETTINGS)}
    found = tuple(name for name, value in names.items() if value is not None)
    is_named = {"constraints", "cases"} & {*found} or (
        {"step", "m_step"} & {*found} and not hasattr(given, "lower")
    )
    if not is_named:
        return _vector_model(given)
    model = replace(_named_model(names | known), found=found)
    if make := model.functions.pop("dataset", None):
        model = replace(model, data=_dataset(make) if data is None else data)
    elif plant := model.functions.get("plant"):
        model = replace(model, data=data or planted(plant, np.random.default_rng(0), {})[1])
    if model.cases is not None:
        from hrem_core.model.cases import sample, split_case, strategy_of  # Hypothesis is large

        cases = strategy_of(model.cases)
        model = replace(
            model, cases=cases, samples=(*(split_case(model, c) for c in sample(cases)),)
        )
    if not model.constraints:
        model = with_guessed_constraints(model)
    return model if "start" in model.functions else with_guessed_start(model)


def planted(plant: Callable[..., Any], rng: Any, settings: Mapping[str, Any]) -> tuple[Any, Data]:
    """The true parameters, and the data that a model's `plant` draws from them."""
    made = prepared("plant", lambda: plant(rng, **settings))
    if not (isinstance(made, tuple | list) and len(made) == 2 and isinstance(made[1], Mapping)):
        raise InputError(f"plant must return two dicts, (params, data), not {made!r:.60}")
    return made[0], Vault(dict(made[1])).copy()


def _get(given: Any, name: str) -> Any:
    return getattr(given, name, None)


def _named_model(names: dict[str, Any]) -> Model:
    settings = _settings(names)
    arguments = FUNCTIONS | ({"step": "params, data, rng"} if settings["stochastic"] else {})
    functions = {
        name: _checked(name, names[name], arguments[name])
        for name in FUNCTIONS
        if names[name] is not None
    }
    if "step" not in functions and {"posterior", "m_step"} <= functions.keys():
        e_step, m_step = functions["posterior"], functions["m_step"]
        # Each half gets data of its own, in case the first changes them.
        functions["step"] = lambda p, data, *_: m_step(e_step(p, Vault(data).copy()), data)
    needed = ["step", "objective"]
    if names["cases"] is None or {"start", "dataset", "plant"} & functions.keys():
        needed += ["start"] if "plant" in functions else ["start", "dataset"]
    if missing := [name for name in needed if name not in functions]:
        raise InputError(
            f"the model lacks {' and '.join(missing)}: it needs step(params, data) and "
            "objective(params, data), and either start(rng, data) and dataset(), or cases()"
        )
    constraints = {} if names["constraints"] is None else read_constraints(names["constraints"])
    return Model(functions, constraints, cases=names["cases"], **settings)


def _settings(names: dict[str, Any]) -> dict[str, Any]:
    errors = _several(names["collapse_errors"])
    if not all(isinstance(error, type) and issubclass(error, Exception) for error in errors):
        raise InputError(
            f"collapse_errors must be a tuple of exception classes, not {errors!r:.99}"
        )
    for flag in FLAGS:
        # A function of that name is a helper, as `likelihood` often is.
        if not callable(names[flag]) and not isinstance(names[flag], bool | np.bool | None):
            raise InputError(f"{flag} must be True or False, not {names[flag]!r:.60}")
    fixed = names["fixed"]
    fixed = fixed if isinstance(fixed, Mapping) else dict.fromkeys(_several(fixed), True)
    return {
        "collapse_errors": errors,
        "fixed": {str(name): _mask(name, mask) for name, mask in fixed.items()},
        "slack": 0.0 if names["slack"] is None else number("slack", names["slack"]),
        **{flag: not callable(names[flag]) and bool(names[flag]) for flag in FLAGS},
    }


def _mask(name: str, given: Any) -> Any:
    mask = as_numbers(given)
    if mask is None and isinstance(given, list | tuple):
        return [_mask(name, item) for item in given]
    if mask is None or mask.dtype != bool:
        raise InputError(
            f"fixed[{name!r}] must be True, or an array of booleans that is True where an entry "
            f"is fixed, not {given!r:.60}"
        )
    return mask if mask.ndim else bool(mask)


def _dataset(make: Callable[[], Any]) -> Data:
    if not isinstance(data := prepared("dataset", make), Mapping):
        raise InputError(f'dataset must return a dict, such as {{"x": x}}, not {data!r:.60}')
    return Vault(dict(data)).copy()  # the user's module may still hold the arrays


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

    optional = [n for n in ("start", "gradient", "degenerate") if callable(_get(given, n))]
    functions: dict[str, Callable[..., Any]] = {
        "objective": lambda params, data: given.objective(params["w"]),
        "step": lambda params, data: in_box("em_step", params["w"]),
        "start": lambda rng, data: (
            in_box("start", rng) if "start" in optional else {"w": rng.uniform(lower, upper)}
        ),
    }
    for name in {"gradient", "degenerate"}.intersection(optional):
        functions[name] = lambda params, data, name=name: getattr(given, name)(params["w"])
    settings = {name: _get(given, name) for name in SETTINGS} | {"stochastic": None}
    return Model(
        functions,
        {"w": Constraint("in the box", low=lower, high=upper)},
        found=(*VECTOR, *optional),
        starts=() if "start" in optional else BOX_STARTS,
        **_settings(settings),
    )


def _checked(name: str, function: Any, arguments: str) -> Callable[..., Any]:
    try:
        inspect.signature(function).bind(*arguments.split())
    except TypeError as error:
        hint = "If it is a helper, begin its name with an underscore"
        if name == "step":
            hint = "It takes rng if, and only if, the model says `stochastic = True`"
        elif name == "plant":
            hint = f"Give each of its settings a default. {hint}"
        raise InputError(f"{name} must be a function of ({arguments}): {error}. {hint}") from None
    except ValueError:  # compiled code may have no signature
        pass
    return function


def _several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    return tuple(given) if isinstance(given, tuple | list | set | frozenset) else (given,)
