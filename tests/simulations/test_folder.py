import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrem_core.errors import InputError
from simulations import Study, load_results, run_study
from simulations.run import restore
from simulations.storage.csvfiles import write_csv
from simulations.storage.folder import Folder
from simulations.storage.provenance import code_digest
from simulations.study import plan

# Older releases of pandas need the argument to read numbers exactly.
pytestmark = pytest.mark.filterwarnings("ignore:The .float_precision")

# Written by the first release. It must open in every later one, so it is never made again.
STORED = Path(__file__).parent / "stored_v1"


@pytest.fixture
def out(small_folder, tmp_path):
    return Path(shutil.copytree(small_folder, tmp_path / "out"))


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".hrem.lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def alter(folder, statement, *values):
    with closing(sqlite3.connect(folder / "study.sqlite")) as connection, connection:
        connection.execute(statement, values)


def test_the_same_study_again_runs_nothing_and_changes_nothing(small_study, out):
    before, said = contents(out), []
    run_study(small_study, out, notify=said.append)
    assert contents(out) == before
    assert said == ["120 of 120 runs are stored already."]


def test_more_runs_keep_the_stored_ones(small_study, out):
    before = load_results(out).runs
    after = run_study(small_study.replace(runs=33), out, jobs=1).runs
    kept = after.query("run < 30").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, before, check_categorical=False)
    assert len(after) == 4 * 33


def test_another_study_moves_the_earlier_one_whole_and_spares_other_files(small_study, out):
    with Folder(out) as folder, folder.writing("figures/rates.svg") as path:
        path.write_text("picture")
    before, said = contents(out), []
    (out / "figures" / "mine.txt").write_text("mine")
    results = run_study(small_study.replace(runs=7, algorithm="em"), out, notify=said.append)
    assert contents(out / "previous" / "study-001") == before
    assert "study-001" in said[0] and len(results.runs) == 14
    assert contents(out / "figures") == {"mine.txt": b"mine"}
    run_study(small_study.replace(runs=3, algorithm="em"), out)
    assert len(load_results(out / "previous" / "study-002").runs) == 14


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"budget": 601}, {"tolerance": 0.01}, {"tolerances": 1e-5}, {"start": "small"}],
)
def test_no_run_is_shared_with_other_settings(small_study, change):
    first, second = (plan.make_plan(s).cells for s in (small_study, small_study.replace(**change)))
    assert not {cell.key for cell in first} & {cell.key for cell in second}


def test_no_run_is_shared_with_changed_data_or_our_changed_code(here, monkeypatch):
    study = Study(
        problem={"name": "t", "data": "t.csv", "target": "y", "hidden": 1}, algorithm="em"
    )
    keys = []
    for text in ("x,y\n0,0\n1,1\n", "x,y\n0,0\n1,1\n", "x,y\n0,1\n1,0\n"):
        (here / "t.csv").write_text(text)
        keys.append(plan.make_plan(study).cells[0].key)
    monkeypatch.setattr(plan, "fingerprint", lambda: "another release")
    assert keys[0] == keys[1] != keys[2] != plan.make_plan(study).cells[0].key


def test_files_that_are_not_ours_are_set_aside(small_folder, tmp_path):
    (tmp_path / "runs.csv").write_text("someone's runs")
    (tmp_path / "report.html").write_text("someone's page")
    with Folder(tmp_path) as folder:
        restore(small_folder, folder)
        with folder.writing("report.html") as path:
            path.write_text("ours")
    assert set(contents(tmp_path / "previous").values()) == {b"someone's runs", b"someone's page"}
    assert (tmp_path / "runs.csv").read_bytes() == (small_folder / "runs.csv").read_bytes()


def test_attachments_are_stored_and_restored(out, tmp_path):
    with Folder(out) as folder:
        folder.attach("verdicts", "all held")
    with Folder(tmp_path / "copy") as folder:
        restore(out, folder)
    assert load_results(tmp_path / "copy").attachments == load_results(out).attachments
    assert load_results(out).attachments["verdicts"] == "all held"


def test_a_second_command_is_refused(small_study, out):
    with Folder(out), pytest.raises(InputError, match="another hrem command is using"):
        run_study(small_study, out)


