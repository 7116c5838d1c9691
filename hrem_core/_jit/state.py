"""Dataclasses that compiled code can read and change.

On entry the fields are copied to a struct on the stack, and on return the numbers are copied
back. In between the struct goes around by pointer. Numba's own tuples are copied at each call,
and its classes count references, either of which costs more than a small pass does.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, TypeVar, dataclass_transform

import numba
from numba.core import cgutils, types
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    overload_method,
    register_model,
    unbox,
)

from hrem_core._jit.decorators import KERNEL, Function
from hrem_core._jit.formulas import with_loops

Class = TypeVar("Class", bound=type)

_METHODS: dict[str, dict[str, Any]] = defaultdict(dict)  # by their name, and their owner's
_TYPES: dict[tuple[Any, ...], "_StateType"] = {}


@dataclass_transform()
def state(cls: Class) -> Class:
    """A dataclass of numbers, links, other states and C-contiguous arrays that are not replaced."""
    cls._numba_type_ = property(partial(_type_of, cls))  # type: ignore[attr-defined]
    cls._open_fields = [name for name, kind in cls.__annotations__.items() if kind is Any]  # type: ignore[attr-defined]
    for name, function in vars(cls).items():
        if getattr(function, "is_compiled", False):
            if name not in _METHODS:
                _compile_method(function)
            _METHODS[name][cls.__name__] = function
    return dataclasses.dataclass(cls)  # type: ignore[return-value]


def compiled(method: Function) -> Function:
    """Mark a method of a state as one that compiled code can call too."""
    method.is_compiled = True  # type: ignore[attr-defined]
    return method


def is_compilable(memory: Any) -> bool:
    """Whether an object is a state, and so are the objects in its fields of type `Any`."""
    return hasattr(memory, "_open_fields") and all(
        is_compilable(getattr(memory, name)) for name in memory._open_fields
    )


def _compile_method(function: Callable[..., Any]) -> None:
    """Numba finds methods by name alone, so those that share a name must take the same values."""
    owners = _METHODS[function.__name__]

    @wraps(function)
    def choose(self: _StateType, *_: Any) -> Any:
        return with_loops(owners[self.owner]) if self.owner in owners else None

    options = {**KERNEL, "forceinline": True}
    overload_method(_StateType, function.__name__, jit_options=options, strict=False)(choose)


class _StateType(types.Type):  # type: ignore[misc]
    def __init__(self, owner: str, varying: list[Any], fields: dict[str, Any]) -> None:
        self.owner, self.fields = owner, fields
        self.struct = types.Tuple(list(fields.values()))
        super().__init__(f"{owner}({', '.join(map(str, varying))})")

    @property
    def key(self) -> Any:
        return self.name


def _type_of(cls: Any, instance: Any) -> _StateType:
    varying = [getattr(instance, name)._numba_type_ for name in cls._open_fields]
    if (key := (cls, *map(id, varying))) not in _TYPES:  # the other fields never vary
        declared: dict[Any, Any] = {float: types.float64, int: types.int64, bool: types.boolean}
        fields = {
            field.name: declared.get(field.type) or numba.typeof(getattr(instance, field.name))
            for field in dataclasses.fields(cls)
        }
        _TYPES[key] = _StateType(cls.__name__, varying, fields)
    return _TYPES[key]


@register_model(_StateType)
class _Pointer(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _StateType) -> None:
        super().__init__(manager, kind, manager.lookup(kind.struct).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _StateType

    def generic_resolve(self, kind: _StateType, name: str) -> Any:
        return kind.fields.get(name)


def _address(builder: Any, kind: _StateType, pointer: Any, name: str) -> Any:
    return cgutils.gep_inbounds(builder, pointer, 0, list(kind.fields).index(name))


@lower_getattr_generic(_StateType)
def _get(context: Any, builder: Any, kind: _StateType, pointer: Any, name: str) -> Any:
    value = builder.load(_address(builder, kind, pointer, name))
    return impl_ret_borrowed(context, builder, kind.fields[name], value)


@lower_setattr_generic(_StateType)
def _set(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    kind, given = signature.args
    value = context.cast(builder, arguments[1], given, kind.fields[name])
    builder.store(value, _address(builder, kind, arguments[0], name))


@unbox(_StateType)
def _enter(kind: _StateType, instance: Any, c: Any) -> Any:
    builder, python = c.builder, c.pyapi
    pointer = cgutils.alloca_once(builder, c.context.get_value_type(kind.struct))
    failed, natives = cgutils.false_bit, {}
    for name, field in kind.fields.items():
        value = python.object_getattr_string(instance, name)
        natives[name] = native = c.unbox(field, value)
        python.decref(value)
        builder.store(native.value, _address(builder, kind, pointer, name))
        failed = builder.or_(failed, native.is_error)

    def leave() -> None:
        for name, field in kind.fields.items():
            if isinstance(field, _StateType):
                natives[name].cleanup()
            elif isinstance(field, types.Number | types.Boolean):
                with python.err_push():  # sets a KeyboardInterrupt aside meanwhile
                    number = _get(c.context, builder, kind, pointer, name)
                    value = python.from_native_value(field, number)
                    python.object_setattr_string(instance, name, value)
                    python.decref(value)
            elif isinstance(field, types.Array) and c.context.enable_nrt:
                c.context.nrt.decref(builder, field, natives[name].value)

    return NativeValue(pointer, is_error=failed, cleanup=leave)
