"""Export to the IOHprofiler format, which IOHanalyzer and iohinspector read."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from simulations.analysis.judging import is_sound
from simulations.analysis.results import Results
from simulations.storage.folder import Folder
from simulations.storage.records import Chunk
from simulations.storage.store import FILE_NAME, open_store

SUBFOLDER = "ioh"
# Stands for the error of a run without a value: the format has no infinity.
NO_VALUE = 1e300


def export_ioh(folder: Folder, results: Results) -> Path:
    """Write the folder's study to its `ioh` subfolder, with K - K* as the function value."""
    problems, algorithms = list(results.problems), list(results.algorithms)
    for problem, algorithm, key in results.manifest.cells():
        # Files are numbered, so that no text of the user's becomes a path.
        number = problems.index(problem.name) + 1
        place = f"{SUBFOLDER}/algorithm-{algorithms.index(algorithm.label) + 1}"
        data = f"data_f{number}/IOHprofiler_f{number}_DIM{problem.dimension}.dat"
        optimum, runs = results.problems[problem.name].optimum, []
        with (
            folder.writing(f"{place}/{data}") as path,
            path.open("w", encoding="ascii") as file,
            open_store(folder.path / FILE_NAME) as store,
        ):
            for chunk in store.chunks(key):
                for passes, points in _staircases(chunk, optimum):
                    file.write("evaluations raw_y\n")
                    file.writelines(f"{at} {error!r}\n" for at, error in points.items())
                    best = min(points, key=points.__getitem__)
                    solution = {"evals": best, "y": points[best], "x": []}
                    runs.append({"instance": 1, "evals": passes, "best": solution})
        index: dict[str, Any] = {
            "version": "0.3.15",
            "suite": "hrem",
            "function_id": number,
            "function_name": problem.name,
            "maximization": False,
            "algorithm": {"name": algorithm.label, "info": f"hrem {results.versions['hrem']}"},
            "attributes": ["evaluations", "raw_y"],
            "scenarios": [{"dimension": problem.dimension, "path": data, "runs": runs}],
        }
        with folder.writing(f"{place}/IOHprofiler_f{number}.json") as path:
            path.write_text(json.dumps(index), encoding="ascii")
    return folder.path / SUBFOLDER


def _staircases(chunk: Chunk, optimum: float) -> Iterator[tuple[int, dict[int, float]]]:
    """Each run's passes, and its best error by pass. A reader finds a run by its one pass 1."""
    staircases = np.split(chunk.steps, np.cumsum(chunk.step_counts[:-1], dtype=int))
    for row, steps, sound in zip(chunk.runs, staircases, is_sound(chunk), strict=True):
        points, best = {1: NO_VALUE}, NO_VALUE
        # A run that ended in an error is a failure here too, whatever it had reached.
        for passes, value in steps[["passes", "value"]].tolist() if sound else ():
            if not math.isnan(value - optimum):
                points[passes] = best = min(best, max(value - optimum, 0.0))
        points[int(row["passes"])] = best
        yield int(row["passes"]), points
