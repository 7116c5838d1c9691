import json
from pathlib import Path

import pytest

from simulations.analysis.ioh import export_ioh
from simulations.run import restore
from simulations.storage.folder import Folder


@pytest.fixture(params=["fresh", "with errors and a best-found optimum"])
def exported(request, small_folder, tmp_path):
    source = small_folder if request.param == "fresh" else Path(__file__).parent / "stored_v1"
    with Folder(tmp_path) as folder:
        results = restore(source, folder)
        return results, export_ioh(folder, results)


def test_each_run_begins_at_pass_one_exactly_once(exported):
    results, path = exported
    indexes = [json.loads(file.read_text()) for file in path.rglob("*.json")]
    lines = [line for file in path.rglob("*.dat") for line in file.read_text().splitlines()]
    assert sum(len(index["scenarios"][0]["runs"]) for index in indexes) == len(results.runs)
    assert sum(line.startswith("1 ") for line in lines) == len(results.runs)


@pytest.mark.libraries
def test_iohinspector_reads_back_every_run_and_its_success(exported):
    import iohinspector

    results, path = exported
    manager = iohinspector.DataManager()
    manager.add_folder(str(path))
    assert manager.n_runs == len(results.runs)
    hits = {}
    for row in manager.load(monotonic=False, include_meta_data=True).iter_rows(named=True):
        if row["raw_y"] <= results.study.tolerance:
            run = row["function_name"], row["algorithm_name"], row["run_id"] - 1
            hits[run] = min(hits.get(run, row["evaluations"]), row["evaluations"])
    successes = results.runs.query("success").set_index(["problem", "algorithm", "run"])
    assert hits == successes["passes"].to_dict() != {}
