"""A program in any language as a candidate or a model: our side of the JSON-lines protocol."""

import json
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from itertools import chain
from math import isfinite
from typing import IO, Any

import numpy as np
import psutil

from hrem_core import contract
from hrem_core.contract import Array, PerceptronData
from hrem_core.errors import InputError, NotInstalled
from hrem_core.model.door import FUNCTIONS
from verification.isolation import wire

PROTOCOL = 1  # the calls for models add to it, and go only to programs that offer them
MAX_LINE, MAX_MODEL_LINE = 1_000_000, 500_000_000  # bytes
_KINDS = ("return", "yield", "objective", "em_step", "error", "collapsed", "missing")
_R_MARK = b"\x1e"  # begins each reply of serve.R
_SETTINGS = ("constraints", "cases", "slack", "likelihood", "stochastic")


class ProgramError(ValueError):
    """The program reported an error, or broke the protocol."""


class ProgramCollapsed(Exception):
    """The program reported that its fit has collapsed."""


def read_message(stream: IO[bytes], limit: int = MAX_LINE, mark: bytes = b"") -> tuple[str, Any]:
    """The kind and content of the next message. Lines that lack the mark are skipped."""
    while line := stream.readline(limit + 1):
        if not line.startswith(mark):
            continue
        if len(line) > limit:
            raise ProgramError(f"the program wrote a line over the limit of {limit:,} bytes")
        with suppress(ValueError, AttributeError, RecursionError):
            [(kind, content)] = json.loads(line.removeprefix(mark)).items()
            if kind in _KINDS:
                return kind, _numbers(content) if kind in _KINDS[:4] else content
        raise ProgramError(
            f"the program wrote {line[:80].decode(errors='replace').strip()!r}, which is not a "
            "message (logs belong on standard error)"
        )
    raise EOFError


def _numbers(content: Any) -> Any:
    """Read the spelled-out numbers, and null in a list: it is how JavaScript writes NaN."""
    if isinstance(content, list) and not set(map(type, content)) <= {float, int}:
        return [float("nan") if item is None else _numbers(item) for item in content]
    return float(content) if content in ("nan", "inf", "-inf") else content


