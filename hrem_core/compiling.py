"""The cache of compiled code: where it is, whether it is there, and filling it."""

import hashlib
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import hrem_core
from hrem_core.cache import cache_folder


@cache
def compiled_folder() -> Path:
    """A folder named after the sources, since Numba overlooks edits to a function's callees."""
    package = Path(__file__).parent
    digest = hashlib.sha256(
        f"{package} {sys.version} {platform.machine()}".encode(errors="replace")
    )
    digest.update(version("numba").encode())
    for source in sorted(package.rglob("*.py")):
        digest.update(source.read_bytes())
        digest.update(b"%d" % source.stat().st_mtime_ns)  # by which older Numba decides
    return cache_folder() / "numba" / digest.hexdigest()[:16]


def is_cached() -> bool:
    """Whether `warm_up` will only load, and not compile."""
    return (compiled_folder() / "complete").exists()


def warm_up() -> None:
    """Compile or load every entry point, so that no later call pays for it."""
    model = hrem_core.Perceptron([[0.0], [1.0]], [0.2, 0.7], hidden=1)
    w = model.upper / 2
    for method in (model.objective, model.gradient, model.em_step, model.linearise):
        method(w)
    model.predict(w, [[0.0]])
    for name in hrem_core.__all__:
        if name.startswith("run_"):
            getattr(hrem_core, name)(model, w, iterations=1)
    with suppress(OSError):
        (compiled_folder() / "complete").touch()
