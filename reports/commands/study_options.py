"""What `hrem simulate` and `hrem report` share: the study options and the progress bar."""

import argparse
import gc
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from hrem_core.errors import InputError
from hrem_core.models.latent.catalogue import BUILT_IN_MODELS
from reports.text import notify

if TYPE_CHECKING:
    from simulations.analysis.results import Results
    from simulations.storage.folder import Folder
    from simulations.study.plan import Plan
    from simulations.study.schema import Study

LOG_SECONDS = 5

_NAMES = {"nargs": "+", "action": "extend", "metavar": "NAME"}
_OPTIONS: dict[str, dict[str, Any]] = {
    "problem": _NAMES
    | {"help": "of the catalogue or the study file; or your model, FILE.py or FILE.R"},
    "exec": {"metavar": "COMMAND", "help": "your model, as a program that speaks the protocol"},
    "algorithm": _NAMES | {"help": "see `hrem list algorithms`; or your own, FILE.py:FUNCTION"},
    "baseline": {
        "metavar": "NAME",
        "help": "the algorithm to compare the others with (default: em)",
    },
    "data": {"metavar": "FILE", "help": "study your own table (CSV or .xlsx)"},
    "inputs": _NAMES | {"metavar": "COLUMN", "help": "its columns to use (default: all)"},
    "model": {"metavar": "NAME", "help": f"to fit to the table: {', '.join(BUILT_IN_MODELS)}"},
    "components": _NAMES
    | {"metavar": "K", "type": int, "help": "the numbers of components to try"},
    "covariance": {"metavar": "full|tied|diag|spherical", "help": "of Gaussians (default: full)"},
    "weight": {"metavar": "COLUMN", "help": "how often each row occurred"},
    "sequence": {"metavar": "COLUMN", "help": "tells a hidden Markov model's sequences apart"},
    "planted": _NAMES
    | {
        "nargs": "*",
        "metavar": "NAME=VALUES",
        "help": "draw each run's data from a known truth, as in --planted rows=100,1000 gap=1,2",
    },
    "target": {"metavar": "COLUMN", "help": "fit the paper's perceptron to this column of labels"},
    "hidden": {"metavar": "M", "type": int, "help": "the perceptron's hidden units"},
    "runs": {
        "metavar": "N",
        "type": int,
        "help": "for each problem and algorithm (default: 200, or fewer on costly models)",
    },
    "budget": {
        "metavar": "PASSES",
        "type": int,
        "help": "for each run (default: 10000, or fewer on costly models)",
    },
    "tolerance": {"metavar": "T", "type": float, "help": "success is K - K* <= T (default: 1e-3)"},
    "seed": {"metavar": "N", "type": int, "help": "(default: 0)"},
    "start": {
        "metavar": "KIND",
        "help": "for perceptrons box (default) or small; "
        "for mixtures mix (default), kmeans, kmeans++ or random",
    },
    "timeout": {
        "metavar": "S",
        "type": float,
        "help": "your code has hung after this many seconds without a pass (default: 20)",
    },
    "jobs": {"metavar": "N", "type": int, "help": "worker processes (default: one a core)"},
    "scheduler": {"metavar": "ADDRESS", "help": "run on this Dask cluster instead"},
}
_STUDY_KEYS = ("runs", "budget", "tolerance", "seed", "start", "timeout", "baseline")
_MIXTURE_KEYS = ("model", "components", "covariance", "weight", "sequence")
_TABLE_KEYS = ("data", "inputs", *_MIXTURE_KEYS, "target", "hidden")


def add_study_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study",
        nargs="?",
        metavar="STUDY",
        help="your model, FILE.py or FILE.R; or a TOML study file, which options override",
    )
    for name, option in _OPTIONS.items():
        parser.add_argument(f"--{name}", **option)
    parser.add_argument("--out", metavar="DIR", help="the output folder (default: hrem-out)")
    parser.add_argument("--ioh", action="store_true", help="also export to OUT/ioh for IOHanalyzer")


def given_study_options(arguments: argparse.Namespace) -> list[str]:
    """The options given that say what to run, or how."""
    given = [f"--{name}" for name in _OPTIONS if getattr(arguments, name) is not None]
    return ["STUDY", *given] if arguments.study else given


def out_folder(arguments: argparse.Namespace) -> Path:
    return Path(arguments.out or "hrem-out")


def plan_from(arguments: argparse.Namespace) -> "Plan":
    """The study that the arguments ask for, checked. Nothing is written."""
    from simulations.running.executors import job_count
    from simulations.study.plan import make_plan

    job_count(arguments.jobs)
    plan = make_plan(_study_from(arguments), portable=arguments.scheduler is not None)
    for guess in plan.manifest.guesses():
        notify(guess)
    return plan


