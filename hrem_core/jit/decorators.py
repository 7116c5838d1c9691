"""Decorators that leave plain Python as it is, and teach Numba to compile it too."""

import dataclasses
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast, dataclass_transform

import numba
from numba.core import types
from numba.experimental import structref
from numba.extending import overload, overload_method, register_jitable

from hrem_core.compiling import compiled_folder

Function = TypeVar("Function", bound=Callable[..., Any])
Class = TypeVar("Class", bound=type)

# No fast-math: it would delete NaN checks, and make compiled and interpreted runs differ.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Code that allocates nothing can skip reference counts, which cost as much as a small pass.
_KERNEL = {**_OPTIONS, "_nrt": False}


def jitable(function: Function) -> Function:
    """A function that compiled code may call."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """A jitable function that makes no array, and returns none except to another kernel."""
    return cast(Function, register_jitable(**_KERNEL)(function))


def inlined(function: Function) -> Function:
    """A kernel that is small enough to be copied into its callers."""
    return cast(Function, register_jitable(**_KERNEL, forceinline=True)(function))


def compiled_as(loop: Callable[..., Any]) -> Callable[[Function], Function]:
    """Keep a NumPy one-liner for the interpreter, and compile this loop in its place."""

    def decorate(function: Function) -> Function:
        options = {**_KERNEL, "forceinline": True}
        overload(function, jit_options=options)(wraps(loop)(lambda *_: loop))
        return function

    return decorate


def entry_point(function: Function, *, is_kernel: bool = True) -> Function:
    """A function that Python calls and that runs compiled, cached on disk where that can be."""
    dispatcher = numba.njit(**(_KERNEL if is_kernel else _OPTIONS))(function)
    if numba.config.DISABLE_JIT:
        return function
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(compiled_folder())
    try:
        compiled_folder().mkdir(parents=True, exist_ok=True)
        dispatcher.enable_caching()
    except (OSError, RuntimeError):
        pass  # Nowhere to write: each process compiles for itself.
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(Function, dispatcher)


def method(owner: type) -> Callable[[Function], Function]:
    """Make a kernel a method of the NamedTuple `owner`, interpreted and compiled."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def choose(self: Any, *_: Any) -> Function | None:
            return function if self.instance_class is owner else None

        setattr(owner, function.__name__, function)
        overload_method(types.BaseNamedTuple, function.__name__, jit_options=_KERNEL)(choose)
        return function

    return decorate


@structref.register
class _StateType(types.StructRef):  # type: ignore[misc]
    def preprocess_fields(self, fields: Any) -> Any:
        return tuple((name, types.unliteral(kind)) for name, kind in fields)


@dataclass_transform()
def state(cls: Class) -> Class:
    """A dataclass that compiled code can make and change, but not hand to Python."""
    dataclasses.dataclass(cls)
    structref.define_constructor(cls, _StateType, list(cls.__annotations__))
    return cls
