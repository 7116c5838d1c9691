"""Services of the interpreter, for compiled code, which holds its lock while it runs."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, type_callable


def allow_interrupt() -> None:
    """Raise KeyboardInterrupt here if Ctrl-C was pressed. It takes a few nanoseconds."""


def allow_threads() -> float:
    """Let a waiting thread have its turn, as entering any Python function does."""
    return 0.0


def _raise_if(context: Any, builder: Any, failed: Any) -> None:
    with cgutils.if_unlikely(builder, failed):
        context.call_conv.return_exc(builder)  # the interpreter has set the exception


type_callable(allow_interrupt)(lambda _: lambda: types.none)


@lower_builtin(allow_interrupt)
def _check_signals(context: Any, builder: Any, *_: Any) -> Any:
    kind = ir.FunctionType(ir.IntType(32), [])
    check = cgutils.get_or_insert_function(builder.module, kind, "PyErr_CheckSignals")
    _raise_if(context, builder, cgutils.is_not_null(builder, builder.call(check, [])))
    return context.get_dummy_value()


def call_python(context: Any, builder: Any, callee: Any, release: bool = False) -> Any:
    """Emit a call of a Python function that takes nothing and returns a float."""
    python = context.get_python_api(builder)
    returned = python.call_function_objargs(callee, [])
    if release:
        python.decref(callee)
    _raise_if(context, builder, cgutils.is_null(builder, returned))
    value = python.float_as_double(returned)
    python.decref(returned)
    return value


type_callable(allow_threads)(lambda _: lambda: types.float64)


@lower_builtin(allow_threads)
def _enter_python(context: Any, builder: Any, *_: Any) -> Any:
    """Numba's own `objmode` would do this too, but compiles again in every process."""
    python = context.get_python_api(builder)
    callee = python.unserialize(python.serialize_object(allow_threads))
    _raise_if(context, builder, cgutils.is_null(builder, callee))
    return call_python(context, builder, callee, release=True)
