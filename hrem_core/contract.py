"""What an outside implementation is given, and how it is loaded."""

import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hrem_core.errors import InputError

Array: TypeAlias = NDArray[np.float64]

FUNCTIONS = ("kl", "em_step", "solis_wets", "hrem")
# The defaults of epsilon and epsilon', and of G.
EPSILON = 1e-8
GAIN = 0.01


@dataclass(frozen=True)
class Problem:
    """A perceptron's data: distinct inputs, their mean labels, and masses that sum to 1."""

    x: Array
    y: Array
    weight: Array
    hidden: int
    bound: float

    def copy(self) -> "Problem":
        """A copy that a candidate may overwrite."""
        return Problem(self.x.copy(), self.y.copy(), self.weight.copy(), self.hidden, self.bound)


@dataclass(frozen=True)
class Options:
    """The settings of one search."""

    seed: int
    iterations: int
    sigma: float
    epsilon: float = EPSILON
    epsilon_prime: float = EPSILON
    gain: float = GAIN


def is_final_point(returned: Any) -> bool:
    """Whether a search returned one point instead of a point for each iteration."""
    if isinstance(returned, Iterator):
        return False
    if isinstance(returned, list | tuple):
        return bool(returned) and isinstance(returned[0], Real)
    return np.ndim(returned) < 2


def split_reference(reference: str) -> tuple[str, str]:
    """Split `source:attribute`; the attribute may be absent, and a drive letter is not one."""
    source, colon, attribute = reference.rpartition(":")
    if colon and all(part.isidentifier() for part in attribute.split(".")):
        return source, attribute
    return reference, ""


def load(reference: str) -> Any:
    """Import `path/file.py` or `package.module`, with an optional `:attribute`.

    This runs the user's code, so the harness calls it in a child process.
    """
    source, attribute = split_reference(reference)
    is_file = source.lower().endswith(".py") or "/" in source or os.sep in source
    if is_file and not Path(source).is_file():
        raise InputError(f"no such file: {source}")
    # Last on the path, so that a user's own `reports` or `verification` cannot hide ours.
    folder = str(Path(source).resolve().parent if is_file else Path.cwd())
    if folder not in sys.path:
        sys.path.append(folder)
    sys.dont_write_bytecode = True
    try:
        module = _import_file(Path(source)) if is_file else importlib.import_module(source)
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot import {source}: {type(error).__name__}: {error}") from error
    try:
        return reduce(getattr, attribute.split("."), module) if attribute else module
    except AttributeError:
        raise InputError(f"{source} defines no {attribute!r}") from None


def _import_file(path: Path) -> ModuleType:
    name = f"_hrem_user_{path.stem.replace('.', '_')}"
    loader = importlib.machinery.SourceFileLoader(name, str(path.resolve()))
    spec = importlib.util.spec_from_file_location(name, loader.path, loader=loader)
    assert spec is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module
