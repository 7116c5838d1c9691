"""The main loop of a child process: it calls the functions that its parent sends."""

import os
import pickle
import queue
import signal
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO

from hrem_core.errors import InputError, describe_error
from hrem_core.support.heartbeat import HEARTBEAT

_replies: BinaryIO


def serve() -> None:
    """Answer each (function, arguments) on standard input, until the parent goes away."""
    global _replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent acts on Ctrl-C
    _die_with_parent(int(sys.argv[1]))
    del sys.argv[1:]
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # for the processes that users' code starts
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Users' code gets no input, and all that it prints goes to standard error.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    HEARTBEAT.connect(_send)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(inbox.get())
            _send("begun")
            _send("returned", function(*arguments))
        except InputError as error:
            _send("refused", str(error))
        except BaseException as error:
            _send("refused", f"hrem itself failed, so there is no result: {describe_error(error)}")


def note(content: Any) -> None:
    """Tell the parent something in the middle of a call."""
    _send("note", content)


def _send(event: str, content: Any = None) -> None:
    # Pickled twice, so that the parent's reading thread need not import any module.
    pickle.dump(pickle.dumps((event, content)), _replies)
    _replies.flush()


def _die_with_parent(lifeline: int) -> None:
    """On Linux the kernel kills our group when the pipe closes, even inside a compiled loop."""
    if sys.platform == "linux":
        import fcntl

        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpgrp())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[bytes]") -> None:
    """Pass requests on. When they end, the parent is gone."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(1)
