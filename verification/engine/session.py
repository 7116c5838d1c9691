"""Child processes that have one implementation loaded, and the verdicts that they give."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, Self

from hrem_core.errors import InputError
from verification.engine import worker
from verification.isolation.child import Child, Children, Died, Hung
from verification.isolation.source import Source
from verification.verdict import CheckInfo, Inventory, Verdict

OUTPUT_LIMIT = 50e6  # bytes printed during one check, at the default profile
LOAD_SECONDS = 10.0  # importing may take this long even under a shorter timeout
QUIET_SECONDS = 8.0  # after this long without news, a check says how far it has come
OURS = "hrem_core.reference"


def _say_nothing(message: str) -> None:
    pass


class Session:
    """Runs checks, from any number of threads. A child that dies is replaced."""

    inventory: Inventory

    def __init__(
        self, source: Source, timeout: float, notify: Callable[[str], object] | None = None
    ) -> None:
        if not timeout > 0:
            raise InputError(f"the timeout must be a positive number of seconds, not {timeout}")
        self._source, self._timeout, self._notify = source, timeout, notify or _say_nothing
        self._children = Children(
            cache(lambda: self._notify("Compiling what these checks need. This is done once."))
        )
        self._hung: set[str] = set()

    def __enter__(self) -> Self:
        try:
            # If a step hangs or crashes already, the checks will meet that again and report it.
            with suppress(Died), self._children.borrowed() as child:
                self._prepare(child, "step")
        except BaseException:
            self._children.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._children.close()

    def run(self, info: CheckInfo, **request: Any) -> Verdict:
        """The verdict of one check; `request` is for `Trial.search` or `Trial.replay`."""
        # A function that has hung is already at fault: its other checks need not wait as long.
        timeout = self._timeout
        if info.needs in self._hung:
            timeout = min(timeout, max(1.0, timeout / 10))
        fields: dict[str, Any] = {}
        began = told = time.monotonic()

        def on_case(case: dict[str, Any]) -> None:
            nonlocal told
            fields.update(case)
            if time.monotonic() > told + QUIET_SECONDS:
                told = time.monotonic()
                self._notify(f"{info.id}: at case {case['examples']} after {told - began:.0f} s")

        try:
            with self._children.borrowed() as child:
                self._prepare(child, info.needs)
                limit = OUTPUT_LIMIT * max(1.0, request.get("effort", 1.0))
                fields = child.call(
                    worker.run_check,
                    info,
                    request,
                    timeout=timeout,
                    output_limit=limit,
                    on_note=on_case,
                )
        except Died as death:
            if isinstance(death, Hung):
                self._hung.add(info.needs)
            if self._source.reference.startswith(OURS):
                raise InputError(
                    f"hrem itself failed, so there is no verdict: it {death}"
                ) from None
            if not fields and info.needs != "step":
                raise InputError(f"{self._source.reference} {death}, before any case") from None
            fields |= {"status": "failed", "message": f"{info.needs} {death}"}
            fields |= {"expected": "a result", "actual": f"it {death}"}
        seconds = time.monotonic() - began
        return Verdict(info.id, info.level, info.statement, seconds=seconds, **fields)

    def _prepare(self, child: Child, needs: str) -> None:
        limits: dict[str, Any] = {
            "timeout": max(self._timeout, LOAD_SECONDS),
            "output_limit": OUTPUT_LIMIT,
        }
        if not child.prepared:
            try:
                inventory = child.call(worker.load, self._source, **limits)
            except Died as death:
                raise InputError(f"cannot load {self._source.reference}: it {death}") from None
            self.inventory, child.prepared = getattr(self, "inventory", inventory), "loaded"
        if child.prepared == "loaded" and needs == "step" and needs in self.inventory.needs:
            guesses = child.call(worker.open_model, self._source, **limits)
            self.inventory, child.prepared = replace(self.inventory, guesses=guesses), "opened"
