"""What a child process does for `verify`: it loads the user's code, and runs checks on it."""

from pkgutil import resolve_name
from typing import Any

from hrem_core.support.heartbeat import HEARTBEAT
from verification.engine.inventory import take_inventory
from verification.engine.trial import Trial
from verification.isolation.models import read_model
from verification.isolation.serve import note
from verification.isolation.source import Source
from verification.registry import CHECKS
from verification.verdict import CheckInfo, Inventory

_judged: dict[str, Any] = {}  # for each function that is defined, what its checks are given
_loaded: Any


def load(source: Source) -> Inventory:
    global _loaded
    inventory, functions = take_inventory(_loaded := source.load(), source)
    # Hypothesis takes constants from loaded modules: load all now, so that order cannot matter.
    for info in CHECKS:
        if info.needs in inventory.needs:
            HEARTBEAT.beat()
            resolve_name(info.home)
    for name, function in functions.items():
        if name in ("kl", "em_step"):
            _judged[name] = resolve_name("verification.checks.perceptron.candidate:Candidate")(
                functions
            )
        else:
            _judged[name] = resolve_name("verification.checks.search.recording:Search")(
                name, function
            )
    return inventory


def open_model(source: Source) -> tuple[str, ...]:
    """Read the loaded model, which may call its step. Returns what had to be guessed."""
    model = read_model(_loaded, source.dataset())
    _judged["step"] = resolve_name("verification.checks.model.subject:Subject")(model)
    return model.guesses


def run_check(info: CheckInfo, request: dict[str, Any]) -> dict[str, Any]:
    """The fields of the verdict. `request` is for `Trial.search` or `Trial.replay`."""
    trial = Trial(resolve_name(info.home), _judged[info.needs], lambda **fields: note(fields))
    return trial.replay(**request) if "encoded" in request else trial.search(**request)
