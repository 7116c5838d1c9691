"""The public functions: run the checks on an implementation, or replay one case."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from hrem_core.cores import usable_cores
from hrem_core.errors import InputError, unknown_name
from verification import counterexamples
from verification.registry import CHECKS, DEFAULT_TIMEOUT, PROFILES, select
from verification.results import CheckInfo, Result
from verification.session import Session, Target

REFERENCE = "hrem_core.reference"
PathText = str | os.PathLike[str]


def verify(
    candidate: PathText | None = None,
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
    on_result: Callable[[Result], object] | None = None,
) -> list[Result]:
    """Run the checks that apply to a candidate or subject, by default to the reference.

    `command` is the program of `--exec`. `only` holds ids or their dotted prefixes. `timeout` is
    for one case. Counterexamples go under `out`, and nowhere if it is None. `on_result` is called
    in this thread, in the registry's order. What cannot be judged raises `InputError`.
    """
    target = choose_target(candidate, command) or Target(REFERENCE)
    if profile not in PROFILES:
        raise unknown_name("profile", profile, PROFILES)
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    folder = None if out is None else Path(out)
    if folder and any(path.is_file() for path in (folder, *folder.parents)):
        raise InputError(f"{folder} is not a folder")
    chosen = select(only, premises_only)
    results: list[Result] = []
    # The session ends first, so that after an error or Ctrl-C no thread waits for a child.
    with ThreadPoolExecutor(jobs or _cores()) as threads, Session(target, timeout) as session:

        def run(info: CheckInfo) -> Result:
            return _run(session, info, target, folder, f"{seed} {info.id}", PROFILES[profile])

        for result in threads.map(run, applicable(chosen, session, target)):
            results.append(result)
            if on_result:
                on_result(result)
            if fail_fast and result.status == "failed":
                break
    return results


def replay(
    path: PathText,
    candidate: PathText | None = None,
    *,
    command: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> Result:
    """Judge a saved case again, by default on the candidate that the file names."""
    stored = counterexamples.read(Path(path))
    infos = {info.id: info for info in CHECKS}
    if stored.check not in infos:
        raise unknown_name("check", stored.check, infos)
    target = choose_target(candidate, command)
    if target is None and stored.target.is_command:
        raise InputError(
            f"{path} came from --exec {stored.target.reference!r}; a command in a file is never "
            "run, so give --exec again"
        )
    target = target or stored.target
    with Session(target, timeout) as session:
        [info] = applicable([infos[stored.check]], session, target)
        try:
            result = session.run(info, encoded=stored.case)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    return replace(result, counterexample=str(path)) if result.status == "failed" else result


def choose_target(candidate: PathText | None, command: str | None) -> Target | None:
    """The target that the arguments name, if any."""
    if command is None:
        return None if candidate is None else Target(os.fspath(candidate))
    if candidate is not None:
        raise InputError("give a candidate or --exec, not both")
    return Target(command, is_command=True)


def applicable(chosen: list[CheckInfo], session: Session, target: Target) -> list[CheckInfo]:
    """The chosen checks whose function the target defines; at least one."""
    if infos := [info for info in chosen if info.needs in session.functions]:
        return infos
    needed = " or ".join(dict.fromkeys(info.needs for info in chosen))
    raise InputError(f"nothing to judge: {target.reference} does not define {needed}")


def _run(
    session: Session, info: CheckInfo, target: Target, out: Path | None, seed: str, effort: float
) -> Result:
    saved, notes = {}, []
    for path in counterexamples.saved(info.id, target, out) if out else []:
        try:
            saved[str(path)] = counterexamples.read(path).case
        except InputError as error:
            notes.append(f"left out: {error}")
    result = session.run(info, saved=saved, seed=seed, effort=effort)
    result = replace(result, message="; ".join(filter(None, [result.message, *notes])))
    if result.status != "failed" or out is None:
        return result
    return replace(result, counterexample=str(counterexamples.save(result, target, out)))


def _cores() -> int:
    """At most 4: each child pays for its own imports."""
    return min(4, usable_cores())
