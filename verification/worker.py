"""The child process: it loads the implementation and runs the checks that its parent asks for."""

import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import IO, Any

from hrem_core.errors import InputError
from verification.hunt import Hunt
from verification.loading import load
from verification.registry import CHECKS


def main() -> None:
    """Answer requests, a line of JSON each, until the parent goes away."""
    source, sink = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    # The code under test gets no input, and all that it prints goes to standard error.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()

    def send(event: str, **fields: Any) -> None:
        print(json.dumps({"event": event, **fields}), file=sink, flush=True)

    send("started")
    try:
        _serve(requests.get, send)
    except InputError as error:
        send("refused", message=str(error))
    threading.Event().wait()  # the parent ends this process together with its descendants


def _serve(receive: Callable[[], dict[str, Any]], send: Callable[..., None]) -> None:
    judged = load(**receive(), heartbeat=partial(send, "alive"))
    compiling = sys.modules.get("hrem_core.compiling")
    if compiling and not compiling.is_cached():  # our own compiling is not held against anyone
        send("compiling")
        compiling.warm_up()
    # Hypothesis takes constants from loaded modules: load all now, so that order cannot matter.
    checks = {info.id: resolve_name(info.home) for info in CHECKS if info.needs in judged}
    send("loaded", functions=list(judged))
    while True:
        request = receive()
        hunt = Hunt(checks[request.pop("id")], judged[request.pop("needs")], partial(send, "case"))
        try:
            verdict = hunt.replay(**request) if "encoded" in request else hunt.search(**request)
        except InputError:
            raise
        except Exception as error:
            verdict = {"status": "inconclusive", "message": f"the check itself failed: {error!r}"}
        send("verdict", **verdict)


def _listen(source: IO[str], requests: "queue.SimpleQueue[dict[str, Any]]") -> None:
    for line in source:
        requests.put(json.loads(line))
    # The parent is gone, perhaps killed: leave no process behind.
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
