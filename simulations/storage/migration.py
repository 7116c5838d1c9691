"""Manifests of releases 0.1 and 0.2, which kept some facts only in labels and descriptions."""

import re
from typing import Any


def migrated(manifest: Any) -> Any:
    """The manifest with those facts spelt out, as the release that wrote it read them."""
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
