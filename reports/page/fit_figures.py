"""Figures of a user's problem: its optima, and the best fit of a built-in model on its data."""

from collections.abc import Iterator
from colorsys import hls_to_rgb
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from scipy import stats

from reports.page import canvas
from reports.page.canvas import Look, Picture, panel, picture
from reports.wording import amount
from simulations.analysis.results import Results
from simulations.storage.examined import FitDetails
from simulations.storage.manifest import ProblemFacts

MOST_OPTIMA = 7
MOST_ANSWERS = 24
MOST_IN_LEGEND = 18
_BLUE, _GREY, _RED, _BLACK = "#0072B2", "#9aa3ab", "#D55E00", "#222222"
_OKABE_ITO = (_BLUE, "#E69F00", "#009E73", "#CC79A7", "#56B4E9", _RED)


def optima(results: Results, facts: ProblemFacts, number: int) -> Iterator[Picture]:
    """A bar for each of the best optima, and one each for the other ways in which em ended."""
    ends = results.optima[results.optima["problem"] == facts.name]
    if not ends["hits"].any():
        return
    found = ends[ends["kind"].isin(["optimum", "not examined"])]
    found = found[(found["hits"] > 0) | (found["value"] == facts.best)]
    bars = [
        ("best", hits, _BLUE) if gap <= 0 else (f"worse by {amount(gap)}", hits, _GREY)
        for gap, hits in zip(found["value"][:MOST_OPTIMA] - facts.best, found["hits"], strict=False)
    ]
    others = ends.groupby("kind")["hits"].sum()
    rest = [
        (f"{len(found) - MOST_OPTIMA} more optima", found["hits"][MOST_OPTIMA:].sum(), _GREY),
        *((kind, others.get(kind, 0), "#d9dde1") for kind in ("saddle", "redundant", "unfinished")),
        ("collapsed", others.get("degenerate", 0), _RED),
    ]
    if not (bars := bars + [bar for bar in rest if bar[1]]):
        return
    labels, counts, colours = zip(*bars, strict=True)
    axes = panel(
        f"{facts.name}: where em ended", height=max(0.9, 0.21 * len(bars)), left=1.1, right=0.35
    )
    axes.bar_label(axes.barh(range(len(bars)), counts, color=colours), padding=3, size=canvas.SMALL)
    axes.set_yticks(range(len(bars)), labels)
    axes.set(
        xlabel=f"Starts, of {results.study.runs:,}",
        ylim=(max(len(bars), 4) - 0.4, -0.6),
        xlim=(0, results.study.runs),
    )
    axes.locator_params("x", integer=True, nbins=5)
    axes.grid(False, axis="y")
    alt = ", ".join(f"{label}: {count}" for label, count in zip(labels, counts, strict=True))
    yield picture(axes, f"optima {number} {facts.name}", f"Where em ended on {facts.name}. {alt}")


def fit(results: Results, facts: ProblemFacts, number: int) -> Iterator[Picture]:
    if not ((details := results.details[facts.name]).points or details.categories):
        return
    params = {name: np.array(value) for name, value in results.fits[facts.name]["params"].items()}
    unit, k = "state" if "transitions" in params else "component", facts.components or 0
    colours = component_colours(k)
    looks = [Look(f"{unit} {c + 1}", colours[c], "o", "") for c in range(k)]
    if "weights" in params and len(details.columns) == 1 and k > 1:
        looks.append(Look("mixture", _BLACK, "", "-"))
    title = f"Best fit of {facts.name}"
    if details.categories:
        axes = _profiles(title, params["probabilities"], facts, details, unit)
    else:
        axes = panel(title, looks if k <= MOST_IN_LEGEND else (), left=0.62)
        draw = (
            _sequence
            if "transitions" in params
            else _scatter
            if len(details.columns) > 1
            else _histogram
        )
        draw(axes, params, details, colours)
        names = [canvas.shortened(facts.inputs[j], 1.7) for j in details.columns]
        across, up = (
            ("Row", names[0]) if "transitions" in params else (*names, "Share of the rows")[:2]
        )
        axes.set(xlabel=across, ylabel=up)
        if (shown := len(details.points)) < (facts.rows or 0):
            which = "the first" if "transitions" in params else "a random"
            _say_shown(axes, f"{which} {shown:,} of {facts.rows:,} rows")
    yield picture(axes, f"fit {number} {facts.name}", f"The best fit of {facts.name} on its data")


def component_colours(k: int) -> list[str]:
    """Beyond the colours that all can tell apart: evenly spaced hues, in turn dark and light."""
    if k <= len(_OKABE_ITO):
        return list(_OKABE_ITO[:k])
    return [to_hex(hls_to_rgb(c / k, (0.28, 0.68, 0.45)[c % 3], 0.85)) for c in range(k)]


