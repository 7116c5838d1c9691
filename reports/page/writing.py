"""Putting the report together, and writing its files."""

import re
import unicodedata
from base64 import b64encode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from reports.page import canvas, study_figures, theory, theory_figures, wording
from reports.page.evidence import Evidence
from reports.page.findings import findings
from reports.page.latex import to_latex
from reports.page.tables import tables
from reports.text import printable
from simulations.algorithms import ALGORITHMS
from simulations.csvfiles import write_csv
from simulations.folder import Folder
from simulations.results import Results

PAGE = "report.html"

Figures = dict[str, list[canvas.Picture]]


def draw(results: Results, evidence: Evidence) -> Figures:
    """Every figure. None of them depends on the verdicts."""
    sigmas = theory.sigma_rates(results, evidence)
    with canvas.theme():
        looks = canvas.looks(results.algorithms)
        return {
            "rates": list(study_figures.rates(results, looks)),
            "budgets": list(study_figures.budgets(results, looks)),
            "tolerances": list(study_figures.tolerances(results, looks)),
            "traces": list(study_figures.traces(results, looks)),
            "landscape": list(theory_figures.landscape(evidence.landscape, results, looks)),
            "sigma": list(theory_figures.sigma(sigmas, results, looks)),
            "dimension": list(theory_figures.dimension(results, looks)),
        }


def write_report(results: Results, evidence: Evidence, figures: Figures, folder: Folder) -> None:
    """All is made before anything is written, and the page comes last."""
    bounds, sigmas = theory.bounds(results), theory.sigma_rates(results, evidence)
    shown = tables(results, evidence, bounds, sigmas)
    page = _templates().get_template(PAGE)
    html = page.render(
        results=results,
        study=results.study,
        evidence=evidence,
        findings=findings(results, evidence, bounds, sigmas),
        tables=shown,
        figures=figures,
        colours=canvas.colours(results.algorithms),
        descriptions={name: algorithm.description for name, algorithm in ALGORITHMS.items()},
        swept=wording.listed(theory.own_sweep(results)),
        traced=study_figures.traced(results),
    )

    files = {f"tables/{name}.tex": to_latex(table).encode() for name, table in shown.items()}
    for picture in (picture for group in figures.values() for picture in group):
        files[f"figures/{picture.name}.svg"] = picture.svg
        files[f"figures/{picture.name}.pdf"] = picture.pdf
    files[PAGE] = html.encode()
    frames = {f"tables/{name}.csv": table.data for name, table in shown.items()}
    frames["tables/distributions.csv"] = results.distributions
    frames["tables/traces.csv"] = results.traces
    folder.claim([*frames, *files])
    for name, frame in frames.items():
        with folder.writing(name) as path:
            write_csv(frame, path)
    for name, content in files.items():
        with folder.writing(name) as path:
            path.write_bytes(content)


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("reports.page"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
    )
    templates.filters["base64"] = lambda data: Markup(b64encode(data).decode())
    templates.filters["raised"] = _raised
    templates.filters["counted"] = wording.counted
    templates.filters["amount"] = wording.amount
    return templates


def _raised(text: str) -> Markup:
    """Exponents as <sup>, since most fonts draw the raised digits too small to read."""
    safe = str(escape(printable(text)))
    return Markup(
        re.sub(wording.RAISED, lambda m: f"<sup>{unicodedata.normalize('NFKC', m[0])}</sup>", safe)
    )
