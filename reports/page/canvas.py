"""What all figures share: the theme, each algorithm's look, the layout and the files."""

import io
import itertools
import math
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from reports.page.font import light_font
from reports.text import printable
from reports.wording import power_of_ten
from simulations.storage.manifest import AlgorithmFacts

# In inches: a journal's column, and about a phone's width. The page sets figures side by side.
WIDTH, TOP, BELOW, LINE = 3.4, 0.3, 0.45, 0.157
_LABEL_WIDTH = 1.45
SMALL = 8  # points
BOLD: dict[str, Any] = {"size": SMALL, "weight": "bold", "family": "sans-serif"}

# Okabe and Ito's colours, then Paul Tol's muted ones. Markers and dashes repeat the distinction.
_OKABE_ITO = ("#333333", "#56B4E9", "#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7")
_COLOURS = (*_OKABE_ITO, "#44AA99", "#999999", "#882255", "#999933", "#332288")
_MARKERS = "osD^vPX<>p*"
_DASHES = ("-", (0, (1, 1)), "-", (0, (4, 1.5)), "-", (0, (4, 1, 1, 1)), (0, (2, 1)))
_RESTARTED_PEERS = ("lbfgs-restarts", "least-squares-restarts")
_FIXED = ("em", "solis-wets", "hrem", "em-restarts", "hrem-plus", *_RESTARTED_PEERS)


class Look(NamedTuple):
    label: str  # short enough for a figure
    color: str
    marker: str
    linestyle: Any


class Picture(NamedTuple):
    """A saved figure, with the name of its files and a description for those who cannot see it."""

    name: str
    alt: str
    svg: bytes
    pdf: bytes


def look(label: str, slot: int) -> Look:
    colour, marker = _COLOURS[slot % len(_COLOURS)], _MARKERS[slot % len(_MARKERS)]
    return Look(label, colour, marker, _DASHES[slot % len(_DASHES)])


def looks(algorithms: Mapping[str, AlgorithmFacts]) -> dict[str, Look]:
    labels = list(algorithms)
    if any(shortened(label, _LABEL_WIDTH) != label for label in labels if label.endswith(")")):
        # The settings' values matter more than their keys, which the tables give.
        labels = [re.sub(r"\w+=", "", label) for label in labels]
    slots = _slots(algorithms)
    return dict(zip(slots, map(look, distinct_labels(labels), slots.values()), strict=True))


def colours(algorithms: Mapping[str, AlgorithmFacts]) -> dict[str, str]:
    return {label: look(label, slot).color for label, slot in _slots(algorithms).items()}


def _slots(algorithms: Mapping[str, AlgorithmFacts]) -> dict[str, int]:
    """A look for each label. The default algorithms keep theirs from report to report."""
    fixed: dict[str, int] = {}
    for label, facts in algorithms.items():
        if facts.name in _FIXED and _FIXED.index(facts.name) not in fixed.values():
            fixed[label] = _FIXED.index(facts.name)
    order = itertools.chain(range(len(_COLOURS))[::-1], itertools.count(len(_COLOURS)))
    free = (slot for slot in order if slot not in fixed.values())
    return {label: fixed[label] if label in fixed else next(free) for label in algorithms}


def usual_look(name: str) -> Look:
    return look(name, _FIXED.index(name))


def distinct_labels(names: Sequence[str]) -> list[str]:
    """Each name, shortened; with its number in front, if shortening makes two alike."""
    short = [shortened(name, _LABEL_WIDTH) for name in names]
    if len(set(short)) < len(short):
        short = [shortened(f"{n}. {name}", _LABEL_WIDTH) for n, name in enumerate(names, start=1)]
    return short


def shortened(text: str, inches: float) -> str:
    """One line no wider than this, with its middle left out if need be."""
    text = fitted = printable(" ".join(text.split()))
    keep = min(len(text), 60)
    while len(fitted) > 60 or text_width(fitted) > inches:
        keep -= 1
        fitted = f"{text[: keep // 3]}…{text[keep // 3 - keep :]}"
    return fitted


