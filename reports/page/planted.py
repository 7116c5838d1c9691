"""Success against the settings of a planted study."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from reports.page.canvas import Picture, panel, picture, share_axis, stroke
from reports.page.study_figures import Looks
from simulations.analysis.results import Results
from simulations.storage.manifest import spelt


def success(results: Results, looks: Looks) -> Iterator[Picture]:
    """The setting with the most values goes across, and the others make the panels."""
    rates = results.summary.set_index(["algorithm", "problem"]).sort_index()
    for number, ((model, title, across), ticks) in enumerate(_panels(results).items(), start=1):
        shown = {a: look for a, look in looks.items() if (a, next(iter(ticks))) in rates.index}
        axes = panel(title or model, list(shown.values()), height=1.4)
        for order, (label, look) in enumerate(shown.items()):
            rate, *ends = (
                rates.loc[label].loc[list(ticks), ["rate", "rate_low", "rate_high"]].T.values
            )
            x = np.arange(len(ticks)) + 0.4 * ((order + 0.5) / len(shown) - 0.5)  # side by side
            axes.errorbar(x, rate, np.abs(ends - rate), elinewidth=0.7, **stroke(look))
        axes.set_xticks(range(len(ticks)), list(ticks.values()))
        axes.set(xlabel=across, xlim=(-0.5, len(ticks) - 0.5))
        share_axis(axes.yaxis, "Success")
        alt = f"Success on {model} {title} against {across or 'algorithm'}, with 95% intervals"
        yield picture(axes, f"planted {number} {title}", alt)


def _panels(results: Results) -> dict[tuple[str, str, str], dict[str, str]]:
    """For each model, title and setting across: each problem's value of that setting."""
    panels: dict[tuple[str, str, str], dict[str, str]] = defaultdict(dict)
    models = defaultdict(list)
    for facts in results.planted:
        models[facts.planted_in].append(facts)
    for model, own in models.items():
        sizes = {key: len({facts.settings[key] for facts in own}) for key in own[0].settings}
        across = max(sizes, key=sizes.__getitem__, default="")
        for facts in own:
            title = spelt({key: value for key, value in facts.settings.items() if key != across})
            title = f"{model} {title}" if len(models) > 1 else title
            panels[model, title, across][facts.name] = str(facts.settings.get(across, ""))
    return panels
