"""Choosing a table's columns, and reading them."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hrem_core.contract import Array
from hrem_core.errors import InputError, unknown_name
from simulations.tables.files import Sheet, open_sheet
from simulations.tables.header import folded
from simulations.tables.limits import require_at_most
from simulations.tables.values import Numbers, cell_error, read_target

# What pandas and readr call a nameless column that they have read and written again.
_NAMELESS = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+")
# Names that row labels often get, and that a real input may have too.
_INDEX_LIKE = re.compile(r"(?i:index|id|level_0|row[._ ]?names?)|X(\.\d+)?")


@dataclass(frozen=True, eq=False)
class Table:
    """Inputs and labels in [0, 1], with the columns that they came from."""

    x: Array
    y: Array
    inputs: tuple[str, ...]
    target: str
    positive_label: str | None  # None where the target is a frequency
    ignored: tuple[str, ...]


def read_table(
    path: str | os.PathLike[str],
    target: str,
    inputs: Sequence[str] | None = None,
    standardize: bool = True,
) -> Table:
    """Read a delimited text file or an .xlsx workbook; raise InputError on anything doubtful."""
    try:
        # pandas warns as it cuts an overlong first row, which `_filled_blocks` then refuses.
        with warnings.catch_warnings(action="ignore", category=pd.errors.ParserWarning):
            table = _read(open_sheet(Path(path), target), target, inputs)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if standardize:
        _standardize(table.x)
    return table


def _read(sheet: Sheet, target: str, inputs: Sequence[str] | None) -> Table:
    names = _names(sheet)
    named = {j: name for j, name in enumerate(names) if not _NAMELESS.fullmatch(name)}
    label = _find(target, names)
    chosen = [j for j in named if j != label]
    if inputs is not None:
        chosen = [_find(name, names) for name in inputs]
    if len({label, *chosen}) <= len(chosen):
        raise InputError("`inputs` repeats a column, or includes the target")
    if not chosen:
        raise InputError(f"no input column beside the target {names[label]!r}")
    require_at_most("inputs", len(chosen))

    # Before the first name, a nameless column holds row names. After it, it may be an input.
    first = min([*named, label])
    strays = [j for j in range(first, len(names)) if j not in named and j != label]
    empty = [*(strays if inputs is None else []), *range(len(names), sheet.width)]
    numbers = Numbers(sheet.header.separator)
    parts, labels, row_names = [], [], set()
    for block in _filled_blocks(sheet, label, empty):
        parts.append(np.column_stack([numbers.read(block[j].rename(names[j])) for j in chosen]))
        labels.append(block[label].rename(names[label]).copy())
        row_names |= {j for j in range(first) if "".join(block[j].tolist()).strip()}
    if not parts:
        raise InputError(f"no rows below the header in row {sheet.header.row.number}")
    x = np.concatenate(parts)
    y, positive_label = read_target(pd.concat(labels), numbers)
    numbers.require_one_meaning()
    if inputs is None and len(chosen) > 1 and chosen[0] == first:
        _refuse_row_numbers(sheet, names[first], x[:, 0])

    unused = sorted({*row_names, *named} - {label, *chosen})
    ignored = tuple(names[j] or f"column {j + 1} (row names)" for j in unused)
    return Table(x, y, tuple(names[j] for j in chosen), names[label], positive_label, ignored)


def _names(sheet: Sheet) -> list[str]:
    """The header's names, one for each column of the rows below."""
    header = sheet.header
    names = header.row.cells
    seen: dict[str, int] = {}
    for j, name in enumerate(names, start=1):
        if name and seen.setdefault(folded(name), j) != j:
            raise InputError(
                f"row {header.row.number}, column {j}: "
                f"the name {name!r} repeats that of column {seen[folded(name)]}"
            )
    one_short = header.below and len(header.below.cells) == header.row.fields + 1
    return ["", *names] if one_short and _has_row_names(sheet) else names


def _has_row_names(sheet: Sheet) -> bool:
    """Whether the header is short because R wrote it, and not because a row is too long."""
    block = next(sheet.blocks())
    block = block[block[0].str.strip() != ""]
    first, last = block[0].str.strip(), block[sheet.header.row.fields].str.strip()
    if not first.is_unique or (last == "").any():
        return False
    # R quotes its row names; an unquoted 1,5 may be a number that its decimal comma has split.
    opening = sheet.data.split(b"\n", sheet.header.row.last_line + 1)[sheet.header.row.last_line]
    whole = first.str.fullmatch(r"[-+]?\d+").all()
    counts = first.tolist() == [str(row + 1) for row in range(len(first))]
    text = pd.to_numeric(first.str.replace(",", "."), errors="coerce").isna().all()
    return bool(text or counts or (whole and opening.startswith(b'"')))


def _find(name: str, names: list[str]) -> int:
    for j, candidate in enumerate(names):
        if candidate and folded(candidate) == folded(name):
            return j
    raise unknown_name("column", name, filter(None, names))


def _filled_blocks(sheet: Sheet, label: int, empty: list[int]) -> Iterator[pd.DataFrame]:
    """The rows that are not blank; the columns in `empty` must hold nothing."""
    for block in sheet.blocks():
        for j in empty:
            if "".join(block[j].tolist()).strip():
                position = int(np.argmax(block[j].str.strip() != ""))
                complaint = "has no name above it in the header"
                raise cell_error(block[j].rename(j + 1), position, complaint)
        cells = block.to_numpy()
        keep = [bool(cell.strip()) for cell in cells[:, label]]
        for i in np.flatnonzero(np.logical_not(keep)):
            keep[i] = bool("".join(cells[i]).strip())
        if any(keep):
            yield block if all(keep) else block[keep]


def _refuse_row_numbers(sheet: Sheet, name: str, values: Array) -> None:
    if not _INDEX_LIKE.fullmatch(name) or (values != values.round()).any() or values.min() < 0:
        return
    # X is also a common name for a real input, so it must rise, or be a shuffle of 1 to n.
    any_order = not name.startswith("X") or values.max() == len(values)
    if (np.diff(np.sort(values) if any_order else values) > 0).all():
        raise InputError(
            f"row {sheet.header.row.number}, column {name!r}: this looks like row numbers; "
            "delete or rename the column, or list the `inputs`"
        )


def _standardize(x: Array) -> None:
    """Mean 0 and standard deviation 1 in place; a constant column becomes 0."""
    low, high = x.min(axis=0), x.max(axis=0)
    np.ldexp(x, -np.frexp(np.maximum(-low, high))[1], out=x)  # exact, and squares can't overflow
    x -= x.mean(axis=0)
    x /= np.where(low < high, np.sqrt(np.einsum("ij,ij->j", x, x) / len(x)), np.inf)
    x += 0.0  # no negative zeros