class Remote:
    """Has the functions and settings that the program offers, as attributes."""

    def __init__(self, words: list[str] | str, name: str, is_r: bool = False) -> None:
        self._words, self._is_r, self._limit = words, is_r, MAX_LINE
        self._process: subprocess.Popen[bytes] | None = None
        self._busy = False  # in the middle of a call
        self._sent: dict[str, bytes] = {}  # what the program keeps from call to call
        self._form: str | None = None  # R's names and classes for the parameters
        self._started: dict[str, Any] = {}  # the last start, with its lists as the program has them
        self._example: dict[str, Any] = {}  # the parameters whose shapes the next result has
        self._masks: dict[str, Any] = {}  # `fixed`, with the names in its lists
        try:
            if not words:
                raise ValueError("the command is empty")
            offered = self._start()
            self.offered = (
                [n for n in offered if isinstance(n, str)] if isinstance(offered, list) else []
            )
            self._add_model()
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(f"cannot {'load' if is_r else 'start'} {name!r}: {error}") from None
        calls = [self._evaluate, self._evaluate, self._search, self._search]
        for function, call in zip(contract.FUNCTIONS, calls, strict=True):
            if function in self.offered and not is_r:
                setattr(self, function, partial(call, function))

    @property
    def files(self) -> list[str]:
        """The absolute paths of the files that an R model has sourced so far."""
        return list(self._ask(call="files")) if self._is_r else []

    def _add_model(self) -> None:
        for name in FUNCTIONS.keys() & self.offered:
            setattr(self, name, partial(self._call_model, name))
            self._limit, self.collapse_errors = MAX_MODEL_LINE, (ProgramCollapsed,)
        for name in _SETTINGS:
            if name in self.offered:
                setattr(self, name, self._ask(call=name))
        if "fixed" in self.offered:
            self.fixed = self._ask(call="fixed")
            if isinstance(self.fixed, dict):
                self._masks = wire.decode(self.fixed)
                masks = {name: wire.read_mask(name, mask) for name, mask in self._masks.items()}
                self.fixed = {n: mask for n, mask in masks.items() if mask is not False}

    def _call_model(self, name: str, /, *arguments: Any, **settings: Any) -> Any:
        names = FUNCTIONS[name].replace(",", "").split()
        if name == "step" and len(arguments) > len(names):  # a stochastic one
            names.append("rng")
        given = dict(zip(names, arguments, strict=True))
        request: dict[str, Any] = {"settings": settings} if name == "plant" else {}
        kept = {"data": given.get("data"), "form": self._form}
        if "rng" in given:
            request["seed"] = int(given["rng"].integers(2**31))
        if "params" in given:
            self._example = {
                key: wire.unstacked(value, self._started.get(key))
                for key, value in given["params"].items()
            }
            if self._is_r:  # a step mostly follows the objective at the same point
                kept["params"] = self._example
            else:
                request["params"] = wire.encode(self._example)
        if "posterior" in given:
            request["posterior"] = wire.encode(given["posterior"])
        reply = self._ask_with(kept, call=name, **request)
        if name in ("step", "m_step", "objective") and wire.has_na(reply):
            raise ProgramCollapsed(f"{name} returned NA")
        return self._read_result(name, wire.decode(reply))

    def _ask_with(self, kept: dict[str, Any], **request: Any) -> Any:
        """Ask, and send along those of the kept values that the program does not have."""
        if self._busy:
            self._start()
        pickled = {key: pickle.dumps(value) for key, value in kept.items() if value is not None}
        if pickled.get("form") != self._sent.get("form"):  # R reads parameters by their form
            self._sent.pop("params", None)
        changed = (key for key in pickled if pickled[key] != self._sent.get(key))
        new = {key: wire.encode(kept[key], typed=key == "params") for key in changed}
        self._sent |= pickled
        return self._ask(**request, **new)

    def _read_result(self, name: str, result: Any) -> Any:
        if name == "start" and isinstance(result, dict):
            self._note_start(result)
        if name == "plant" and isinstance(result, list) and result:
            return self._read_result("start", result[0]), *result[1:]
        if name == "fit" and isinstance(result, dict | list) and len(result) == 2:
            parts = list(result.values()) if isinstance(result, dict) else result
            params, value = sorted(parts, key=lambda part: not isinstance(part, dict))
            return self._read_result("step", params), self._read_result("objective", value)
        if name in ("start", "step", "m_step") and isinstance(result, dict):
            return {k: wire.shaped_like(value, self._example.get(k)) for k, value in result.items()}
        is_scalar = name in ("objective", "penalty", "feasible", "degenerate")
        if is_scalar and isinstance(result, np.ndarray) and result.size == 1:
            return result.ravel()[0]
        return result

    def _note_start(self, params: dict[str, Any]) -> None:
        """Keep what the harness drops from parameters: R's form, and the names in lists."""
        self._form = params.pop(wire.R_FORM, None)
        axes, declared = {"simplex": 1, "covariance": 2}, getattr(self, "constraints", {})
        self._started = self._example = {
            key: wire.with_scalars(value, axes.get(str(declared.get(key)), 0))
            for key, value in params.items()
        }
        for key, mask in self._masks.items():
            parts = params.get(key)
            if isinstance(mask, dict) and isinstance(parts, dict) and list(mask) != list(parts):
                raise InputError(f"`fixed` must list the parts of {key!r} as {', '.join(parts)}")

    def _evaluate(self, name: str, w: Array, problem: PerceptronData) -> Any:
        return self._ask(call=name, w=w, problem=vars(problem))

    def _search(self, name: str, *arguments: Any) -> Any:
        *functions, w0, lower, upper, options = arguments
        supplied = dict(zip(("objective", "em_step"), functions, strict=False))
        box = {"w0": w0, "lower": lower, "upper": upper}
        messages = self._call(supplied, call=name, **box, options=asdict(options))
        kind, first = next(messages)
        if kind == "return":
            return first
        return chain([first], (point for kind, point in messages if kind == "yield"))

    def _ask(self, **request: Any) -> Any:
        return next(self._call({}, **request))[1]

    def _call(
        self, supplied: dict[str, Callable[[Any], Any]], **request: Any
    ) -> Iterator[tuple[str, Any]]:
        """The program's yields and its return; its own calls are answered on the way."""
        if self._busy:  # the last call was cut short, and the protocol has no way to cancel one
            self._start()
        self._busy = True
        self._send(request)
        while self._busy:
            kind, content = self._receive()
            if kind in supplied:
                value = supplied[kind](content)
                finite = kind == "em_step" or isfinite(value)
                self._send({"value": value if finite else str(value)})
            elif kind == "return" or (kind == "yield" and supplied):
                self._busy = kind == "yield"
                yield kind, content
            elif kind == "missing":
                raise NotInstalled(f"{content!s:.500}")
            elif kind in ("error", "collapsed"):
                self._busy = request["call"] in contract.FUNCTIONS
                raise (ProgramError if kind == "error" else ProgramCollapsed)(f"{content!s:.500}")
            else:
                raise ProgramError(f"the program sent {kind!r} during {request['call']}")

    def _start(self) -> Any:
        if self._process:
            with suppress(psutil.Error):
                for descendant in psutil.Process(self._process.pid).children(recursive=True):
                    descendant.kill()
            with suppress(OSError), self._process:
                self._process.kill()
        self._process = subprocess.Popen(self._words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._busy, self._sent = False, {}
        return self._ask(call="functions", protocol=PROTOCOL)

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # the next read tells how it ended
            self._process.stdin.write(_encode(message).encode() + b"\n")
            self._process.stdin.flush()

    def _receive(self) -> tuple[str, Any]:
        assert self._process and self._process.stdout
        try:
            return read_message(self._process.stdout, self._limit, _R_MARK if self._is_r else b"")
        except EOFError:
            # End as Python code would: the parent reports it, with the last output.
            status = self._process.wait()
            if status < 0:
                print(
                    f"signal {-status} ({signal.strsignal(-status)})", file=sys.stderr, flush=True
                )
            os._exit(status if status >= 0 else 128 - status)


_encode = json.JSONEncoder(default=lambda array: array.tolist()).encode
