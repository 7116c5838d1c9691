"""A best fit as a labelled table, with its standard errors. fits.json has the numbers in full."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from reports.wording import amount

if TYPE_CHECKING:
    from simulations.storage.manifest import ProblemFacts

MOST_COLUMNS = 6


class Estimate(NamedTuple):
    value: str
    error: str  # the standard error, or why there is none


class Labelled(NamedTuple):
    columns: list[str]
    rows: list[tuple[str, list[Estimate]]]


def labelled(facts: "ProblemFacts", fit: dict[str, Any], most: int) -> list[Labelled]:
    """A built-in model has a column for each component. `most` limits the rows of a parameter."""
    rows = []
    for name, estimates in _estimates(fit):
        own = (
            _by_component(name, estimates, facts, fit)
            if facts.family
            else _by_entry(name, estimates)
        )
        rows += own[:most]
        if len(own) > most:
            rows.append((f"{name}: {len(own) - most:,} more rows in fits.json", []))
    unit = "state" if "transitions" in fit["params"] else "component"
    columns = [f"{unit} {c + 1}" for c in range(facts.components or 0)] or ["best fit"]
    blocks = (slice(at, at + MOST_COLUMNS) for at in range(0, len(columns), MOST_COLUMNS))
    return [Labelled(columns[b], [(label, cells[b]) for label, cells in rows]) for b in blocks]


def _estimates(fit: dict[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
    """An array of `Estimate` for each parameter, and for each item of a list of unequal arrays."""
    reasons = dict.fromkeys(fit.get("on_bounds", ()), "on a bound")
    reasons |= dict.fromkeys(fit.get("not_identified", ()), "not identified")
    pending = [(k, v, (fit.get("standard_errors") or {}).get(k)) for k, v in fit["params"].items()]
    while pending:
        name, value, error = pending.pop(0)
        try:
            values: Any = np.array(value, float)
        except ValueError:
            pending[:0] = [(f"{name}[{i}]", v, error and error[i]) for i, v in enumerate(value)]
            continue
        errors: Any = np.broadcast_to(np.array(error, float), values.shape)
        estimates, largest = np.empty(values.shape, object), np.abs(values).max(initial=0.0)
        for index in np.ndindex(values.shape):
            reason = reasons.get(_entry_name(name, index), "")
            estimates[index] = _estimate(values[index], errors[index], reason, largest)
        yield name, estimates


def _estimate(value: float, error: float, reason: str, largest: float) -> Estimate:
    """A number that is only on its way to 0 is shown as 0."""
    floor = 1e-6 * error if error > 0 else (1e-4 if reason == "on a bound" else 1e-30) * largest
    # A value far from the origin keeps the digits that its error can tell apart.
    digits = int(np.clip(np.log10(abs(value) / error + 1) + 3, 4, 12)) if error > 0 else 5
    shown = "0" if abs(value) < floor else amount(value, digits)
    return Estimate(shown, f"± {amount(error, 2)}" if error > 0 else reason)


def _entry_name(name: str, index: tuple[int, ...]) -> str:
    return name + (str(list(index)) if index else "")


def _by_entry(name: str, estimates: Any) -> list[tuple[str, list[Estimate]]]:
    return [(_entry_name(name, index), [estimates[index]]) for index in np.ndindex(estimates.shape)]


def _by_component(
    name: str, estimates: np.ndarray, facts: "ProblemFacts", fit: dict[str, Any]
) -> list[tuple[str, list[Estimate]]]:
    if name == "covariances" and estimates.ndim == 2:  # tied
        estimates = np.broadcast_to(estimates, (facts.components or 1, *estimates.shape))
    labels = {index: _label(name, index, facts, fit) for index in np.ndindex(estimates.shape[1:])}
    return [(label, list(estimates[:, *index])) for index, label in labels.items() if label]


def _label(name: str, index: tuple[int, ...], facts: "ProblemFacts", fit: dict[str, Any]) -> str:
    """Empty for an entry that only pads its array, or that mirrors another."""
    if name == "transitions":
        return f"P(next is state {index[0] + 1})"
    if not index:
        return "P(first)" if name == "start" else name.removesuffix("s")
    column, other = facts.inputs[index[0]], index[-1]
    if name == "probabilities":
        answers = fit["categories"][index[0]]
        return f"P({column} = {answers[other]})" if other < len(answers) else ""
    if name == "covariances" and other != index[0]:
        return f"covariance of {column} and {facts.inputs[other]}" if other > index[0] else ""
    return f"{name.removeprefix('co').removesuffix('s')} of {column}"
