"""Putting the report together, and writing its files."""

import re
import unicodedata
from base64 import b64encode
from itertools import chain

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from reports import wording
from reports.evidence import Evidence
from reports.findings import check_line, findings
from reports.fit_findings import featured, fit_findings
from reports.page import canvas, fit_figures, planted, study_figures, theory_figures
from reports.page.latex import to_latex
from reports.page.tables import parameters, tables
from reports.planted import planted_findings
from reports.text import printable
from simulations.algorithms.registry import ALGORITHMS
from simulations.analysis import theory
from simulations.analysis.results import Results
from simulations.storage.csvfiles import write_csv
from simulations.storage.folder import PAGE, Folder

Figures = dict[str, list[canvas.Picture]]


def draw(results: Results, evidence: Evidence) -> Figures:
    """Every figure. None of them depends on the verdicts."""
    with canvas.theme():
        looks = canvas.looks(results.algorithms)
        figures = {
            "overview": study_figures.overview(results, looks),
            "planted": planted.success(results, looks),
            "tolerances": study_figures.tolerances(results, looks),
            "budgets": study_figures.budgets(results, looks),
            "finals": study_figures.finals(results, looks),
            "traces": study_figures.traces(results, looks),
            "landscape": theory_figures.landscape(evidence.landscape, results, looks),
            "sigma": theory_figures.sigma(_sigma_rates(results, evidence), results, looks),
        }
        for number, facts in enumerate(results.problems.values(), start=1):
            if facts in results.own_fitted:
                figures[f"problem {facts.name}"] = chain(
                    fit_figures.fit(results, facts, number),
                    fit_figures.optima(results, facts, number),
                )
        return {name: list(pictures) for name, pictures in figures.items()}


def write_report(results: Results, evidence: Evidence, figures: Figures, folder: Folder) -> None:
    """All is made before anything is written, and the page comes last."""
    bounds, sigmas = theory.bounds(results), _sigma_rates(results, evidence)
    shown = tables(results, evidence, bounds, sigmas)
    own = results.own_fitted
    line, is_alarming = check_line(results, evidence)
    names = dict.fromkeys(f.planted_in or f.family or f.name for f in results.problems.values())
    title = "Convergence report"
    html = (
        _templates()
        .get_template(PAGE)
        .render(
            title=title if results.has_catalogue else f"{title}: {wording.listed(names, 3)}",
            results=results,
            study=results.study,
            evidence=evidence,
            check_line=line,
            is_alarming=is_alarming,
            findings=findings(results, bounds, sigmas),
            planted=list(planted_findings(results)),
            featured=featured(results),
            own={f.name: list(fit_findings(results, f)) for f in own},
            parameters={facts.name: parameters(results, facts.name) for facts in own},
            collapse_rules=dict.fromkeys(
                facts.collapse_rule for facts in own if facts.collapse_rule
            ),
            tables=shown,
            figures=figures,
            colours=canvas.colours(results.algorithms),
            descriptions={name: algorithm.description for name, algorithm in ALGORITHMS.items()},
            traced=study_figures.traced(results),
        )
    )

    files = {f"tables/{name}.tex": to_latex(table).encode() for name, table in shown.items()}
    for picture in (picture for group in figures.values() for picture in group):
        files[f"figures/{picture.name}.svg"] = picture.svg
        files[f"figures/{picture.name}.pdf"] = picture.pdf
    files[PAGE] = html.encode()
    frames = {f"tables/{name}.csv": table.data for name, table in shown.items()}
    frames["tables/distributions.csv"] = results.distributions
    frames["tables/traces.csv"] = results.traces
    frames["tables/finals.csv"] = results.finals
    for name, frame in frames.items():
        with folder.writing(name) as path:
            write_csv(frame, path)
    for name, content in files.items():
        with folder.writing(name) as path:
            path.write_bytes(content)


def _sigma_rates(results: Results, evidence: Evidence) -> pd.DataFrame:
    return theory.sigma_rates(results, [point.model_dump() for point in evidence.side_study])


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
