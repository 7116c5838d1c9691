"""Views of C-contiguous arrays for inner loops. Interpreted, each is an ordinary array.

Compiled, a view takes only whole items at indices from 0 up. Numba's allowance for negative
indices would otherwise cost more instructions than the arithmetic does.
"""

import operator
from typing import Any

from numba.core import cgutils, types
from numba.core.typing import signature
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, models, register_model, type_callable

from hrem_core._jit.lanes import LANES
from hrem_core.contract import Array


def numbers(array: Array) -> Any:
    """A view whose items are floats."""
    return array


def joined(array: Array) -> Any:
    """A view of an array of shape (..., blocks, 8) as floats, with those two axes as one."""
    return array.reshape(*array.shape[:-2], -1)


def lanes(array: Array) -> Any:
    """A view of an array of shape (..., 8), whose items are `Lanes`."""
    return array


class _View(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any, ndim: int) -> None:
        self.item, self.ndim = item, ndim
        super().__init__(f"View({item}, {ndim})")


@register_model(_View)
class _ViewModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, view: _View) -> None:
        members = [
            ("data", types.CPointer(view.item)),
            ("shape", types.UniTuple(types.intp, view.ndim)),
        ]
        super().__init__(manager, view, members)


def _viewer(item: Any, lost_axes: int) -> Any:
    return lambda _: lambda a: _View(item, a.ndim - lost_axes) if a.layout == "C" else None


type_callable(numbers)(_viewer(types.float64, 0))
type_callable(joined)(_viewer(types.float64, 1))
type_callable(lanes)(_viewer(LANES, 1))


@lower_builtin(numbers, types.Array)
@lower_builtin(joined, types.Array)
@lower_builtin(lanes, types.Array)
def _make(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    array = context.make_array(call.args[0])(context, builder, arguments[0])
    view = context.make_helper(builder, call.return_type)
    view.data = builder.bitcast(array.data, view.data.type)
    shape, ndim = cgutils.unpack_tuple(builder, array.shape), call.return_type.ndim
    if call.return_type.item != LANES and shape[ndim:]:
        shape[-2] = builder.mul(shape[-2], shape[-1])
    view.shape = cgutils.pack_array(builder, shape[:ndim])
    return view._getvalue()


class _Indexing(AbstractTemplate):  # type: ignore[misc]
    def generic(self, arguments: Any, _: Any) -> Any:
        view, index, *value = arguments
        if not isinstance(view, _View) or getattr(index, "count", 1) != view.ndim:
            return None
        index = types.intp if view.ndim == 1 else types.UniTuple(types.intp, view.ndim)
        return signature(types.none, view, index, view.item) if value else view.item(view, index)


infer_global(operator.getitem)(_Indexing)
infer_global(operator.setitem)(_Indexing)


@lower_builtin(operator.getitem, _View, types.Any)
@lower_builtin(operator.setitem, _View, types.Any, types.Any)
def _access(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    view = context.make_helper(builder, call.args[0], arguments[0])
    shape = cgutils.unpack_tuple(builder, view.shape)
    offset, *rest = cgutils.unpack_tuple(builder, arguments[1]) if shape[1:] else [arguments[1]]
    for length, index in zip(shape[1:], rest, strict=True):
        offset = builder.add(builder.mul(offset, length), index)
    address = builder.gep(view.data, [offset], inbounds=True)
    if len(arguments) == 2:
        return builder.load(address, align=8)
    builder.store(arguments[2], address, align=8)
    return context.get_dummy_value()
