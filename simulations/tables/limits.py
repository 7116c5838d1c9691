"""The largest table that is read."""

from hrem_core.errors import InputError

LIMITS = {
    "bytes": 250_000_000,  # of a workbook, once unpacked
    "bytes in one row": 1_000_000,
    "rows": 2_000_000,
    "columns": 2_000,
    "cells": 50_000_000,
    "inputs": 1_000,
}


def require_at_most(what: str, count: int) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{count:,} {what}, and the limit is {LIMITS[what]:,}")


def require_shape(rows: int, columns: int) -> None:
    require_at_most("rows", rows)
    require_at_most("columns", columns)
    require_at_most("cells", rows * columns)