def test_a_stored_path_cannot_reach_outside_the_folder(small_study, out):
    (outside := out.parent / "outside.txt").write_text("mine")
    for name in ("../outside.txt", str(outside)):
        alter(out, "INSERT INTO outputs VALUES (?, '')", name)
    run_study(small_study.replace(runs=2), out)
    assert outside.read_text() == "mine"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 4", "version 4"),
        ("UPDATE chunks SET runs = zeroblob(length(runs))", "damaged"),
        ("UPDATE manifest SET json = '{}'", "not a readable study"),
        ("DROP TABLE chunks", "not a readable study"),
        ("DELETE FROM chunks WHERE first = 0", "unfinished, with 116 of 120 runs"),
    ],
)
def test_a_damaged_store_is_refused(out, statement, message):
    alter(out, statement)
    with pytest.raises(InputError, match=message):
        load_results(out)


def test_a_damaged_store_is_kept_and_its_study_made_anew(small_study, small_folder, out, untimed):
    alter(out, "UPDATE chunks SET checksum = 0 WHERE first = 0")
    damaged = contents(out)
    assert untimed(run_study(small_study, out, jobs=1).runs) == untimed(
        load_results(small_folder).runs
    )
    assert contents(out / "previous" / "study-001") == damaged


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(st.floats(0, 1), st.binary(min_size=1, max_size=200))
def test_any_damage_gives_the_stored_values_or_a_message(tmp_path_factory, place, noise):
    content = bytearray((STORED / "study.sqlite").read_bytes())
    start = int(place * len(content))
    content[start : start + len(noise)] = noise
    folder = tmp_path_factory.mktemp("damaged")
    (folder / "study.sqlite").write_bytes(content)
    try:
        values = load_results(folder).runs["value"]
    except InputError as error:
        assert str(folder) in str(error)
    else:
        assert values.equals(
            pd.read_csv(STORED / "runs.csv", float_precision="round_trip")["value"]
        )


def test_the_first_format_still_opens():
    results = load_results(STORED)
    expected = pd.read_csv(STORED / "runs.csv", float_precision="round_trip")
    for column in ("problem", "algorithm", "run", "success", "passes", "seconds", "stop"):
        assert results.runs[column].tolist() == expected[column].tolist()
    assert [facts.kind for facts in results.problems.values()] == ["certified", "best found"]
    assert results.failures["error"].sum() == 8


def test_the_second_format_opens_whole_with_the_same_violations(tmp_path):
    stored = STORED.with_name("stored_v2")  # never made again either
    with Folder(tmp_path) as folder:
        restore(stored, folder)
    for results in (load_results(stored), load_results(tmp_path)):
        remarks = json.loads((stored / "remarks.json").read_text())
        assert results.violations == remarks["violations"] and "not examined" in results.notes[0]
        assert results.fits == json.loads((stored / "fits.json").read_text())
        assert [facts.form for facts in results.algorithms.values()] == ["", "em_step", "own"]
        assert len(results.details["t"].points) == 30
    old, new = (pd.read_csv(folder / "runs.csv") for folder in (stored, tmp_path))
    pd.testing.assert_frame_equal(old, new[old.columns])


def test_the_first_format_learns_whose_code_it_ran():
    results = load_results(STORED)
    assert [facts.form for facts in results.algorithms.values()] == ["", "", "solis_wets"]
    results = load_results(STORED.parents[1] / "reports" / "page" / "stored_v1")
    assert [facts.is_users_code for facts in results.problems.values()] == [False, True]


def test_the_digest_of_our_code_covers_all_of_simulations(monkeypatch):
    read = []
    monkeypatch.setattr(Path, "read_bytes", lambda path: read.append(path.name) or b"")
    code_digest.__wrapped__()
    assert {"runs.py", "peers.py", "certified.py", "emissions.py"} <= set(read)


def test_text_in_a_csv_file_stays_text(tmp_path):
    names = ["=1+1", " +x", "-x", "@x", "a\r=b", 'a,"b"', "em"]
    frame = pd.DataFrame({"plain": names, "coded": pd.Categorical(names), "value": -0.1 - 0.2})
    write_csv(frame, tmp_path / "t.csv")
    back = pd.read_csv(tmp_path / "t.csv", float_precision="round_trip")
    expected = ["'=1+1", "' +x", "'-x", "'@x", "a\r=b", 'a,"b"', "em"]
    assert back["plain"].tolist() == back["coded"].tolist() == expected
    assert set(back["value"]) == {-0.1 - 0.2}
