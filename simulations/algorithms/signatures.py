"""How a user's function is to be called, which its signature says."""

import inspect
from collections.abc import Collection
from typing import Any

from hrem_core.errors import InputError
from simulations.algorithms.registry import OWN, function_name

FORMS = {
    OWN: ("problem", "params", "rng"),
    "em_step": ("w", "problem"),
    "solis_wets": ("objective", "w0", "lower", "upper", "options"),
    "hrem": ("objective", "em_step", "w0", "lower", "upper", "options"),
}


def form_of(function: Any, reference: str, settings: Collection[str]) -> str:
    """The form that fits. Of several, the one with its arguments' names, or else with its name."""
    if not callable(function):
        raise InputError(f"{reference} is not a function")
    try:
        signature = inspect.signature(function)
    except ValueError:  # compiled code may have none, and then every form fits
        signature = inspect.signature(lambda *arguments, **keywords: None)
    names, fitting, complaints = tuple(signature.parameters), [], {}
    for form in [OWN] if names[:1] == ("problem",) else FORMS:
        try:
            # Only an algorithm of one's own gets the study's settings as keywords.
            given = {key: None for key in settings if form == OWN and key in names}
            signature.bind(*FORMS[form], **given)
            fitting.append(form)
        except TypeError as error:
            complaints[form] = error
    if not fitting:
        raise InputError(
            f"{reference} must be a function of (problem, params, rng), or have the arguments of "
            f"the paper's hrem, solis_wets or em_step: {complaints[OWN]}"
        )
    name = function_name(reference)
    form = max(fitting, key=lambda form: (names[: len(FORMS[form])] == FORMS[form], form == name))
    if form == OWN and not any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()):
        require_settings(reference, settings, names[3:])
    return form


def require_settings(name: str, given: Collection[str], allowed: tuple[str, ...]) -> None:
    if foreign := [key for key in given if key not in allowed]:
        choices = f"its settings are {', '.join(allowed)}" if allowed else "it has none"
        raise InputError(f"algorithm {name!r} has no setting {foreign[0]!r}; {choices}")
