"""A user's table, as Excel, R, pandas or a person saved it."""

from simulations.tables.reader import Table, read_table

__all__ = ["Table", "read_table"]
