"""The main loop of a worker process: it calls the functions that its parent sends."""

import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO

from hrem_core.errors import InputError
from simulations.watchdog import WATCHDOG


def serve() -> None:
    """Answer each (function, arguments) on standard input with its result or its InputError."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is no run's fault; the parent acts on it
    requests, replies, WATCHDOG.log = os.fdopen(os.dup(0), "rb"), os.dup(1), os.dup(2)
    # Users' code may print or read as it likes without touching the conversation.
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    if sys.platform != "win32":
        # A process that users' code forks must not keep the parent waiting after a crash.
        os.register_at_fork(after_in_child=lambda: [os.dup2(0, d) for d in (replies, WATCHDOG.log)])
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    with os.fdopen(replies, "wb") as outbox:
        while True:
            pickle.dump(_answer(inbox.get()), outbox)
            outbox.flush()


def _answer(request: bytes) -> Any:
    try:
        function, arguments = pickle.loads(request)
        return function(*arguments)
    except InputError as error:
        return error
    except BaseException as error:
        return InputError(f"a worker failed: {describe(error)}")


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[bytes]") -> None:
    """Pass requests on. When they end the parent is gone, so leave, even in mid-run."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def describe(error: BaseException) -> str:
    """An exception as one short line of valid text."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    return text[:300].encode(errors="backslashreplace").decode()
