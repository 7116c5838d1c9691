"""Figures that explain the results: the landscape, and success against sigma."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap

from reports.evidence import ValleyMap
from reports.page import canvas
from reports.page.canvas import Look, Picture, panel, picture, share_axis, stroke
from reports.page.study_figures import Looks
from simulations.analysis.results import Results

_PROBLEMS_IN_A_PANEL = 3


def landscape(valley: ValleyMap | None, results: Results, looks: Looks) -> Iterator[Picture]:
    if valley is None:
        return
    em = _look_of("em", results, looks)._replace(label="em, trapped")
    hrem = _look_of("hrem", results, looks)._replace(label="HRem, escaping")
    start = Look("start", "black", "x", "")
    axes = panel("valley", [start, em, hrem], height=2.3, right=0.64)
    axis = np.linspace(-valley.bound, valley.bound, len(valley.gaps))
    levels = [0, 0.002, 0.02, 0.08, 0.14, 0.15, 0.17, 0.2, 0.24]
    shades = LinearSegmentedColormap.from_list("", ["#5b7f9b", "#f0f1f2"])
    colours = shades(np.linspace(0, 1, len(levels) - 1))
    gaps = np.clip(valley.gaps, 0, levels[-1])
    bands = axes.contourf(axis, axis, gaps, levels, colors=colours)
    scale = axes.figure.colorbar(bands, cax=axes.inset_axes((1.04, 0, 0.04, 1)), format="%g")
    scale.ax.set_title("K \N{MINUS SIGN} K*", size=canvas.SMALL, loc="left")
    for route, look, width in (valley.em, em, 3.5), (valley.hrem, hrem, 1.4):
        axes.plot(*np.transpose(route.points), color=look.color, linewidth=width, clip_on=False)
        axes.plot(*route.points[-1], **stroke(look), markersize=7, mec="white", clip_on=False)
    axes.plot(*valley.em.points[0], **stroke(start), markersize=7)
    ticks = np.linspace(-valley.bound, valley.bound, 5)
    axes.set(xlabel="Hidden unit's bias", ylabel="Hidden unit's weight", xticks=ticks, yticks=ticks)
    axes.grid(False)
    yield picture(axes, "landscape", "The landscape of valley, with em trapped and HRem escaping")


def sigma(rates: pd.DataFrame, results: Results, looks: Looks) -> Iterator[Picture]:
    """One algorithm, so one colour; the problems differ by marker and dashes."""
    names = list(dict.fromkeys(rates.get("problem", [])))
    short = dict(zip(names, canvas.distinct_labels(names), strict=True))
    for number, first in enumerate(range(0, len(names), _PROBLEMS_IN_A_PANEL), start=1):
        algorithm = rates["algorithm"].iloc[0]
        colour = _look_of(algorithm, results, looks).color
        styles = {
            name: Look(f"{short[name]}, {results.problems[name].dimension} weights", colour, *style)
            for name, style in zip(names[first:], ("o-", ("s", "--"), "^:"), strict=False)
        }
        axes = panel(f"{algorithm} against sigma", list(styles.values()))
        sigmas = sorted(set(rates["sigma"]))
        for shift, (name, style) in enumerate(styles.items(), start=-(len(styles) // 2)):
            rows = rates[rates["problem"] == name]
            x = np.searchsorted(sigmas, rows["sigma"]) + 0.06 * shift
            axes.plot(x, rows["rate"], **stroke(style))
            axes.vlines(x, rows["rate_low"], rows["rate_high"], colour, linewidth=0.7)
        ticks = range(0, len(sigmas), 1 + len(sigmas) // 7)
        axes.set_xticks(ticks, [f"{sigmas[tick]:.3g}" for tick in ticks])
        axes.set(xlabel="Sigma", xlim=(-0.4, len(sigmas) - 0.6))
        share_axis(axes.yaxis, "Successful runs")
        yield picture(axes, f"sigma {number}", f"Success of {algorithm} against sigma")


def _look_of(name: str, results: Results, looks: Looks) -> Look:
    labels = results.labels_of(name)
    return looks[labels[0]] if labels else canvas.usual_look(name)