def text_width(text: str) -> float:
    font = FontProperties(size=SMALL)
    return text_to_path.get_text_width_height_descent(text, font, False)[0] / 72


@contextmanager
def theme() -> Iterator[None]:
    """Our style, whatever the user's matplotlibrc says; the same figure gives the same bytes."""
    ours: dict[Any, Any] = {
        "font.family": [*light_font(), "sans-serif"],
        "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
        **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], SMALL),
        **dict.fromkeys(["font.size", "axes.labelsize"], 8.5),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right"], False),
        **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor"], ".15"),
        **dict.fromkeys(["xtick.color", "ytick.color"], ".15"),
        **dict.fromkeys(["axes.grid", "axes.axisbelow", "patch.force_edgecolor"], True),
        "patch.edgecolor": "white",
        "lines.solid_capstyle": "round",
        "grid.color": "#e8e8e8",
        "lines.markersize": 4,
        "lines.linewidth": 1.4,
        "text.parse_math": False,  # a name with two $ in it is no formula
        "pdf.fonttype": 42,  # TrueType: publishers refuse the default, Type 3
        "svg.fonttype": "none",
        "svg.hashsalt": "hrem",
    }
    with mpl.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        mpl.rcdefaults()
        mpl.rcParams.update(ours)
        yield


def panel(
    title: str,
    legend: Sequence[Look] = (),
    height: float = 1.8,
    left: float = 0.55,
    right: float = 0.17,
    width: float = WIDTH,
) -> Axes:
    """A figure with one plot. The margins are computed, since a layout engine draws it twice."""
    widths = [text_width(entry.label) + 0.42 for entry in legend]
    columns = next(
        n for n in (3, 2, 1) if n == 1 or sum(map(max, _split(widths, n))) <= WIDTH - 0.1
    )
    below = BELOW + LINE * math.ceil(len(legend) / columns) + 0.05 * bool(legend)
    total = TOP + height + below
    figure = Figure(figsize=(width, total))
    figure.text(0.02, 1 - 0.19 / total, shortened(title, width - 0.7), size=9.5)
    if legend:
        figure.legend(
            [Line2D([], [], **stroke(entry)) for entry in legend],
            [entry.label for entry in legend],
            loc="lower center",
            ncols=columns,
            frameon=False,
            borderaxespad=0,
            columnspacing=0.8,
            handlelength=2.4,
            handletextpad=0.5,
            labelspacing=0.35,
        )
    box = left / width, below / total, 1 - (left + right) / width, height / total
    return figure.add_axes(box)


def _split(widths: list[float], columns: int) -> list[Any]:
    return [part for part in np.array_split(widths, columns) if len(part)]


def stroke(entry: Look) -> dict[str, Any]:
    return {"color": entry.color, "marker": entry.marker, "linestyle": entry.linestyle}


def share_axis(axis: Any, label: str) -> None:
    axis.set_ticks([0, 0.25, 0.5, 0.75, 1], ["0", "25", "50", "75", "100"])
    axis.set_label_text(f"{label}, %")
    axis.axes.set(**{f"{axis.axis_name}lim": (-0.04, 1.04)})


def log_axis(axis: Any, label: str, low: float, high: float) -> None:
    """At most six ticks, all powers of ten; minor ticks would triple the time to draw."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    axis.axes.minorticks_off()
    first, last = math.ceil(math.log10(low)), math.floor(math.log10(high))
    exponents = range(first, last + 1, max(1, math.ceil((last - first + 1) / 6)))
    texts = [f"{10.0**e:g}" if -2 <= e <= 3 else power_of_ten(e) for e in exponents]
    axis.set_ticks([10.0**exponent for exponent in exponents], texts)
    axis.set_label_text(label)
    axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})


def picture(axes: Axes, name: str, alt: str) -> Picture:
    """Save the figure. Only the letters and digits of `name` reach the file system."""
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure = axes.get_figure()
    assert isinstance(figure, Figure)
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    name = "-".join(re.findall("[a-z0-9]+", name.lower()))[:60]
    return Picture(name, alt, svg.getvalue(), pdf.getvalue())
