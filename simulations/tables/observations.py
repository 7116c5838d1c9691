"""A table with no target, for a mixture or a hidden Markov model."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.models.latent.emissions import EMISSIONS
from simulations.tables.columns import read_columns, reading
from simulations.tables.files import Sheet, open_sheet
from simulations.tables.header import folded, is_number
from simulations.tables.suspects import refuse_identifiers, refuse_summary_rows
from simulations.tables.values import MISSING, Numbers, cell_error


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows of a table, with each sequence's rows together."""

    x: pd.DataFrame  # numbers; or text, with None for a missing answer
    weight: Array | None
    lengths: np.ndarray | None
    ignored: tuple[str, ...]


def read_observations(
    path: Path,
    emission: str,
    inputs: Sequence[str] | None = None,
    weight: str | None = None,
    sequence: str | None = None,
    is_chain: bool = False,
) -> Observations:
    """Read the columns that this emission needs: numbers, counts or answers."""
    held = EMISSIONS[emission].cells
    special = {role: name for role, name in (("weight", weight), ("sequence", sequence)) if name}
    with reading(path):
        sheet = open_sheet(path, [*special.values(), *(inputs or ()), ""][0])
        numbers = Numbers(sheet.header.separator)
        convert = {
            "numbers": numbers.read,
            "counts": lambda cells: _not_negative(cells, numbers.read(cells), whole=True),
            "answers": lambda cells: cells.str.strip(),
        }
        columns = read_columns(sheet, special, inputs, convert[held])
        x = columns.inputs
        if held == "answers":
            x = [_categories(column) for column in x]
            _refuse_footnote(x)
        if not special and inputs is None:
            _require_header(sheet, x)
        numeric = [column for column in map(_as_numbers, x) if column.dtype.kind == "f"]
        weights = None
        if weight:
            cells = columns.special["weight"]
            weights = _not_negative(cells, numbers.read(cells), whole=False)
            numeric.append(pd.Series(weights, cells.index, name=cells.name))
        refuse_summary_rows(numeric, columns.closing, {str(column.name) for column in x})
        numbers.require_one_meaning()
        if inputs is None:
            refuse_identifiers([_as_numbers(column) for column in x], sheet.header.row.number)
        frame, lengths = pd.concat(x, axis=1), None
        if sequence:
            order, lengths = _sequences(columns.special["sequence"])
            frame, weights = frame.iloc[order], None if weights is None else weights[order]
        for name in frame.columns[frame.nunique() < 2]:
            raise InputError(f"column {name!r} is constant; leave it out of the `inputs`")
        if is_chain and weights is not None:
            weights = _by_sequence(weights, [len(frame)] if lengths is None else lengths, weight)
    return Observations(frame, weights, lengths, columns.ignored)


def _not_negative(cells: pd.Series, values: Array, whole: bool) -> Array:
    if (wrong := (values < 0) | (whole & (values != values.round()))).any():
        complaint = "is negative, and a weight is the number of times that its row occurs"
        if whole:
            complaint = (
                "is not a count (0, 1, 2, ...); correct it, leave the column out of the `inputs`, "
                "or choose a Gaussian model"
            )
        raise cell_error(cells, int(np.argmax(wrong)), complaint)
    return values


def _categories(column: pd.Series) -> pd.Series:
    """One spelling for answers that differ only in case, or as 1 and 1.0 do. None if missing."""
    spellings: dict[str | float, str] = {}
    meanings: dict[str, str | None] = {}
    for cell in column.unique():
        key = float(cell.replace(",", ".")) if is_number(cell) else folded(cell)
        spelling = cell if isinstance(key, str) else f"{key:.15g}"
        meanings[cell] = None if key in MISSING else spellings.setdefault(key, spelling)
    return pd.Series([meanings[cell] for cell in column], column.index, object, column.name)


def _refuse_footnote(columns: list[pd.Series]) -> None:
    """A note below the table would pass for a row with one new answer and the others missing."""
    first, *others = columns
    is_alone = others and all(column.iloc[-1] is None for column in others)
    if is_alone and (first == first.iloc[-1]).sum() == 1:
        complaint = "looks like a note below the table; delete the row, or move it up if it is data"
        raise cell_error(first, len(first) - 1, complaint)


def _as_numbers(column: pd.Series) -> pd.Series:
    is_numeric = column.dtype.kind == "f" or all(c and is_number(c) for c in column.unique())
    return column.astype(float) if is_numeric else column


def _require_header(sheet: Sheet, columns: list[pd.Series]) -> None:
    """With no column asked for by name, a first row of data could pass for the header."""
    names = [str(column.name) for column in columns]
    is_pandas_default = len(names) > 1 and names == [str(j) for j in range(len(names))]
    are_values = (
        all(map(is_number, name.split(","))) or (column == name).any()
        for name, column in zip(names, columns, strict=True)
    )
    if all(are_values) and not is_pandas_default:
        raise InputError(
            f"row {sheet.header.row.number} holds values and not names; add a header row above it"
        )


def _by_sequence(weights: Array, lengths: Any, name: str | None) -> Array:
    firsts = weights[np.cumsum(lengths) - lengths]
    if (np.repeat(firsts, lengths) != weights).any():
        raise InputError(
            f"column {name!r} changes within a sequence; for a chain, a weight is the number of "
            "times that a whole sequence occurs"
        )
    return firsts


def _sequences(labels: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The order that brings each sequence's rows together, and the sequences' lengths."""
    names = _categories(labels.str.strip())
    if names.isna().any():
        raise cell_error(labels, int(np.argmax(names.isna())), "is missing")
    codes, _ = pd.factorize(names)
    return np.argsort(codes, kind="stable"), np.bincount(codes)
