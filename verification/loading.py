"""Loading an implementation, and telling a candidate from a subject. This runs the user's code."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from hrem_core import contract
from hrem_core.errors import InputError
from verification.candidate import Candidate
from verification.remote import Remote
from verification.search import Search


def load(reference: str, is_command: bool, heartbeat: Callable[[], None]) -> dict[str, Any]:
    """For each function that is defined, what its checks are given."""
    loaded: Any = Remote(reference) if is_command else contract.load(reference)
    functions: dict[str, Any] = {name: getattr(loaded, name, None) for name in contract.FUNCTIONS}
    attribute = contract.split_reference(reference)[1].rpartition(".")[2]
    if attribute in functions and callable(loaded):
        functions[attribute] = loaded
    functions = {name: function for name, function in functions.items() if callable(function)}
    parts = {name for name in ("step", "objective", "cases") if hasattr(loaded, name)}
    if len(parts) == 3 or (parts and not functions):
        return {"step": resolve_name("verification.subjects.subject:load")(loaded)}
    if not functions:
        raise InputError(
            f"{reference} defines nothing to check: expected any of the functions "
            f"{', '.join(contract.FUNCTIONS)}, or all of cases, step and objective"
        )
    return {
        name: Candidate(functions) if name in ("kl", "em_step") else Search(name, call, heartbeat)
        for name, call in functions.items()
    }
