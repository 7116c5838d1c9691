"""Which separator a table uses, and which of its first rows is the header."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

from hrem_core.errors import InputError

SEPARATORS = ",;\t| "
FIRST_ROWS = 100

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Row:
    """A row's cells without their padding, and without empty cells at its end."""

    cells: list[str]
    number: int  # as a spreadsheet counts them
    last_line: int
    fields: int


@dataclass(frozen=True)
class Header:
    separator: str
    row: Row
    below: Row | None

    def names(self, column: str) -> bool:
        return folded(column) in map(folded, self.row.cells)


def folded(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def find_header(text: str, target: str) -> Header:
    """The row that most looks like a header, under the separator that makes it so."""
    candidates = []
    for separator in SEPARATORS:
        rows = list(islice(_filled_rows(text, separator), FIRST_ROWS))
        candidates += [Header(separator, *pair) for pair in zip_longest(rows, rows[1:])]
    if not candidates:
        raise InputError("no header and no rows")
    return max(candidates, key=lambda header: _likeness(header, target))


def _likeness(header: Header, target: str) -> tuple[int, ...]:
    cells, below = header.row.cells, header.below.cells if header.below else []
    # A row with a value in it may be data, so among such rows only the first is a header.
    words = 0 if any(map(_is_value, cells)) else sum(map(bool, cells))
    # R leaves out the name of its first column.
    heads_values = len(cells) >= max(2, len(below) - 1) and any(map(_is_value, below))
    # A row of data may hold the target's name as a label, and a title may hold it as a word.
    names_target = words > 1 and header.names(target)
    return (
        names_target and heads_values,
        names_target and header.separator != " ",
        heads_values,
        len(cells) > 1,
        -SEPARATORS.index(header.separator),
        words,
        -header.row.number,
    )


def _is_value(cell: str) -> bool:
    return is_number(cell) or cell.lower() in ("true", "false")


def _filled_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for number, fields in enumerate(reader, start=1):
            cells = [field.strip() for field in fields]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield Row(cells, number, reader.line_num, len(fields))
    except csv.Error:
        return  # an enormous field: under this separator, there are no further rows
