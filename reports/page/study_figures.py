"""Figures of the study's runs: success and cost, final values, and traces."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from reports import planted
from reports.page import canvas
from reports.page.canvas import Look, Picture, log_axis, panel, picture, share_axis, stroke
from reports.wording import brief, whole_percent
from simulations.analysis.results import Results

Looks = Mapping[str, Look]

TRACED_PROBLEMS = 3  # drawn; tables/traces.csv has them all
_PHASES = {"em": "-", "search": (0, (1, 1.2)), "local": (0, (4, 1))}


def _by_problem(results: Results, frame: pd.DataFrame) -> Iterator[tuple[int, str, pd.DataFrame]]:
    for number, name in enumerate(results.problems, start=1):
        yield number, name, frame[frame["problem"] == name]


def overview(results: Results, looks: Looks) -> Iterator[Picture]:
    """Problems down and algorithms across. A cell gives the success rate, and the cost below it."""
    rates, costs = (
        results.summary.pivot(index="problem", columns="algorithm", values=column)
        .reindex(index=list(results.problems), columns=list(looks))
        .to_numpy()
        for column in ("rate", "ert_passes")
    )
    short = planted.labels(results)
    names = canvas.distinct_labels([short.get(name, name) for name in results.problems])
    labels = [
        re.sub(r"(?<=\w{5})-(?=\w{5})|(?=\()", lambda m: m[0] + "\n", look.label)
        for look in looks.values()
    ]
    left = 0.2 + max(map(canvas.text_width, names))
    column = 0.12 + max(
        0.4, *(canvas.text_width(line) for label in labels for line in label.split("\n"))
    )
    width = max(canvas.WIDTH + 1, left + column * len(labels))
    title = "Success, and passes for each success"
    axes = panel(title, height=0.33 * len(names), left=left, right=0.05, width=width)
    axes.pcolormesh(rates, cmap="Blues", vmin=-0.05, vmax=1.3, edgecolors="white", linewidth=1)
    for (i, j), rate in np.ndenumerate(rates):
        style: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "color": "white" if rate > 0.7 else "#1d2329",
        }
        if np.isnan(rate):
            axes.text(
                j + 0.5, i + 0.5, "not run", size=6.5, ha="center", va="center", color="#777777"
            )
        else:
            axes.text(j + 0.5, i + 0.35, whole_percent(rate), **canvas.BOLD, **style)
            axes.text(j + 0.5, i + 0.75, brief(float(costs[i, j])), size=7, **style)
    axes.set_xticks(np.arange(len(labels)) + 0.5, labels)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.set_ylim(len(names), 0)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
    yield picture(axes, "overview", f"{title}. The same numbers are in the table of success rates.")


def finals(results: Results, looks: Looks) -> Iterator[Picture]:
    left, floor = (
        0.2 + max(canvas.text_width(look.label) for look in looks.values()),
        max(results.study.tolerance, 1e-100),
    )
    for number, name, rows in _by_problem(results, results.finals):
        gaps = (rows.iloc[:, 2:].to_numpy() - results.problems[name].optimum).clip(floor, None)
        if not (shown := gaps[(floor < gaps) & (gaps < 1e100)]).size:
            continue
        top = 10.0 ** math.ceil(math.log10(shown.max() * 1.2))
        axes = panel(name, height=0.12 + 0.2 * len(rows), left=left)
        for y, (label, gap) in enumerate(zip(rows["algorithm"], gaps.clip(None, top), strict=True)):
            axes.hlines([y, y], gap[:2], gap[:2:-1], looks[label].color, linewidth=[0.8, 4])
            axes.plot(gap[2], y, **stroke(looks[label]), markersize=6, mec="white", clip_on=False)
        axes.set_yticks(range(len(rows)), [looks[label].label for label in rows["algorithm"]])
        axes.set_ylim(len(rows) - 0.4, -0.6)
        log_axis(axes.xaxis, "Above the optimum", floor / 2, top)
        yield picture(axes, f"finals {number} {name}", f"The final values of the runs on {name}")


def budgets(results: Results, looks: Looks) -> Iterator[Picture]:
    steps = results.distributions
    steps = steps[steps["tolerance"] == results.study.tolerance]
    for number, name, rows in _by_problem(results, steps):
        if len(results.problems) > 1 and rows["share"].any():
            axes = _distribution(name, rows, looks, results.study.budget)
            yield picture(axes, f"budget {number} {name}", f"Success against budget on {name}")


def tolerances(results: Results, looks: Looks) -> Iterator[Picture]:
    """Over the problems that every algorithm ran on, so that the curves can be compared."""
    steps = results.distributions
    steps = steps[steps.groupby("problem")["algorithm"].transform("nunique") == len(looks)]
    for number, tolerance in enumerate(results.tolerances, start=1):
        if (rows := steps[steps["tolerance"] == tolerance])["share"].any():
            axes = _distribution(f"Tolerance {tolerance:g}", rows, looks, results.study.budget)
            alt = f"Success against budget, at tolerance {tolerance:g}"
            yield picture(axes, f"tolerance {number}", alt)


def mean_steps(rows: pd.DataFrame) -> pd.Series:
    """The mean of the problems' step functions, indexed by passes."""
    shares = rows.pivot_table("share", "passes", "problem", aggfunc="max", observed=True)
    return shares.ffill().fillna(0).mean(axis=1)


