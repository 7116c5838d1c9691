"""A table with no target, for a mixture or a hidden Markov model."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hrem_core.contract import Array
from hrem_core.errors import InputError
from hrem_core.models.latent.emissions import EMISSIONS
from simulations.tables.columns import read_columns, reading
from simulations.tables.files import open_sheet
from simulations.tables.suspects import refuse_identifiers, refuse_summary_rows
from simulations.tables.values import MISSING, Numbers, cell_error, folded, is_number, read_answers

# What often marks a hole and may yet be an answer: a dash, a spreadsheet's error, Stata's .a
_PERHAPS_MISSING = re.compile(r"[-\N{EN DASH}\N{EM DASH}]+|#.+[!?]|missing|\.[a-z]")


@dataclass(frozen=True, eq=False)
class Observations:
    """The rows of a table, with each sequence's rows together."""

    x: pd.DataFrame  # numbers or text, or NA; its index counts the rows below the header from 1
    weight: Array | None
    lengths: np.ndarray | None
    ignored: tuple[str, ...]
    account: str  # how much was read, as a sentence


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
        header, numbers = sheet.header, Numbers(sheet.header.separator)
        if not special and inputs is None:
            header.require_no_doubt()

        def convert(cells: pd.Series) -> Any:
            if held == "answers":
                return cells.copy()
            seen = cells[~cells.str.strip().str.lower().isin(MISSING)] if is_chain else cells
            values = numbers.read(seen) if len(seen) else np.zeros(0)
            values = _not_negative(seen, values, whole=True) if held == "counts" else values
            return pd.Series(values, seen.index)

        columns = read_columns(sheet, special, inputs, convert)
        x = columns.inputs
        if held == "answers":
            x = [_categories(column) for column in x]
        _refuse_footnote([columns.special["sequence"], *x] if sequence else x)
        numeric = [column for column in map(_as_numbers, x) if column.dtype.kind == "f"]
        weights = None
        if weight:
            cells = columns.special["weight"]
            weights = _not_negative(cells, numbers.read(cells), whole=False)
            numeric.append(pd.Series(weights, cells.index, name=cells.name))
        refuse_summary_rows(numeric, columns.closing, {str(column.name) for column in x})
        numbers.require_one_meaning()
        if inputs is None:
            refuse_identifiers([_as_numbers(column) for column in x], header.row.number)
        frame, lengths = pd.concat(x, axis=1), None
        if held != "answers":
            _refuse_partial_rows(frame)
        for name in frame.columns[frame.nunique() < 2]:
            raise InputError(f"column {name!r} is constant or empty; leave it out of the `inputs`")
        if is_chain or sequence:
            labels = columns.special.get("sequence", pd.Series("all", frame.index))
            rows, lengths = _sequences(labels)
            if weights is not None:
                weights = weights[frame.index.get_indexer(rows, method="ffill")]
                weights = _by_sequence(weights, lengths, weight) if is_chain else weights
            frame = frame.reindex(rows)
    frame.index -= header.row.number
    account = f"Read from {path.name}, below the header in row {header.row.number}: "
    account += ", ".join(_amounts(frame, lengths, held == "answers")) + "."
    return Observations(frame, weights, lengths, columns.ignored, account)


def _amounts(frame: pd.DataFrame, lengths: np.ndarray | None, are_answers: bool) -> Iterator[str]:
    yield f"{len(frame):,} rows"
    if lengths is not None:
        yield f"{len(lengths):,} sequence{'s' if len(lengths) > 1 else ''}"
        if gaps := frame.isna().all(axis=1).sum():
            yield f"{gaps:,} of the rows empty and fitted as gaps in time"
    if are_answers:
        sizes = frame.nunique()
        each = [f"{name}: {size}" for name, size in sizes.items()]
        yield f"{sizes.sum():,} categories ({textwrap.shorten(', '.join(each), 200)})"
        yield f"{frame.isna().to_numpy().sum():,} of {frame.size:,} answers missing"
    if passed := frame.index.max() - len(frame):
        yield f"{passed:,} empty row{'s' if passed > 1 else ''} left out"


