"""Calls from compiled code to code that was compiled apart, or that is not compiled at all.

The algorithms reach a model through a `Link`. So each is compiled once for all models, and a model
is compiled only by the commands that use it.
"""

import dataclasses
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numba
import numpy as np
from numba.core import cgutils, types
from numba.extending import (
    NativeValue,
    intrinsic,
    models,
    overload_method,
    register_model,
    unbox,
)

from hrem_core._jit.decorators import KERNEL
from hrem_core._jit.interpreter import call_python

_VECTOR = types.float64[::1]
_ADDRESSES = types.UniTuple(types.intp, 2)


class _LinkType(types.Type):  # type: ignore[misc]
    pass


class _CallbackType(types.Type):  # type: ignore[misc]
    pass


class Link:
    """An entry point `(state, job, a, b) -> float` with its state, as `link.call(job, a, b)`.

    `a` and `b` are vectors. Only the state's arrays may change, and not its numbers. `Link()` is a
    placeholder that must not be called.
    """

    _numba_type_ = _LinkType("Link")

    def __init__(self, entry: Any = None, state: Any = None) -> None:
        self._entry, self._state = entry, state
        self._structs: list[np.ndarray] = []
        self.call: Callable[..., float] = partial(entry or float, state)

    def ready(self) -> "Link":
        """Compile now. Compiled code that is handed a link cannot wait for that."""
        if not numba.config.DISABLE_JIT:
            _ = self.addresses
        return self

    @cached_property
    def addresses(self) -> tuple[int, int]:
        """Where the compiled function is, and where its state is."""
        if self._entry is None:
            return 0, 0
        signature = numba.typeof(self._state), types.int64, _VECTOR, _VECTOR
        if signature not in self._entry.overloads:
            self._entry.compile(signature)
        compiled = self._entry.overloads[signature]
        function = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
        return function, self._lay_out(self._state)

    def _lay_out(self, state: Any) -> int:
        """Write a state as the struct that compiled code expects, and return its address."""
        words: list[int] = []
        for field in dataclasses.fields(state):
            value = getattr(state, field.name)
            if isinstance(value, np.ndarray):
                words += [0, 0, value.size, value.itemsize, value.ctypes.data]
                words += [*value.shape, *value.strides]
            elif isinstance(value, Callback):
                words.append(id(value.call))
            elif field.type in (int, float):
                words.append(int(np.array(value, field.type).view(np.int64)))
            else:
                words.append(self._lay_out(value))
        self._structs.append(np.array(words, np.int64))
        return self._structs[-1].ctypes.data


class Callback:
    """A Python function `() -> float` for work that is rare, as `callback.call()`."""

    _numba_type_ = _CallbackType("Callback")

    def __init__(self, function: Callable[[], float]) -> None:
        self.call = function


register_model(_CallbackType)(models.OpaqueModel)
register_model(_LinkType)(lambda manager, _: manager.lookup(_ADDRESSES))


@unbox(_LinkType)
def _unbox_link(_: Any, link: Any, c: Any) -> Any:
    addresses = c.pyapi.object_getattr_string(link, "addresses")
    native = c.unbox(_ADDRESSES, addresses)
    c.pyapi.decref(addresses)
    return native


@unbox(_CallbackType)
def _unbox_callback(_: Any, callback: Any, c: Any) -> Any:
    function = c.pyapi.object_getattr_string(callback, "call")
    c.pyapi.decref(function)  # the Callback keeps it alive
    return NativeValue(function)


@intrinsic
def _call_link(_, link, job, a, b):  # type: ignore[no-untyped-def]
    kinds = [types.voidptr, types.int64, _VECTOR, _VECTOR]

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        function, state = cgutils.unpack_tuple(builder, arguments[0], 2)
        convention = context.call_conv
        pointer = convention.get_function_type(types.float64, kinds).as_pointer()
        given = [builder.inttoptr(state, cgutils.voidptr_t), *arguments[1:]]
        callee = builder.inttoptr(function, pointer)
        status, value = convention.call_function(builder, callee, types.float64, kinds, given)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return value

    return types.float64(link, *kinds[1:]), emit


@intrinsic
def _call_back(_, callback):  # type: ignore[no-untyped-def]
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return call_python(context, builder, arguments[0])

    return types.float64(callback), emit


_INLINE = {**KERNEL, "forceinline": True}
overload_method(_LinkType, "call", jit_options=_INLINE)(
    lambda link, job, a, b: lambda link, job, a, b: _call_link(link, job, a, b)
)
overload_method(_CallbackType, "call", jit_options=_INLINE)(
    lambda callback: lambda callback: _call_back(callback)
)
