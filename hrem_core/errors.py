"""The one exception for bad input, and the wording of errors."""

import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and is all that a user sees."""


class NotInstalled(InputError):
    """A dependency of the user's code is missing."""

    def __str__(self) -> str:
        return f"something that the code needs is not installed: {self.args[0]}"


def unknown_name(kind: str, name: str, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among the choices, with the nearest one."""
    choices = list(choices)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    return InputError(f"unknown {kind} {name!r}{hint}; choose from {', '.join(choices)}")


def describe_error(error: BaseException) -> str:
    """An exception as one short line of valid text."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return text[:300].encode(errors="backslashreplace").decode()


def describe_raised(name: str, error: BaseException) -> str:
    """What a user's function raised, and the last line of their own file on the way there."""
    frames = [
        (Path(frame.f_code.co_filename), line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(("hrem_core.", "verification."))
    ]
    theirs = [f" ({path.name}, line {line})" for path, line in frames if path == frames[0][0]]
    cause = describe_error(error).replace("ProgramError", "an error")
    if isinstance(error, SystemExit):
        cause = f"SystemExit: it called sys.exit({error.code!r:.100})"
    return f"{name} raised {cause}{''.join(theirs[-1:])}"


def refuse_if_not_their_fault(error: BaseException) -> None:
    """Raise `InputError` for a missing dependency, or for a failure of our own compiled code.

    Neither may become a verdict on the user's code, or a stored run.
    """
    if isinstance(error, NotInstalled):
        raise error
    if isinstance(error, ImportError):
        raise NotInstalled(str(error)) from error
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    if any(frame.f_globals.get("__name__") == "hrem_core._jit.cache" for frame in frames):
        cause = describe_error(error)
        raise InputError(f"hrem could not compile or load its own code: {cause}") from error
