"""Cases as strict JSON that reads back bit for bit, and runs no code.

Dicts, lists, strings, booleans, integers, finite floats and None are themselves. Others are tagged:
`{"$float": "nan"}`, `{"$tuple": [...]}`, `{"$array": [...], "dtype": "float64", "shape": [2]}`.
"""

from math import isfinite
from typing import Any

import numpy as np

_DTYPES = {np.dtype(code).name for code in "?bhiqBHIQefd"}
_NOT_FINITE = ("nan", "inf", "-inf")


def encode(value: Any) -> Any:
    """The JSON form of a case. A TypeError names a part that has none."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.name in _DTYPES:
        data = value.tolist() if np.isfinite(value).all() else _spelled(value.tolist())
        return {"$array": data, "dtype": value.dtype.name, "shape": list(value.shape)}
    if isinstance(value, float) and not isfinite(value):
        return {"$float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [encode(item) for item in value]
    if isinstance(value, tuple):
        return {"$tuple": [encode(item) for item in value]}
    if isinstance(value, dict) and all(isinstance(k, str) and k[:1] != "$" for k in value):
        return {key: encode(item) for key, item in value.items()}
    raise TypeError(f"{value!r:.60} is not a number, a numeric array, a list or a dict by names")


def decode(value: Any) -> Any:
    """The case that `encode` wrote. A ValueError names a part that it cannot have written."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    match value:
        case {"$float": str(text)} if text in _NOT_FINITE:
            return float(text)
        case {"$tuple": list(items)}:
            return tuple(decode(items))
        case {"$array": data, "dtype": str(dtype), "shape": list(shape)} if dtype in _DTYPES:
            try:
                return np.array(data, dtype=dtype).reshape([int(n) for n in shape])[()]
            except (TypeError, ValueError, OverflowError) as error:
                raise ValueError(f"not a {dtype} array of shape {shape}: {error}") from None
    if any(key.startswith("$") for key in value):
        raise ValueError(f"not a value that can be read: {value!r:.80}")
    return {key: decode(item) for key, item in value.items()}


def _spelled(data: Any) -> Any:
    if isinstance(data, list):
        return [_spelled(item) for item in data]
    return data if isfinite(data) else repr(data)
