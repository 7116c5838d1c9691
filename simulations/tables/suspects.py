"""Columns and rows that look like data and probably are not: identifiers, and closing totals."""

import math
import re
from decimal import Decimal, InvalidOperation

import numpy as np
import pandas as pd

from hrem_core.errors import InputError

CLOSING_ROWS = 5  # how many of the last rows may be summaries
# A row is a summary if the chance of so close a match in real data is below this.
COINCIDENCE = 1e-3

_ALWAYS_AN_ID = re.compile(
    r"(?i:(.*[._ -])?(id|uid|uuid)([._ -].*)?|index|level_0|row[._ ]?(names?|n[or]|num(ber)?)?)"
    r"|.*[a-z]I[dD]"
)
_AN_ID_IF_DISTINCT = re.compile(
    r"(?i:(.*[._ -])?(no|nr|num|number|key|code|idx|serial)\.?|#"
    r"|case|obs|observation|participant|patient|record|sample|subject)"
)
_SUMMARY_LABEL = re.compile(
    r"(?i)\s*(grand |overall )?(totals?|sums?|means?|average|avg|median|sd|std|stdev)[.:]?\s*"
)


def refuse_identifiers(inputs: list[pd.Series], header_row: int) -> None:
    """Refuse a column of row numbers or identifiers that stands beside other inputs."""
    for column in inputs if len(inputs) > 1 else ():
        if _is_identifier(str(column.name), column.to_numpy()):
            raise InputError(
                f"row {header_row}, column {column.name!r}: this looks like row numbers or "
                "identifiers; delete the column, or list the `inputs` (--inputs), with it if it "
                "really is one"
            )


def _is_identifier(name: str, values: np.ndarray) -> bool:
    rows = len(values)
    if values.dtype.kind != "f":
        return bool(_ALWAYS_AN_ID.fullmatch(name)) or len(set(values)) == rows >= 8
    if (values != values.round()).any() or values.min() < 0 or rows < 2:
        return False
    distinct = len(np.unique(values))
    if _ALWAYS_AN_ID.fullmatch(name) and distinct > min(2, rows - 1):
        return True
    if distinct < rows:
        return False
    is_in_order = abs(np.sign(np.diff(values)).sum()) == rows - 1
    has_no_gaps = np.ptp(values) == rows - 1
    if re.fullmatch(r"X(\.\d+)?", name):  # R's name for row numbers that it has read back
        return bool(values.max() == rows or (np.diff(values) > 0).all())
    return bool(
        _AN_ID_IF_DISTINCT.fullmatch(name)
        or (has_no_gaps and rows >= (3 if values[0] <= 1 and is_in_order else 5))
        or (is_in_order and rows >= 8)
        or (rows >= 10 and len(f"{values.min():.0f}") == len(f"{values.max():.0f}") >= 5)
    )


def refuse_summary_rows(numbers: list[pd.Series], closing: pd.DataFrame, used: set[str]) -> None:
    """Refuse a closing row that is labelled as a summary, or holds the totals or means above it."""
    labels = closing.loc[:, [name not in used for name in closing.columns]]
    for row in closing.index:
        chances = [_chance(column, row, closing[column.name][row]) for column in numbers]
        is_labelled = any(_SUMMARY_LABEL.fullmatch(cell) for cell in labels.loc[row])
        if is_labelled or math.prod(chances) < COINCIDENCE:
            raise InputError(
                f"row {row}: this looks like the totals or means of the rows above it; delete "
                "the row, or move it to the top if it really is data"
            )


def _chance(column: pd.Series, row: int, cell: str) -> float:
    """How often a real value would be this near the sum or the mean. Infinite if it is neither."""
    above, value = column.loc[: row - 1].dropna().to_numpy(), column.loc[row]
    if len(above) < 3:
        return np.inf
    try:
        unit = 10.0 ** min(int(Decimal(cell.strip().replace(",", ".")).as_tuple().exponent), 0)
    except InvalidOperation:  # TRUE or FALSE
        unit = 1.0
    with np.errstate(all="ignore"):
        unit = max(unit, 1e-9 * abs(value))
        spread = unit * (above / unit).std()  # scaled, since the squares of large values overflow
        if abs(value - above.sum()) <= 0.51 * unit and abs(value) > np.abs(above).max():
            return 0.1 ** min(len(above) - 2, 4)
        if abs(value - above.mean()) <= 0.51 * unit:
            return min(1.0, unit / (2.5 * spread)) if spread else 1.0
        return 1.0 if abs(value - above.sum()) <= 0.51 * unit else np.inf
