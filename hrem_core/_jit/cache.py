"""Compiled code on disk.

Numba's own cache overlooks edits to the functions that a function calls, trusts damaged files, and
takes no lock. This one has a folder for each set of sources and each processor, and checksums.
"""

import hashlib
import pickle
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
from filelock import FileLock
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

from hrem_core.support.cache import cache_folder
from hrem_core.support.files import replacing
from hrem_core.support.heartbeat import HEARTBEAT

PACKAGE = Path(__file__).parents[1]


@cache
def compiled_folder() -> Path:
    """The folder for these sources, these libraries and this type of processor."""
    processor = cpu_target.target_context.codegen().magic_tuple()
    versions = sys.version, numba.__version__, llvmlite.__version__
    digest = hashlib.sha256(repr((processor, versions)).encode())
    for source in sorted(PACKAGE.rglob("*.py")):
        digest.update(source.read_bytes())
    return cache_folder() / "numba" / digest.hexdigest()[:16]


def cache_on_disk(dispatcher: Any) -> None:
    """Make a Numba function load its code if it can, and compile it in one process if not."""
    dispatcher._cache = store = _Store(dispatcher.py_func)
    compile_or_load = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with ExitStack() as stack:
            if store.read(signature) is None:
                stack.enter_context(HEARTBEAT.compiling())
                with suppress(OSError):  # nowhere to write: each process compiles for itself
                    compiled_folder().mkdir(parents=True, exist_ok=True)
                    stack.enter_context(FileLock(f"{store.path(signature)}.lock"))
            return compile_or_load(signature)

    dispatcher.compile = compile_once


class _Store(NullCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"

    def path(self, signature: Any) -> Path:
        types = hashlib.sha256(str(tuple(signature)).encode()).hexdigest()[:12]
        return compiled_folder() / f"{self._name}-{types}.bin"

    def read(self, signature: Any) -> bytes | None:
        """The stored bytes, or None if they are absent or damaged."""
        with suppress(OSError):
            content = self.path(signature).read_bytes()
            if content[:32] == self._checksum(signature, content[32:]):
                return content[32:]
        return None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (content := self.read(signature)) is None:
            return None
        context.refresh()
        return CompileResult._rebuild(context, *pickle.loads(content))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        content = serialize.dumps(compiled._reduce())
        with suppress(OSError), replacing(self.path(signature)) as scratch:
            scratch.write_bytes(self._checksum(signature, content) + content)

    def _checksum(self, signature: Any, content: bytes) -> bytes:
        """It covers the file's place too, so that code from another folder is not trusted."""
        place = "/".join(self.path(signature).parts[-2:])
        return hashlib.sha256(place.encode() + content).digest()
