"""The public functions: run the checks on an implementation, or replay one case."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from hrem_core.errors import InputError, unknown_name
from hrem_core.support.cores import usable_cores
from verification.engine import counterexamples
from verification.engine.session import OURS, Session
from verification.isolation.source import Source
from verification.registry import CHECKS, DEFAULT_TIMEOUT, PROFILES, select
from verification.verdict import CheckInfo, Inventory, Verdict, Verdicts

PathText = str | os.PathLike[str]


def verify(
    candidate: Any = None,
    *,
    command: str | None = None,
    premises_only: bool = False,
    only: str | Iterable[str] = (),
    profile: str = "default",
    seed: int = 0,
    timeout: float = DEFAULT_TIMEOUT,
    out: PathText | None = "hrem-out",
    jobs: int | None = None,
    fail_fast: bool = False,
    on_result: Callable[[Verdict], object] | None = None,
    on_load: Callable[[Inventory], object] | None = None,
    notify: Callable[[str], object] | None = None,
) -> Verdicts:
    """Run the checks that apply to a model or a candidate.

    Parameters
    ----------
    candidate : str, path, module or object, optional
        `file.py`, `file.R` or `package.module`, with an optional `:attribute`; or the thing
        itself. By default, the reference implementation.
    command : str, optional
        A program that speaks the protocol, in place of `candidate`.
    premises_only : bool
        Leave out the paper-level checks.
    only : str or list of str
        Ids of checks, or their prefixes such as "subject".
    profile : "quick", "default" or "thorough"
    seed : int
    timeout : float
        Seconds without an answer, after which the code has hung.
    out : path or None
        The folder for counterexamples. With None, they are not saved.
    jobs : int, optional
        Child processes. By default one for each core, up to 4.
    fail_fast : bool
        Stop at the first failure.
    on_result, on_load, notify : callable, optional
        Called with each verdict in turn, with the names that were found, and with news of progress.

    Returns
    -------
    list of Verdict
        One for each check. Each has `id`, `status`, `examples`, `message` and `counterexample`.

    Raises
    ------
    ValueError
        If the input cannot be used, or there is nothing to judge.
    """
    source = choose_source(candidate, command) or Source(OURS)
    if profile not in PROFILES:
        raise unknown_name("profile", profile, PROFILES)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    folder = None if out is None else Path(out)
    if folder and any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} is not a folder")
    only = [only] if isinstance(only, str) else list(only)
    chosen = select(only, premises_only)
    results = Verdicts()
    # The session ends first, so that after an error or Ctrl-C no thread waits for a child.
    with (
        ThreadPoolExecutor(jobs or _cores()) as threads,
        Session(source, timeout, notify) as session,
    ):
        infos = applicable(chosen, session, only)
        results.inventory = session.inventory
        if on_load:
            on_load(session.inventory)

        def run(info: CheckInfo) -> Verdict:
            return _run(session, info, source, folder, f"{seed} {info.id}", PROFILES[profile])

        for result in threads.map(run, infos):
            result = _reported_once(result, results)
            if result.status == "failed" and folder:
                path = counterexamples.save(result, source, folder)
                result = replace(result, counterexample=str(path))
            results.append(result)
            if on_result:
                on_result(result)
            if fail_fast and result.status == "failed":
                break
    return results


def replay(
    path: PathText,
    candidate: Any = None,
    *,
    command: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Verdict:
    """Judge a saved counterexample again.

    Parameters
    ----------
    path : path
        A file that `verify` wrote.
    candidate, command, timeout
        As for `verify`. Code that a file names is never run, so one of the first two is needed,
        unless the counterexample is the reference's.

    Returns
    -------
    Verdict
    """
    stored = counterexamples.read(Path(path))
    infos = {info.id: info for info in CHECKS}
    if stored.check not in infos:
        raise unknown_name("check", stored.check, infos)
    source = choose_source(candidate, command)
    if source is None and stored.source not in (Source(OURS), Source(f"{OURS}:plus")):
        option = "--exec " * stored.source.is_command
        raise InputError(
            f"{path} came from {option}{stored.source.reference!r}; code that a file names is "
            f"never run, so give it again: hrem replay FILE {option}CANDIDATE"
        )
    source = source or stored.source
    with Session(source, timeout) as session:
        [info] = applicable([infos[stored.check]], session)
        try:
            result = session.run(info, encoded=stored.case)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return replace(result, counterexample=str(path)) if result.status == "failed" else result


def choose_source(candidate: Any, command: str | None) -> Source | None:
    """The source that the arguments name, if any."""
    if command is None:
        return None if candidate is None else Source.of(candidate)
    if candidate is not None:
        raise InputError("give a candidate or --exec, not both")
    return Source(command, is_command=True)


def applicable(
    chosen: list[CheckInfo], session: Session, only: Iterable[str] = ()
) -> list[CheckInfo]:
    """The chosen checks whose function is defined. Each name in `only` must match one of them."""
    inventory = session.inventory
    for group in [chosen, *map(select, only)]:
        if not any(info.needs in inventory.needs for info in group):
            needed = " or ".join(dict.fromkeys(info.needs for info in group))
            raise InputError(f"nothing to judge: {inventory.source} does not define {needed}")
    return [info for info in chosen if info.needs in inventory.needs]


def _run(
    session: Session, info: CheckInfo, source: Source, out: Path | None, seed: str, effort: float
) -> Verdict:
    saved, notes = {}, []
    for path in counterexamples.saved(info.id, source, out) if out else []:
        try:
            saved[str(path)] = counterexamples.read(path).case
        except InputError as error:
            notes.append(f"left out: {error}")
    result = session.run(info, saved=saved, seed=seed, effort=effort)
    return replace(result, message="; ".join(filter(None, [result.message, *notes])))


def _reported_once(result: Verdict, earlier: list[Verdict]) -> Verdict:
    """Each check of a model takes for granted that those before it hold."""
    causes = [e.id for e in earlier if e.status == "failed" and e.id.startswith("subject.")]
    if not causes or result.status in ("passed", "skipped") or not result.id.startswith("subject."):
        return result
    message = f"no verdict until {causes[0]} holds"
    return Verdict(result.id, result.level, result.statement, "skipped", message=message)


def _cores() -> int:
    """At most 4: each child pays for its own imports."""
    return min(4, usable_cores())
