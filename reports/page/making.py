"""The two ways to a report: gathering its evidence afresh, and taking it from the store."""

from dataclasses import replace
from multiprocessing.pool import ThreadPool
from pathlib import Path

from hrem_core.contract import split_reference
from reports.page.evidence import ATTACHMENT, Evidence, Verification, stored_evidence
from reports.page.writing import Figures, draw, write_report
from reports.text import printable
from reports.verdicts import print_findings, print_verdict
from simulations.algorithms import ALGORITHMS
from simulations.folder import Folder
from simulations.results import Results
from simulations.study import Study
from verification.registry import DEFAULT_TIMEOUT


def make_report(study: Study, results: Results, folder: Folder) -> Evidence:
    """Check the reference and the study's candidates, store the evidence, and write the report."""
    # The checks run in child processes, so this one draws meanwhile. Unlike an executor, a
    # ThreadPool does not hold up Ctrl-C.
    with ThreadPool(1) as pool:
        drawing = pool.apply_async(_experiment_and_draw, [results])
        verifications = [_verify(None, None, study, folder.path)]
        for name, reference in candidates(study).items():
            verifications.append(_verify(name, reference, study, folder.path))
        evidence, figures = drawing.get()
    evidence.verifications = verifications
    folder.attach(ATTACHMENT, evidence.model_dump_json())
    write_report(results, evidence, figures, folder)
    return evidence


def remake_report(results: Results, folder: Folder) -> Evidence:
    """Write the report of a stored study. This runs nothing."""
    evidence = stored_evidence(results)
    write_report(results, evidence, draw(results, evidence), folder)
    for verified in evidence.verifications:
        print(printable(f"Stored verdicts on {verified.subject}:"), end="")
        print_findings(verified.checks)
    return evidence


def candidates(study: Study) -> dict[str, str]:
    """Each candidate whose function the study runs: its name there, and how to load it here."""
    found = {}
    for entry in study.algorithm or ():
        if entry.name not in ALGORITHMS:
            source, function = split_reference(entry.name)
            owner = f":{function}".rpartition(".")[0]
            file = entry.folder / source
            found[source + owner] = f"{file if file.is_file() else source}{owner}"
    return found


def _verify(name: str | None, reference: str | None, study: Study, out: Path) -> Verification:
    from verification.runner import verify

    verified = Verification(candidate=name, checks=[])
    print(printable(f"Checking {verified.subject}"), flush=True)
    timeout = study.timeout if name else DEFAULT_TIMEOUT
    checks = verify(reference, seed=study.seed, timeout=timeout, out=out, on_result=print_verdict)
    print_findings(checks)
    print()
    for check in checks:
        message, expected, actual = map(printable, (check.message, check.expected, check.actual))
        shown = replace(check, message=message, expected=expected, actual=actual)
        verified.checks.append(replace(shown, case=None, seconds=0.0))
    return verified


def _experiment_and_draw(results: Results) -> tuple[Evidence, Figures]:
    from reports.page.experiments import landscape, side_study

    has_valley = any(
        p.name == "valley" and p.kind == "certified" for p in results.problems.values()
    )
    evidence = Evidence(
        side_study=side_study(results), landscape=landscape() if has_valley else None
    )
    return evidence, draw(results, evidence)