def _say_shown(axes: Axes, part: str) -> None:
    axes.set_title(f"showing {part}", loc="right", size=6.5, pad=1, color="#555555")


def _profiles(
    title: str, chances: Any, facts: ProblemFacts, details: FitDetails, unit: str
) -> Axes:
    answers = [
        (f"{item}: {answer}", chances[:, j, level])
        for j, (item, names) in enumerate(zip(facts.inputs, details.categories, strict=True))
        for level, answer in enumerate(names)
        if level or len(names) != 2  # of two answers, one says it all
    ]
    total, answers = len(answers), answers[:MOST_ANSWERS]
    axes = panel(title, height=max(0.6, 0.17 * len(answers)), left=1.3)
    table = np.array([row for _, row in answers])
    axes.pcolormesh(table, cmap="Blues", vmin=0, vmax=1)
    for (i, c), chance in np.ndenumerate(table) if len(chances) <= 7 else ():
        axes.text(
            c + 0.5,
            i + 0.55,
            f"{chance:.2f}",
            ha="center",
            va="center",
            size=7,
            color="white" if chance > 0.6 else "black",
        )
    axes.set_yticks(
        np.arange(len(answers)) + 0.5, [canvas.shortened(name, 1.15) for name, _ in answers]
    )
    ticks = np.arange(0, len(chances), 1 + len(chances) // 12)
    axes.set_xticks(ticks + 0.5, map(str, ticks + 1))
    axes.set(xlabel=f"P(answer), by {unit}", ylim=(len(answers), 0))
    axes.grid(False)
    if len(answers) < total:
        _say_shown(axes, f"the first {len(answers)} of {total:,} answers")
    return axes


def _sequence(axes: Axes, params: dict[str, Any], details: FitDetails, colours: list[str]) -> None:
    values = np.where(np.less(details.labels, 0), np.nan, np.array(details.points)[:, 0])
    points = np.column_stack([np.arange(len(values)) + 1, values])
    axes.plot(*points.T, color=_GREY, linewidth=0.4, zorder=1)
    _dots(axes, points, details, colours)


def _scatter(axes: Axes, params: dict[str, Any], details: FitDetails, colours: list[str]) -> None:
    """With each Gaussian's ellipse at two standard deviations."""
    _dots(axes, np.array(details.points), details, colours)
    turn, both = np.linspace(0, 2 * np.pi, 60), np.ix_(details.columns, details.columns)
    for c, mean in enumerate(params.get("means", ())):
        ring = 2 * np.linalg.cholesky(_covariance(params, c)[both]) @ [np.cos(turn), np.sin(turn)]
        axes.plot(*(mean[details.columns, None] + ring), color=colours[c], linewidth=1)


def _histogram(axes: Axes, params: dict[str, Any], details: FitDetails, colours: list[str]) -> None:
    values, are_counts = np.array(details.points)[:, 0], "rates" in params
    edges = np.linspace(values.min(), values.max(), 31)
    if are_counts:
        edges = (
            np.arange(
                values.min(), values.max() + 2 + np.ptp(values) // 40, 1 + np.ptp(values) // 40
            )
            - 0.5
        )
    heights = np.histogram(values, edges, weights=details.weights)[0] / sum(details.weights)
    axes.stairs(heights, edges, fill=True, color="#d9dde1")
    grid = np.linspace(edges[0], edges[-1], 300)
    grid = np.unique(grid.round().clip(0)) if are_counts else grid
    if are_counts:
        densities = stats.poisson.pmf(grid, params["rates"])
    else:
        variances = [_covariance(params, c)[0] for c in range(len(colours))]
        densities = stats.norm.pdf(grid, params["means"], np.sqrt(variances))
    curves = params["weights"][:, None] * densities * (edges[1] - edges[0])
    if len(curves) > 1:
        axes.plot(grid, curves.sum(axis=0), color=_BLACK, linewidth=2)
    for curve, colour in zip(curves, colours, strict=True):
        axes.plot(grid, curve, color=colour, linewidth=1.1, marker="o" if are_counts else "", ms=2)
    axes.set_ylim(0, 1.4 * heights.max())


def _dots(axes: Axes, points: np.ndarray, details: FitDetails, colours: list[str]) -> None:
    for c, colour in enumerate(colours):
        axes.plot(*points[np.equal(details.labels, c)].T, "o", color=colour, ms=2.2, mew=0)


def _covariance(params: dict[str, Any], c: int) -> Any:
    if "variances" in params:
        return params["variances"][c] * np.eye(params["means"].shape[1])
    return params["covariances"][c] if params["covariances"].ndim == 3 else params["covariances"]