def _distribution(title: str, rows: pd.DataFrame, looks: Looks, budget: int) -> Axes:
    looks = {label: look for label, look in looks.items() if label in set(rows["algorithm"])}
    axes = panel(title, list(looks.values()))
    for order, (label, look) in enumerate(looks.items()):
        steps = mean_steps(rows[rows["algorithm"] == label])
        axes.step(steps.index, steps, where="post", **stroke(look._replace(marker="")))
        # Staggered, so that curves that coincide still show their own markers.
        marks = float(budget) ** ((np.arange(3) + (order + 1) / len(looks)) / 3)
        heights = steps.reindex(marks, method="ffill")
        axes.plot(marks, heights, **stroke(look._replace(linestyle="")), clip_on=False)
    log_axis(axes.xaxis, "Budget, passes", 1, max(budget, 2))
    share_axis(axes.yaxis, "Successful runs")
    return axes


def traced(results: Results) -> str:
    """The algorithm whose traces are drawn: HRem, else the first that is not plain em."""
    others = [label for label in results.algorithms if label != results.baseline]
    return next(iter([*results.labels_of("hrem"), *others, *results.algorithms]))


def traces(results: Results, looks: Looks) -> Iterator[Picture]:
    label = traced(results)
    floor = max(results.tolerances[-1] / 3, 1e-100)
    for number, name, rows in islice(_by_problem(results, results.traces), TRACED_PROBLEMS):
        rows = rows.assign(gap=(rows["value"] - results.problems[name].optimum).clip(lower=floor))
        rows = rows[(rows["algorithm"] == label) & (rows["gap"] < 1e100)]
        if rows.empty or not results.problems[name].hidden:
            continue
        styles = {
            phase: looks[label]._replace(label=f"{phase} phase", marker="", linestyle=dashes)
            for phase, dashes in _PHASES.items()
            if (rows["phase"] == phase).any()
        }
        goal = Look("tolerance", "#777777", "", (0, (5, 3)))
        axes = panel(name, [*styles.values(), goal], height=1.6, left=0.62)
        axes.axhline(results.study.tolerance, **stroke(goal), linewidth=0.8)
        for _, run in rows.groupby("run"):
            for phase, passes, gaps in phase_segments(run):
                style = styles.get(phase, looks[label]._replace(marker="", linestyle="-"))
                axes.step(passes, gaps, where="post", **stroke(style))
                if phase == "search":  # a band, which shows even where another run lies on top
                    axes.step(passes, gaps, where="post", color=style.color, lw=6, alpha=0.25)
            axes.plot(*run[["passes", "gap"]].iloc[-1], **stroke(looks[label]), clip_on=False)
        top = max(rows["gap"].max(), results.study.tolerance, 10 * floor)
        log_axis(axes.xaxis, "Passes", 1, max(results.study.budget, 2))
        log_axis(axes.yaxis, "K \N{MINUS SIGN} K*", floor / 1.5, 10.0 ** math.ceil(math.log10(top)))
        yield picture(axes, f"traces {number} {name}", f"Sample runs of {label} on {name}")


def phase_segments(run: pd.DataFrame) -> Iterator[tuple[str, list[float], list[float]]]:
    """A run's steps, cut where the phase changes. A row's phase is that of the fall into it."""
    passes, gaps, phases = (run[column].tolist() for column in ("passes", "gap", "phase"))
    firsts = [i for i in range(1, len(run)) if i == 1 or phases[i] != phases[i - 1]]
    for first, end in zip(firsts, [*firsts[1:], len(run)], strict=False):
        begin = passes[0] if first == 1 else passes[first]
        x = [begin, *passes[first:end], passes[min(end, len(run) - 1)]]
        yield phases[first], x, [gaps[first - 1], *gaps[first:end], gaps[end - 1]]