def simulate(
    plan: "Plan",
    folder: "Folder",
    arguments: argparse.Namespace,
    then: str = "simulations.analysis.results",
) -> "Results":
    """Run or resume the study, and write its tables. Meanwhile, import the module for `then`."""
    from rich import progress
    from rich.console import Console

    from simulations.run import judge, run_and_store

    console = Console(stderr=True)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    bar = progress.Progress("Runs", *columns, console=console, refresh_per_second=4)
    task = bar.add_task("", total=len(plan.cells) * plan.study.runs)

    due = time.monotonic() + LOG_SECONDS
    importing = Thread(target=import_module, args=[then], daemon=True)

    def advance(done: int, total: int) -> None:
        nonlocal due
        if not console.is_terminal and time.monotonic() > due:  # a file shows no bar
            due = time.monotonic() + LOG_SECONDS
            notify(f"{done:,} of {total:,} runs are made.")
        if done >= len(plan.cells) and not importing.ident:  # the first runs come first
            importing.start()
        bar.update(task, completed=done)
        bar.start()  # not before, so that a refusal is one line

    try:
        run_and_store(plan, folder, arguments.jobs, arguments.scheduler, advance)
    except KeyboardInterrupt:
        notify("The finished runs are stored, and the same command resumes.")
        raise
    finally:
        if bar.live.is_started:
            bar.stop()
    importing.join()
    gc.freeze()  # collections, one at each test of significance, need not walk all those modules
    results = judge(folder)
    export(folder, results, arguments)
    return results


def export(folder: "Folder", results: "Results", arguments: argparse.Namespace) -> None:
    """Write the exports that were asked for."""
    if arguments.ioh:
        from simulations.analysis.ioh import export_ioh

        notify(f"Exported to {export_ioh(folder, results)} in the IOHprofiler format.")


def _study_from(arguments: argparse.Namespace) -> "Study":
    from simulations.study.file import read_study
    from simulations.study.schema import Study, is_model_reference

    path = arguments.study
    problems, algorithms = (
        list(dict.fromkeys(names or ())) for names in (arguments.problem, arguments.algorithm)
    )
    for names, endings in ((problems, (".toml",)), (algorithms, (".toml", ".py", ".r"))):
        # In `--problem xor study.toml`, the option has taken the file for one more name.
        if path is None and len(names) > 1 and names[-1].lower().endswith(endings):
            path = names.pop()
    planted = None if arguments.planted is None else list(arguments.planted)
    if path is None and planted and "=" not in planted[-1] and "." in planted[-1]:
        path = planted.pop()
    study = Study() if path is None else read_study(path)
    keys = {key: value for key in _STUDY_KEYS if (value := getattr(arguments, key)) is not None}
    problems = _chosen(problems, study.problem or []) + _table(arguments)
    if arguments.exec is not None:
        problems.append({"name": arguments.exec, "command": arguments.exec})
    if path is not None and is_model_reference(path):  # a model is studied beside what options name
        problems = [path, *(p for p in problems if getattr(p, "name", None) != path)]
    if planted is not None:
        problems = _planted(problems or study.problem or [], planted)
    if problems:
        keys["problem"] = problems
    if algorithms:
        keys["algorithm"] = _chosen(algorithms, study.algorithm or [])
    return study.replace(**keys)


def _planted(problems: list[Any], words: list[str]) -> list[Any]:
    """The problems, with these settings over any that they have."""
    from simulations.study.schema import Study

    if not problems:
        raise InputError("--planted needs a model: a file of yours, or --model and --components")
    settings: dict[str, list[Any]] = {}
    for word in words:
        name, _, values = word.partition("=")
        if not name or not all(values.split(",")):
            raise InputError(f"--planted takes NAME=VALUE[,VALUE...], as rows=10,100, not {word!r}")
        settings.setdefault(name, []).extend(map(_value, values.split(",")))
    planted: list[Any] = []
    for entry in Study(problem=problems).problem or ():
        keys = dict(entry) | {"planted": (entry.planted or {}) | settings}
        planted += Study(entry.folder, problem=[keys]).problem or ()
    return planted


def _value(text: str) -> bool | int | float | str:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def _chosen(names: list[str], entries: list[Any]) -> list[Any]:
    """The study file's entries of each name, or else the name itself."""
    return [e for name in names for e in [e for e in entries if e.name == name] or [name]]


def _table(arguments: argparse.Namespace) -> list[Any]:
    keys = {key: getattr(arguments, key) for key in _TABLE_KEYS}
    given = {key: value for key, value in keys.items() if value is not None}
    if not given:
        return []
    if arguments.planted is not None:
        return [{"name": arguments.model or "table", **given, "planted": {}}]
    if not given.keys() - {"data", "inputs"} and "data" in given:
        raise InputError(
            "--data needs --model and --components for a mixture, "
            "or --target and --hidden for a perceptron"
        )
    is_perceptron = not given.keys() & _MIXTURE_KEYS
    needed = ("data", "target", "hidden") if is_perceptron else ("data", "model", "components")
    if missing := [f"--{key}" for key in needed if key not in given]:
        raise InputError(f"--{next(iter(given))} needs {' and '.join(missing)} too")
    return [{"name": Path(arguments.data).stem or "table", **given}]
