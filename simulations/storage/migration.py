"""Studies of formats 1 and 2, read as the present format."""

import json
import re
from typing import Any

import numpy as np

from simulations.storage.examined import DETAILS
from simulations.storage.manifest import Manifest
from simulations.storage.records import RUN

# Version 1 has no fits and no digests. These views show it as version 2 without changing it.
AS_VERSION_2 = """
CREATE TEMP VIEW chunks AS SELECT *, '[]' AS fits FROM main.chunks;
CREATE TEMP VIEW outputs AS SELECT path, '' AS digest FROM main.outputs;
"""
_OLD_RUN = np.dtype(RUN.descr[:-1])


def with_starts(blob: bytes) -> np.ndarray:
    """Their runs did not record the start."""
    old = np.frombuffer(blob, _OLD_RUN)
    runs = np.empty(len(old), RUN)
    runs[list(_OLD_RUN.names or ())], runs["start"] = old, np.nan
    return runs


def with_old_fits(
    attachments: dict[str, str], manifest: Manifest, fits: list[tuple[str, str]]
) -> dict[str, str]:
    """Format 2 kept fits with its runs. The best of each problem becomes that of its details."""
    for problem, keys in zip(manifest.problems, manifest.keys, strict=True):
        own = [fit for key in keys for at, text in fits if at == key for fit in json.loads(text)]
        if own:
            _, value, params, on_faces = min(own, key=lambda fit: fit[1])
            details = json.loads(attachments.get(name := DETAILS + problem.name, "{}"))
            best = {"value": value, "params": params, "on_faces": on_faces}
            attachments[name] = json.dumps(details | {"best": best})
    return attachments


def migrated(manifest: Any) -> Any:
    """Their manifests kept some facts only in labels and descriptions. Spell those out."""
    if any("form" in algorithm for algorithm in manifest["algorithms"]):
        return manifest
    for problem in manifest["problems"]:
        problem["is_users_code"] = problem["description"].startswith("the model ")
    for algorithm in manifest["algorithms"]:
        label, name = (re.split("[:.]", algorithm[key])[-1] for key in ("label", "name"))
        if ":" in algorithm["name"] or algorithm.get("is_users_code"):
            search = name if name in ("hrem", "solis_wets") else "own"
            algorithm["form"] = "em_step" if label.startswith("em_step") else search
    return manifest
