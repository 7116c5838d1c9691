"""The two ways to a report: gathering its evidence afresh, and taking it from the store."""

from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from reports.evidence import ATTACHMENT, Evidence, Verification, stored_evidence
from reports.terminal.verdicts import conclusion, print_findings, print_inventory, print_verdict
from reports.text import notify, printable
from simulations.algorithms.registry import ALGORITHMS, is_users_function
from simulations.analysis.results import Results
from simulations.storage.folder import Folder
from simulations.study.schema import Study
from verification.isolation.loading import split_reference
from verification.isolation.source import Source
from verification.verdict import Verdict


def check_users_code(study: Study, out: Path) -> list[Verification]:
    """Check each model and candidate that the study names, and print the verdicts."""
    from verification import runner  # a report that is only rebuilt does without it

    verifications = []
    for name, source in dict(users_code(study)).items():
        given: dict[str, Any] = {"command" if source.is_command else "candidate": source.reference}
        checks = runner.verify(
            **given,
            seed=study.seed,
            timeout=study.timeout,
            out=out,
            on_load=print_inventory,
            on_result=print_verdict,
            notify=notify,
        )
        print_findings(checks, source=source)
        print(flush=True)
        verifications.append(_verification(name, checks))
    return verifications


def users_code(study: Study) -> Iterator[tuple[str, Source]]:
    """Each one's name in the study, and how to load it from here."""

    def located(reference: str, folder: Path) -> Source:
        file = split_reference(reference)[0]
        return Source(str(folder / reference) if (folder / file).is_file() else reference)

    for problem in study.problem or ():
        if problem.command:
            yield problem.name, Source(problem.command, is_command=True)
        elif isinstance(problem.model, str) and problem.data is None:
            yield problem.model, located(problem.model, problem.folder)
    for entry in study.algorithm or ():
        if entry.name not in ALGORITHMS and not is_users_function(entry.name):
            source, function = split_reference(entry.name)
            name = source + f":{function}".rpartition(".")[0]
            yield name, located(name, entry.folder)


def make_report(results: Results, verifications: list[Verification], folder: Folder) -> Evidence:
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


def reference_parts(results: Results) -> list[str]:
    """The prefixes of the checks of our own code that bear on this study."""
    names = {facts.name for facts in results.algorithms.values()}
    parts = ["kl", "em"] if any(facts.hidden for facts in results.problems.values()) else []
    return parts + [search for search in ("solis-wets", "hrem") if search in names]


def remake_report(results: Results, folder: Folder) -> Evidence:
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


def _draw(results: Results) -> tuple[Evidence, Any]:
    from reports.page.writing import draw

    evidence, valley = Evidence(), results.problems.get("valley")
    if valley and valley.is_catalogued and results.labels_of("hrem"):
        from reports.valley import landscape

        evidence.landscape = landscape()
    return evidence, draw(results, evidence)
