"""The two ways to a report: gathering its evidence afresh, and taking it from the store."""

from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reports.evidence import ATTACHMENT, Evidence, Verification, stored_evidence
from reports.terminal.verdicts import conclusion, print_findings, print_names, print_verdict
from reports.text import notify, printable
from simulations.algorithms.registry import OWN, function_name
from simulations.storage.folder import Folder
from simulations.study.plan import Plan
from verification.isolation.source import Source
from verification.verdict import Verdict

if TYPE_CHECKING:  # it imports pandas, which the first runs need not wait for
    from simulations.analysis.results import Results


def check_users_code(plan: Plan, out: Path) -> list[Verification]:
    """Check each model and candidate of the study, and print the verdicts."""
    from verification import runner  # a report that is only rebuilt does without it

    study, verifications = plan.study, []
    for source in dict.fromkeys(users_code(plan)):
        checks = runner.verify(
            source,
            seed=study.seed,
            timeout=study.timeout,
            out=out,
            on_load=print_names,
            on_result=print_verdict,
            notify=notify,
        )
        print_findings(checks, source=source)
        print(flush=True)
        verifications.append(_verification(source.reference, checks))
    return verifications


def users_code(plan: Plan) -> Iterator[Source]:
    """Each model with the study's data, and the module or the object that holds each candidate."""
    yield from (problem.source for problem in plan.problems if problem.source)
    for planned in plan.algorithms:
        if (source := planned.source) and (form := planned.facts.form) != OWN:
            if function_name(source.reference) == form:
                yield replace(source, reference=source.reference.removesuffix(form)[:-1])
            else:
                notify(f"{source.reference} is not checked: the checks look for the name {form}.")


def make_report(results: "Results", verifications: list[Verification], folder: Folder) -> Evidence:
    """Check those parts of the reference that the study used, store the evidence, and write."""
    from verification import runner

    # The checks run in child processes, so this one draws meanwhile. Unlike an executor, a
    # ThreadPool does not hold up Ctrl-C.
    with ThreadPool(1) as pool:
        drawing = pool.apply_async(_draw, [results])
        if used := reference_parts(results):
            checks = runner.verify(
                only=used, seed=results.study.seed, out=folder.path, notify=notify
            )
            verifications = [*verifications, _verification(None, checks)]
            if any(check.status != "passed" for check in checks):
                print_findings(checks)
            elif results.has_catalogue:
                print(f"hrem's own {', '.join(used)}: {conclusion(checks)}")
        evidence, figures = drawing.get()
    from reports.page.writing import write_report

    evidence.verifications = verifications
    folder.attach(ATTACHMENT, evidence.model_dump_json())
    write_report(results, evidence, figures, folder)
    return evidence


def reference_parts(results: "Results") -> list[str]:
    """The prefixes of the checks of our own code that bear on this study."""
    parts = ["kl", "em"] if any(facts.hidden for facts in results.problems.values()) else []
    if not parts and not results.has_catalogue:  # a report on a user's model is about that model
        return []
    return parts + [search for search in ("solis-wets", "hrem") if results.labels_of(search)]


def remake_report(results: "Results", folder: Folder) -> Evidence:
    """Write the report of a stored study. This runs nothing."""
    from reports.page.writing import draw, write_report

    evidence = stored_evidence(results)
    write_report(results, evidence, draw(results, evidence), folder)
    for verified in evidence.verifications:
        print(printable(f"Stored verdicts on {verified.subject}:"), end="")
        print_findings(
            verified.checks, source=Source(verified.candidate) if verified.candidate else None
        )
    return evidence


def _verification(candidate: str | None, checks: list[Verdict]) -> Verification:
    return Verification(candidate=candidate, checks=list(map(_for_storing, checks)))


def _for_storing(check: Verdict) -> Verdict:
    texts = {key: printable(getattr(check, key)) for key in ("message", "expected", "actual")}
    return replace(check, **texts, case=None, seconds=0.0)  # type: ignore[arg-type]


def _draw(results: "Results") -> tuple[Evidence, Any]:
    from reports.page.writing import draw

    evidence, valley = Evidence(), results.problems.get("valley")
    if valley and valley.is_catalogued and results.labels_of("hrem"):
        from reports.valley import landscape

        evidence.landscape = landscape()
    return evidence, draw(results, evidence)
