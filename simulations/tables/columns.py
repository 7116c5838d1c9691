"""Choosing a table's columns, and reading their cells."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hrem_core.errors import InputError, unknown_name
from simulations.tables.files import Sheet
from simulations.tables.limits import require_at_most
from simulations.tables.suspects import CLOSING_ROWS
from simulations.tables.values import cell_error, folded

# What pandas and readr call a nameless column that they have read and written again.
_NAMELESS = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+")


@dataclass(frozen=True, eq=False)
class Columns:
    """The columns that were read. Each Series has its column's name, and row numbers as index."""

    inputs: list[pd.Series]  # converted
    special: dict[str, pd.Series]  # by role, such as "target"; still text
    ignored: tuple[str, ...]
    closing: pd.DataFrame  # the last few rows of all columns, as text


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Put the file's name in front of every message."""
    try:
        # pandas warns as it cuts an overlong first row, which `_filled_blocks` then refuses.
        with warnings.catch_warnings(action="ignore", category=pd.errors.ParserWarning):
            yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_columns(
    sheet: Sheet,
    special: dict[str, str],
    inputs: Sequence[str] | None,
    convert: Callable[[pd.Series], Any],
) -> Columns:
    """Read the inputs, by default every named column that has no special role."""
    names = _names(sheet)
    named = [j for j, name in enumerate(names) if not _NAMELESS.fullmatch(name)]
    roles = {role: _find(name, names) for role, name in special.items()}
    taken = list(roles.values())
    chosen = [j for j in named if j not in taken]
    if inputs is not None:
        chosen = [_find(name, names) for name in inputs]
    if len({*taken, *chosen}) < len(taken) + len(chosen):
        raise InputError(
            f"a column is named twice among the {' and the '.join(['inputs', *roles])}"
        )
    if not chosen:
        beside = " and ".join(f"the {role} {names[j]!r}" for role, j in roles.items())
        raise InputError(f"no input column beside {beside}" if beside else "no input column")
    require_at_most("inputs", len(chosen))

    # Before the first name, a nameless column holds row names. After it, it may be an input.
    first = min([*named, *taken, *chosen])
    strays = [j for j in range(first, len(names)) if j not in named and j not in taken]
    empty = [*(strays if inputs is None else []), *range(len(names), sheet.width)]
    parts: dict[int, list[pd.Series]] = {j: [] for j in [*range(first), *chosen, *taken]}
    tails = []
    for block in _filled_blocks(sheet, [*taken, *chosen][0], empty):
        for j, part in parts.items():
            cells = block[j].rename(names[j])
            part.append(pd.Series(convert(cells) if j in chosen else cells.copy(), cells.index))
        tails.append(block.iloc[-CLOSING_ROWS:, : len(names)].copy())
    if not tails:
        raise InputError(f"no rows below the header in row {sheet.header.row.number}")
    whole = {j: pd.concat(part).rename(names[j]) for j, part in parts.items()}
    row_names = [j for j in range(first) if "".join(whole[j].tolist()).strip()]
    for j in row_names if inputs is None else ():
        if not _are_row_names(whole[j].str.strip()):
            raise InputError(
                f"column {j + 1} has no name, and holds values rather than row names; name it, "
                "delete it, or list the `inputs` (--inputs)"
            )
    unused = sorted({*row_names, *named} - {*chosen, *taken})
    return Columns(
        [whole[j] for j in chosen],
        {role: whole[j] for role, j in roles.items()},
        tuple(names[j] or f"column {j + 1} (row names)" for j in unused),
        pd.concat(tails).iloc[-CLOSING_ROWS:].set_axis(names, axis=1),
    )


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
    return ["", *names] if header.is_short else names


def _are_row_names(cells: pd.Series) -> bool:
    """Row names are distinct, and are text or whole numbers."""
    filled = cells[cells != ""]
    return filled.is_unique and not filled.str.fullmatch(r"[-+]?\d*[.,]\d+").any()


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
                complaint = "has no name above it; give every column one, even that of row names"
                raise cell_error(block[j].rename(j + 1), position, complaint)
        cells = block.to_numpy()
        keep = [bool(cell.strip()) for cell in cells[:, label]]
        for i in np.flatnonzero(np.logical_not(keep)):
            keep[i] = bool("".join(cells[i]).strip())
        if any(keep):
            yield block if all(keep) else block[keep]