def _not_negative(cells: pd.Series, values: Array, whole: bool) -> Array:
    if (wrong := (values < 0) | (whole & (values != values.round()))).any():
        complaint = "is negative, and a weight is the number of times that its row occurs"
        if whole:
            complaint = (
                "is not a count (0, 1, 2, ..., with no thousands separator); correct it, leave the "
                "column out of the `inputs`, or choose a Gaussian model"
            )
        raise cell_error(cells, int(np.argmax(wrong)), complaint)
    return values


def _categories(column: pd.Series) -> pd.Series:
    answers = read_answers(column)
    found = answers.dropna().unique().tolist()
    marks = sorted(answer for answer in found if _PERHAPS_MISSING.fullmatch(folded(answer)))
    if marks and not (marks == ["-"] and "+" in found):
        raise cell_error(
            column,
            int(np.argmax(answers.isin(marks))),
            f"may mark a missing answer; in this column, empty the cells with {marks}, or rename "
            "those that are real answers",
        )
    return answers


def _refuse_partial_rows(frame: pd.DataFrame) -> None:
    holes = frame.isna().to_numpy()
    for i, j in np.argwhere(holes & ~holes.all(axis=1, keepdims=True)):
        raise InputError(
            f"row {frame.index[i]}, column {frame.columns[j]!r}: the value is missing; fill it in, "
            "or empty all the row's inputs, which makes it a gap in time"
        )


def _refuse_footnote(columns: list[pd.Series]) -> None:
    """A note below the table would pass for a new answer or sequence, with all else missing."""
    first, *others = columns
    is_apart = len(first) > 1 and first.index[-1] > first.index[-2] + 1
    is_alone = all(pd.isna(column.iloc[-1]) for column in others) if others else is_apart
    if is_alone and first.dtype.kind != "f" and (first == first.iloc[-1]).sum() == 1:
        complaint = "looks like a note below the table; delete the row, or move it up if it is data"
        raise cell_error(first, len(first) - 1, complaint)


def _as_numbers(column: pd.Series) -> pd.Series:
    is_numeric = column.dtype.kind == "f" or all(c and is_number(c) for c in column.unique())
    return column.astype(float) if is_numeric else column


def _by_sequence(weights: Array, lengths: np.ndarray, name: str | None) -> Array:
    firsts = weights[np.cumsum(lengths) - lengths]
    if (np.repeat(firsts, lengths) != weights).any():
        raise InputError(
            f"column {name!r} changes within a sequence; for a chain, a weight is the number of "
            "times that a whole sequence occurs"
        )
    return firsts


def _sequences(labels: pd.Series) -> tuple[pd.Index, np.ndarray]:
    """The numbers of the rows, each sequence's together and with its gaps; and the lengths."""
    names = labels.str.strip()
    if (is_missing := names.str.lower().isin(MISSING)).any():
        raise cell_error(labels, int(np.argmax(is_missing)), "is missing")
    codes = pd.Series(pd.factorize(names)[0], labels.index)
    spread = codes.reindex(range(codes.index[0], codes.index[-1] + 1))
    if spread.hasnans:
        where = f"row {spread.isna().idxmax()} is empty, and"
        if not codes.is_monotonic_increasing:
            raise InputError(
                f"{where} the sequences' rows are mixed; if it is a gap in time, write its "
                f"{labels.name!r} in it, and if not, delete it"
            )
        if (np.diff(codes.index) > 1).all():
            raise InputError(
                f"{where} so is one after every row; write NA in those that are gaps in time, and "
                "delete the others"
            )
    # An empty row between two sequences is in neither.
    codes = spread.ffill()[spread.ffill() == spread.bfill()].astype(int)
    return codes.sort_values(kind="stable").index, np.bincount(codes)
