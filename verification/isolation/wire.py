"""Arrays as the protocol writes them: `dim`, and flat `values` in column-major order."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from hrem_core.errors import InputError

# The key under which R's data carry what arrays cannot: classes, dimnames, types, the places of NA.
R_FORM = ".r"
_LARGEST_R_INTEGER = 2**31 - 1


def encode(value: Any, typed: bool = False) -> Any:
    """Parameters, data or a posterior, as JSON. If `typed`, whole numbers and booleans say so."""
    if isinstance(value, Mapping):
        return {name: encode(part, typed) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [encode(part, typed) for part in value]
    if isinstance(value, str) or value is None:
        return value
    array = np.asarray(value, float)
    numbers = array.ravel("F").tolist()
    if not math.isfinite(sum(numbers)):
        numbers = [x if math.isfinite(x) else repr(x) for x in numbers]
    encoded = {"dim": array.shape, "values": numbers}
    kind = np.asarray(value).dtype.kind if typed else "f"
    if kind in "biu" and (np.abs(array) <= _LARGEST_R_INTEGER).all():
        encoded["type"] = "logical" if kind == "b" else "integer"
    return encoded


def decode(value: Any) -> Any:
    """The reverse of `encode`. A missing value, null or "na", becomes NaN."""
    if isinstance(value, list):
        return [decode(part) for part in value]
    if not isinstance(value, dict):
        return float(value) if value in ("nan", "inf", "-inf") else value
    if not _is_array(value):
        return {name: decode(part) for name, part in value.items()}
    try:
        numbers = [math.nan if x == "na" else x for x in value["values"]]
        array = np.array(numbers, float).reshape(value["dim"], order="F")
        if "type" in value and np.isfinite(array).all():
            return array.astype({"integer": np.int64, "logical": np.bool_}[value["type"]])
        return array
    except (TypeError, ValueError, KeyError) as error:
        raise InputError(f"the program sent an array that cannot be read: {error}") from None


def _is_array(value: dict[str, Any]) -> bool:
    """Entries that only happen to be called `dim` and `values` are themselves objects."""
    if value.keys() - {"type"} != {"dim", "values"}:
        return False
    axes = value["dim"] if isinstance(value["dim"], list) else [value["dim"]]
    return not any(isinstance(axis, dict | list) for axis in axes)


def has_na(value: Any) -> bool:
    """Whether a reply holds R's NA, as opposed to NaN."""
    if isinstance(value, dict):
        return "na" in value["values"] if _is_array(value) else any(map(has_na, value.values()))
    return isinstance(value, list) and any(map(has_na, value))


def parts_of(parameter: Any) -> list[Any] | None:
    """The parts of a parameter that is a list of arrays, named or not. None for any other."""
    if not isinstance(parameter, dict | list):
        return None
    parts = list(parameter.values()) if isinstance(parameter, dict) else parameter
    return parts if all(isinstance(p, np.ndarray) or parts_of(p) for p in parts) else None


def unstacked(parameter: Any, example: Any) -> Any:
    """A parameter as the list that the program's example is, even if the harness has stacked it."""
    parts = parts_of(example)
    if not parts or not np.iterable(parameter) or len(parts) != len(given := list(parameter)):
        return parameter
    given = list(map(unstacked, given, parts))
    return dict(zip(example, given, strict=True)) if isinstance(example, dict) else given


def shaped_like(parameter: Any, example: Any) -> Any:
    """Put back the axes of length 1, which R drops. A list loses its names, but not their order."""
    if isinstance(parameter, np.ndarray | float | int):
        if example is None or isinstance(example, dict | list):
            return parameter
        shape = np.shape(example)
        is_same = np.squeeze(parameter).shape == tuple(n for n in shape if n != 1)
        return np.reshape(parameter, shape) if is_same else parameter
    if not (parts := parts_of(parameter)):
        return parameter
    if isinstance(example, dict):
        if isinstance(parameter, dict) and parameter.keys() == example.keys():
            parts = [parameter[name] for name in example]
        example = list(example.values())
    if not isinstance(example, list) or len(example) != len(parts):
        example = [None] * len(parts)
    return list(map(shaped_like, parts, example))


def with_scalars(parameter: Any, axes: int) -> Any:
    """R's vectors of length 1 as numbers, with the axes that their constraint needs."""
    if isinstance(parameter, dict):
        return {name: with_scalars(part, axes) for name, part in parameter.items()}
    if isinstance(parameter, list):
        return [with_scalars(part, axes) for part in parameter]
    return parameter.reshape((1,) * axes) if np.shape(parameter) == (1,) else parameter


def read_mask(name: str, mask: Any) -> Any:
    """An entry of `fixed`: a boolean, a boolean array, or a list of True and such arrays."""
    if isinstance(mask, dict | list) and (parts := parts_of(mask)):
        masks = (read_mask(name, part) for part in parts)
        return [np.array(False) if part is False else part for part in masks]
    array = np.asarray(with_scalars(mask, 0))
    if array.dtype.kind not in "biuf" or not np.isin(array, (0, 1)).all():
        raise InputError(f"`fixed` must give {name!r} as true, a logical array, or a list of them")
    return array.astype(bool) if array.ndim else bool(array)
