"""A model's data, kept where no function of the user's can change them."""

import pickle
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import cloudpickle
import numpy as np

from hrem_core.errors import InputError, describe_error

Data: TypeAlias = dict[str, Any]


class Vault:
    """Hands out copies. Unpickling is several times as quick as `deepcopy`."""

    def __init__(self, data: Data) -> None:
        try:
            self._kept = {
                key: value if _is_plain(value) else cloudpickle.dumps(value)
                for key, value in data.items()
            }
        except Exception as error:
            raise InputError(f"the data cannot be copied: {describe_error(error)}") from None

    def copy(self) -> Data:
        return {
            key: pickle.loads(kept) if isinstance(kept, bytes) else kept.copy("K")
            for key, kept in self._kept.items()
        }


def _is_plain(value: Any) -> bool:
    return type(value) is np.ndarray and not value.dtype.hasobject


def float_arrays(value: Any) -> Iterator[np.ndarray]:
    """The arrays of floats in a model's data, those in DataFrames too."""
    if isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from float_arrays(part)
    elif hasattr(value, "select_dtypes"):
        yield from float_arrays(value.select_dtypes("floating").to_numpy())
    elif _is_floats(value) and value.size > 1 and np.isfinite(value).all():
        yield value


def with_floats(value: Any, change: Callable[[np.ndarray], np.ndarray]) -> Any:
    """The data, with each array of floats changed."""
    if isinstance(value, dict):
        return {key: with_floats(part, change) for key, part in value.items()}
    if isinstance(value, list):
        return [with_floats(part, change) for part in value]
    return change(value) if _is_floats(value) and value.size and value.ndim else value


def _is_floats(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def count_numbers(data: Any) -> int:
    """The size of a model's data. For a sparse matrix, that is its stored entries."""
    if isinstance(data, dict | list | tuple):
        return sum(map(count_numbers, data.values() if isinstance(data, dict) else data))
    return int(size) if isinstance(size := getattr(data, "size", 1), int | np.integer) else 1
