"""The code and the libraries that runs were made with."""

import hashlib
import json
import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import hrem_core

_NUMERICS = ("numpy", "scipy", "numba")


def digest_of(*parts: Any) -> str:
    """The SHA-256 of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def file_digest(path: str | Path) -> str:
    """The SHA-256 of a file."""
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest() -> str:
    """A digest of the sources of `hrem_core` and `simulations`, whatever their line ends."""
    digest = hashlib.sha256()
    for package in (Path(hrem_core.__file__).parent, Path(__file__).parents[1]):
        for source in sorted(package.rglob("*.py"), key=Path.as_posix):
            digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def versions(*others: str) -> dict[str, str]:
    """The versions of Python, hrem, the numerical libraries, and these other distributions."""
    names = ("hrem", *_NUMERICS, *others)
    return {"python": platform.python_version()} | {name: _version(name) for name in names}


@cache
def fingerprint() -> str:
    """What two sets of runs must share to count as made by the same code."""
    python = ".".join(platform.python_version_tuple()[:2])
    libraries = ", ".join(f"{name} {_version(name)}" for name in _NUMERICS)
    return f"hrem code {code_digest()[:16]} (Python {python}, {libraries})"


@cache
def processor() -> str:
    """The type of processor. The last digits of a pass depend on whether it fuses multiply-adds."""
    from llvmlite import binding

    features = binding.get_host_cpu_features()
    is_fused = features.get("fma", platform.machine().lower() in ("arm64", "aarch64"))
    fusing = "with" if is_fused else "without"
    return f"{platform.machine()} {binding.get_host_cpu_name()}, {fusing} FMA"


def _version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        return "unknown"
