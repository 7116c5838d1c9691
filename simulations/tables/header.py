"""Which separator a table uses, and which of its first rows is the header.

The header is the first row that is as wide as most rows. A later one takes its place only if it
cannot be data, and either names a column that was asked for or has an empty row above it.
"""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, takewhile
from statistics import multimode

from hrem_core.errors import InputError
from simulations.tables.values import MISSING, folded, is_number

SEPARATORS = ",;\t| "
FIRST_ROWS = 200


@dataclass(frozen=True)
class Row:
    """A row's cells without their padding, and without empty cells at its end."""

    cells: list[str]
    keys: list[str]  # the same, as they are compared
    number: int  # as a spreadsheet counts them
    last_line: int
    fields: int
    is_quoted: bool  # at its beginning

    def names(self, column: str) -> bool:
        return bool(column) and folded(column) in self.keys


@dataclass(frozen=True)
class Header:
    separator: str
    row: Row
    below: list[Row]  # the first that are not empty
    is_short: bool = False  # R leaves out the name of its row names

    @property
    def is_data(self) -> bool:
        return _share_of_values(self.row, self.below) >= 0.5

    @property
    def evenness(self) -> float:
        """The share of the rows below that have as many fields as the header."""
        alike = [row.fields == self.row.fields + self.is_short for row in self.below]
        return sum(alike) / max(len(alike), 1)

    @property
    def splits(self) -> bool:
        """Whether the separator is one, and no decimal comma or space in a single column."""
        rows = [self.row, *self.below]
        if self.separator == " ":
            is_even = len({len(row.cells) for row in self.below}) == 1 < len(self.below[0].cells)
            return is_even and (not self.is_data or all(map(is_number, self.row.cells)))
        are_decimals = self.row.number > 1 and _are_decimals(rows)
        usual = max(multimode(row.fields for row in rows))
        return usual > 1 and not (self.separator == "," and are_decimals)

    def require_no_doubt(self) -> None:
        """For a table of which no column was asked for by name."""
        row, below, otherwise = self.row, self.below, "or list the `inputs` (--inputs)"
        names = [name for name in row.cells if name]
        is_pandas_default = len(names) > 1 and names == [str(j) for j in range(len(names))]
        if self.is_data and not is_pandas_default:
            raise InputError(
                f"row {row.number} holds values and not names, or names that recur below it; begin "
                f"the table with a row that names every column, {otherwise}"
            )
        if self.is_short and self.separator == "," and _are_decimals(below) and not row.is_quoted:
            raise InputError(
                f"row {below[0].number}: the comma may be a decimal mark, or follow a row name; "
                "write decimal points, or name both columns"
            )
        if below[1:] and not _share_of_values(below[0], below[1:]):
            raise InputError(
                f"row {row.number} or row {below[0].number} could be the header; delete a title or "
                f"a row of units, correct a wrong value, {otherwise}"
            )


def find_header(text: str, target: str, separators: str = SEPARATORS) -> Header:
    """The header under the separator that splits the rows. `target` is a column's name, or ""."""
    samples = {mark: list(islice(_filled_rows(text, mark), FIRST_ROWS)) for mark in separators}
    headers = [_header(mark, rows, target) for mark, rows in samples.items() if rows]
    if not headers:
        raise InputError("no header and no rows")
    return max(
        headers,
        key=lambda header: (
            header.splits and header.row.names(target),
            header.splits and header.separator != " ",
            header.splits,
            not header.is_data,
            header.evenness,
            # A semicolon makes commas decimal marks, which a single column gives no reason for.
            -header.row.number if header.splits else header.separator != ";",
        ),
    )


def _header(separator: str, rows: list[Row], target: str) -> Header:
    fields = max(multimode(row.fields for row in rows))
    width = max(multimode(len(row.cells) for row in rows if row.fields == fields))
    wide = [i for i, row in enumerate(rows) if width <= len(row.cells) <= fields]
    first = wide[0]
    if first and rows[first - 1].fields == fields - 1 and _have_row_names(rows[first:]):
        return Header(separator, rows[first - 1], rows[first:], is_short=True)
    later = range(first + 1, len(rows))
    no_data = list(takewhile(lambda i: not _share_of_values(rows[i], rows[i + 1 :]), later))
    named = [i for i in [*range(first + 1), *no_data] if rows[i].names(target)]
    apart = [i for i in no_data if i in wide and rows[i].number > rows[i - 1].number + 1]
    at = (named or apart or [first])[-1]
    return Header(separator, rows[at], rows[at + 1 :])


def _are_decimals(rows: list[Row]) -> bool:
    return all(is_number(",".join(row.cells)) for row in rows)


def _have_row_names(rows: list[Row]) -> bool:
    """Whether these are rows of data that begin as R's do: with 1, 2, 3, or a quoted name each."""
    names = [row.cells[0] for row in rows]
    are_quoted = all(row.is_quoted for row in rows) and len(set(names)) == len(names)
    are_counted = len(rows) > 2 and names == [str(i + 1) for i in range(len(rows))]
    return are_counted or (are_quoted and _share_of_values(rows[0], rows[1:]) >= 0.5)


def _share_of_values(row: Row, below: list[Row]) -> float:
    """The share of its cells that are numbers or marks of a hole, or that recur in their column."""

    def is_value(j: int, cell: str) -> bool:
        column = (other.keys[j] for other in below if j < len(other.keys))
        return is_number(cell) or cell in {"true", "false", *MISSING} or cell in column

    are_values = [is_value(j, cell) for j, cell in enumerate(row.keys) if cell]
    return sum(are_values) / len(are_values)


def _filled_rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text)
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for number, fields in enumerate(reader, start=1):
            cells = [field.strip() for field in fields]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (number == 1 and text.startswith("sep=")):  # a hint for Excel
                keys, is_quoted = list(map(folded, cells)), text[start] == '"'
                yield Row(cells, keys, number, reader.line_num, len(fields), is_quoted)
            start = lines.tell()
    except csv.Error:
        return  # an enormous field: under this separator, there are no further rows
