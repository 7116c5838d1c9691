"""From cells of text to numbers and labels. A column is a Series, indexed by row number."""

import re
import reprlib
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pandas as pd

from hrem_core.contract import Array
from hrem_core.errors import InputError

MISSING = {"", "?", ".", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null"}
YES = {"yes", "y", "true", "t", "positive", "pos", "+", "on", "present", "success"}
NO = {"no", "n", "false", "f", "negative", "neg", "-", "off", "absent", "failure", "none"}

_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d{1,9})?")
_THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*")
_MINUS = "\N{MINUS SIGN}"


def folded(name: str) -> str:
    """The form in which names are compared."""
    return _tidied(name).casefold()


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def cell_error(column: pd.Series, position: int, complaint: str) -> InputError:
    cell = column.iloc[position].strip()
    if folded(cell) in MISSING:
        complaint = f"the value is missing{f' ({cell})' if cell else ''}"
    else:
        complaint = f"{reprlib.repr(cell)} {complaint}"
    return InputError(f"row {column.index[position]}, column {column.name!r}: {complaint}")


@dataclass
class Numbers:
    """Reads a table's numbers, and keeps the evidence for what its points and commas mean."""

    separator: str
    first_with: dict[str, pd.Series] = field(default_factory=dict)
    surely_decimal: bool = False

    def read(self, column: pd.Series) -> Array:
        cells = column.tolist()
        text = "\0".join(cells)
        values = _floats(text)
        if values is None:
            position = next(i for i, cell in enumerate(cells) if _floats(cell) is None)
            raise cell_error(column, position, f"is not a finite number{_hint(cells, position)}")
        for mark in (mark for mark in ".," if mark in text):
            if mark not in self.first_with:
                position = next(i for i, cell in enumerate(cells) if mark in cell)
                self.first_with[mark] = column.iloc[[position]]
            self.surely_decimal = self.surely_decimal or any(
                mark in cell and not _THOUSANDS.fullmatch(cell) for cell in cells
            )
        return values

    def require_one_meaning(self) -> None:
        """Refuse a table in which a point or a comma may group thousands."""
        usual, unusual = ",." if self.separator == ";" else ".,"
        if unusual not in self.first_with:
            return
        fix = "write the numbers with one decimal mark and no thousands separator"
        if usual in self.first_with:
            other = self.first_with[usual]
            clash = f"row {other.index[0]}, column {other.name!r} has {other.iloc[0].strip()!r}"
            raise cell_error(self.first_with[unusual], 0, f"is ambiguous, as {clash}; {fix}")
        if not self.surely_decimal:
            raise cell_error(
                self.first_with[unusual],
                0,
                f"is ambiguous, as {unusual!r} may group thousands; write decimals with {usual!r} "
                "and no thousands separator",
            )


def _hint(cells: list[str], position: int) -> str:
    if re.sub(r"[-+.,'\s]", "", cells[position]).isdigit():
        return "; write it with the sign first and no thousands separator"
    if all(_floats(cell) is None for cell in cells):
        return "; to leave a column of text out, list the `inputs`"
    return ""


def _floats(text: str) -> Array | None:
    """The numbers in NUL-separated cells; whole-text operations keep a million rows quick."""
    text = text.replace(",", ".").replace(_MINUS, "-").lower()
    if "_" in text:  # Python would read 1_0 as 10
        return None
    if "true" in text or "false" in text:
        text = re.sub(r"(?<![^\0])\s*true\s*(?![^\0])", "1", text)
        text = re.sub(r"(?<![^\0])\s*false\s*(?![^\0])", "0", text)
    with suppress(ValueError):
        values = np.array(text.split("\0"), dtype=float)
        if np.isfinite(values).all():
            return values
    return None


def read_answers(column: pd.Series) -> pd.Series:
    """One spelling for each answer, and None for a missing one."""
    spelt: dict[str, str] = {}
    alike: dict[str | Decimal, set[str]] = defaultdict(set)
    for cell in column.unique():
        if is_number(text := _tidied(cell)):
            spelt[cell] = text = re.sub(r"(?<=\d)\.0*$", "", text.replace(",", "."))
            alike[Decimal(text)].add(text)
        elif folded(text) not in MISSING:
            spelt[cell] = text
            alike[unicodedata.normalize("NFKC", folded(text)).rstrip(".")].add(text)
    yes_and_no = YES | NO if alike.keys() & YES and alike.keys() & NO else set()
    for key, texts in alike.items():
        if len(texts) > 1 and key not in yes_and_no and not _is_one_word(texts):
            raise cell_error(
                column,
                int(np.argmax(column.map(spelt) == max(texts))),
                f"is spelt almost like {' and '.join(map(repr, sorted(texts)[:-1]))}; if they are "
                f"one answer, spell them alike, and if not, rename them, as in '{max(texts)}_2'",
            )
    chosen = {text: min(texts) for texts in alike.values() for text in texts}
    answers = [chosen[spelt[cell]] if cell in spelt else None for cell in column.tolist()]
    return pd.Series(answers, column.index, object, column.name)


def _is_one_word(texts: set[str]) -> bool:
    """As low, Low and LOW are. In a code such as Aa or aB3, the case may be the meaning."""
    word = min(texts).lower()
    is_code = len(set(filter(str.isalpha, word))) < 3 or any(map(str.isdigit, word))
    return not is_code and texts <= {word, word.upper(), word.capitalize(), word.title()}


def read_target(column: pd.Series, numbers: Numbers) -> tuple[Array, str | None]:
    """The labels in [0, 1], and the label that became 1, or None for frequencies."""
    codes, _ = pd.factorize(column)
    distinct = column.drop_duplicates()
    if any(is_number(cell.replace(_MINUS, "-").strip().rstrip("% ")) for cell in distinct):
        values = numbers.read(distinct)[codes]
        if values.min() >= 0 and values.max() <= 1:
            return values, "1" if np.isin(values, (0, 1)).all() else None
        if len(np.unique(values)) > 10:
            outside = int(np.argmax((values < 0) | (values > 1)))
            raise cell_error(column, outside, "is not a frequency between 0 and 1")
        ranks = np.unique(values, return_inverse=True)[1]
        return _two_classes(column, ranks), f"{values.max():.15g}"

    answers = read_answers(distinct)
    if answers.isna().any():
        raise cell_error(distinct, int(np.argmax(answers.isna())), "is missing")
    names = [folded(answer) for answer in answers]
    ordered = sorted(set(names), key=lambda name: ((name in YES) - (name in NO), name))
    ranks = pd.Index(ordered).get_indexer(pd.Index(names))[codes]
    return _two_classes(column, ranks), distinct.iloc[names.index(ordered[-1])].strip()


def _two_classes(column: pd.Series, ranks: np.ndarray) -> Array:
    _, firsts, counts = np.unique(ranks, return_index=True, return_counts=True)
    if len(counts) == 1:
        raise cell_error(column, 0, "is the only label, and two are needed")
    if len(counts) > 2:
        labels = reprlib.repr([cell.strip() for cell in column.iloc[np.sort(firsts)[:7]]])
        raise cell_error(
            column,
            int(firsts[counts == counts.min()].max()),  # the rarest is the likeliest slip
            f"is one of {len(counts)} classes, {labels}; "
            "the target must hold two labels, or frequencies between 0 and 1",
        )
    return ranks.astype(float)
