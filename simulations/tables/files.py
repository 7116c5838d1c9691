"""From a file to its header and its cells, all still text."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from hrem_core.errors import InputError
from simulations.tables.header import SEPARATORS, Header, find_header
from simulations.tables.limits import LIMITS, require_at_most, require_shape

CELLS_AT_ONCE = 500_000
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"  # how such a file begins


@dataclass(frozen=True)
class Sheet:
    """UTF-8 text with Unix line ends, and where its header is."""

    data: bytes
    header: Header

    @property
    def width(self) -> int:
        """The header's fields, one for R's row names, and one that shows a row to be too long."""
        return max(row.fields for row in [self.header.row, *self.header.below[:1]]) + 2

    def blocks(self) -> Iterator[pd.DataFrame]:
        """The rows below the header, a few at a time, indexed by their number in the file."""
        stream = io.BytesIO(self.data)
        stream.seek(sum(map(len, islice(stream, self.header.row.last_line))))
        first = self.header.row.number + 1
        try:
            with pd.read_csv(
                stream,
                sep=self.header.separator,
                names=range(self.width),
                index_col=False,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                chunksize=CELLS_AT_ONCE // self.width,
            ) as reader:
                for block in reader:
                    yield block.set_axis(block.index + first)
        except pd.errors.ParserError as error:
            if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
                raise InputError(
                    f"row {first + int(long[1]) - 1}, column {long[2]}: "
                    "the row has more cells than the header has names"
                ) from None
            if unclosed := re.search(r"string starting at row (\d+)", str(error)):
                raise InputError(
                    f"row {first + int(unclosed[1])}: a quotation mark is never closed"
                ) from None
            raise InputError(str(error)) from None


def open_sheet(path: Path, target: str) -> Sheet:
    """The sheet whose header names the target, which is "" if no name is known."""
    if not path.is_file():
        raise InputError("this is not a file" if path.exists() else "no such file")
    require_at_most("bytes", path.stat().st_size)
    with path.open("rb") as file:
        if file.read(len(_OLD_EXCEL)) == _OLD_EXCEL:
            raise InputError(
                "this is an old Excel workbook (.xls), or one with a password; save it as .xlsx"
            )
    if path.suffix.lower() != ".xlsx":
        return _sheet(path.read_bytes(), target)
    sheets = {name: _sheet(text.encode(), target, ",") for name, text in _workbook(path).items()}
    named = [
        name
        for name, sheet in sheets.items()
        if (sheet.header.row.names(target) if target else sheet.header.below)
    ]
    if len(named) > 1:
        what = f"a column {target!r}" if target else "a table"
        raise InputError(f"the sheets {named} all have {what}; keep only one")
    if not sheets:
        raise InputError("no header and no rows")
    return sheets[(named or list(sheets))[0]]


def _sheet(data: bytes, target: str, separators: str = SEPARATORS) -> Sheet:
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    rows = data.count(b"\n") - data.endswith(b"\n")
    require_at_most("rows", rows)
    require_at_most("bytes in one row", max(map(len, io.BytesIO(data)), default=0))
    opening = data[: 2 * LIMITS["bytes in one row"]].decode("utf-8-sig", errors="replace")
    header = find_header(opening, target, separators)
    _require_utf8(data, header.separator)
    sheet = Sheet(data, header)
    require_shape(rows, sheet.width - 2)
    return sheet


def _require_utf8(data: bytes, separator: str) -> None:
    try:
        data.decode()
        offset = data.find(b"\0")  # a sign of UTF-16, and pandas would cut the cell short there
    except UnicodeDecodeError as error:
        offset = error.start
    if offset >= 0:
        row = data.count(b"\n", 0, offset) + 1
        before = data[data.rfind(b"\n", 0, offset) + 1 : offset].decode()
        column = re.sub(r'"[^"]*("|$)', "", before).count(separator) + 1
        raise InputError(
            f"row {row}, column {column}: the encoding is not UTF-8; "
            'save the table as "CSV UTF-8" or as .xlsx'
        )


def _workbook(path: Path) -> dict[str, str]:
    """Each sheet that is not empty, as CSV, so that one set of rules reads both kinds of file."""
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            require_at_most("bytes", sum(member.file_size for member in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets = {sheet.title: _as_csv(sheet) for sheet in book.worksheets}
    except InputError:
        raise
    except Exception as error:  # a damaged workbook raises anything from zlib to XML errors
        raise InputError(f"not a readable .xlsx workbook ({error})") from None
    return {name: text for name, text in sheets.items() if text}


def _as_csv(sheet: Any) -> str:
    """Error cells such as #N/A keep their text, which pandas would turn into blanks."""
    sheet.reset_dimensions()  # the declared size includes empty cells that are only formatted
    text, width = io.StringIO(), 0
    writer = csv.writer(text, lineterminator="\n")
    for number, row in enumerate(sheet.values, start=1):
        cells = ["" if cell is None else str(cell) for cell in row]
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            require_shape(number, width := max(width, len(cells)))
            cells += [""] * (width - len(cells))
        writer.writerow(cells)
    return text.getvalue().rstrip("\n")
