import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hrem_core.errors import InputError
from simulations.tables import files, read_table
from simulations.tables.observations import read_observations

CLEAN = "a,b,y\n1.5,-2,0\n0.25,3,1\n4,1e-3,1\n"
X = [[1.5, -2], [0.25, 3], [4, 1e-3]]
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(text, target="y", standardize=False, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, target, standardize=standardize, **options)

    return read


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "quoted decimal commas": 'a,b,y\n"1,5",-2,0\n"0,25",3,1\n4,"0,001",1\n',
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "padding": CLEAN.replace(",", " , ").replace("\n", " \n "),
    "padding with tabs": CLEAN.replace(",", ",\t"),
    "quotes": '"a", "b" ,"y"\n"1.5", "-2","0"\n"0.25","3","1"\n"4","1e-3","1"\n',
    "empty rows": "\n,,\n" + CLEAN.replace("\n", "\n\n , ,\n"),
    "title": "Values of y\n\n" + CLEAN,
    "title that lists the columns": "Measured: a, b, y\n" + CLEAN,
    "padded title": "y,,\nYear,2020,\n" + CLEAN,
    "title with another separator": "Source; us\nYear; 2020\n" + CLEAN,
    "Excel's hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "letter case": CLEAN.upper(),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": CLEAN.replace("\n", ",\n").replace("y,", "y"),
    "an empty first column": "".join(f",{line}\n" for line in CLEAN.split()),
    "a minus sign": CLEAN.replace("-2", "\N{MINUS SIGN}2"),
    "target first": "y,a,b\n0,1.5,-2\n1,0.25,3\n1,4,1e-3\n",
}
INDEXED = {
    "pandas": ",a,b,y\n0,1.5,-2,0\n1,0.25,3,1\n2,4,1e-3,1\n",
    "pandas twice": ",Unnamed: 0,a,b,y\n0,0,1.5,-2,0\n1,1,0.25,3,1\n2,2,4,1e-3,1\n",
    "write.csv": '"","a","b","y"\n"1",1.5,-2,0\n"2",0.25,3,1\n"3",4,1e-3,1\n',
    "write.csv2": '"";"a";"b";"y"\n"u";1,5;-2;0\n"v";0,25;3;1\n"w";4;1e-3;1\n',
    "write.table": '"a" "b" "y"\n"7" 1.5 -2 0\n"2" 0.25 3 1\n"5" 4 1e-3 1\n',
    "write.table unquoted": "a,b,y\n1,1.5,-2,0\n2,0.25,3,1\n3,4,1e-3,1\n",
}


@pytest.mark.parametrize("form", [*FORMS, *INDEXED])
def test_a_saved_form_gives_the_clean_result(read, form):
    table = read((FORMS | INDEXED)[form])
    assert (table.x.tolist(), table.y.tolist()) == (X, [0, 1, 1])
    assert [name.lower() for name in (*table.inputs, table.target)] == ["a", "b", "y"]
    assert bool(table.ignored) == (form in INDEXED)


@pytest.mark.parametrize(
    ("zero", "one"),
    [
        *[("0", "1"), ("-1", "1"), ("1", "2"), ("9", "10"), ("no", "yes"), ("n", "y")],
        *[("FALSE", "TRUE"), ("benign", "malignant"), ("none", "mild"), ("-", "+")],
    ],
)
def test_two_labels_map_the_same_way_in_any_row_order(read, zero, one):
    table = read(f"x,y\n1,{zero}\n2,{one}\n3, {one.swapcase()} \n")
    assert (table.y.tolist(), table.positive_label) == ([0, 1, 1], one)
    assert read(f"x,y\n1,{one}\n2,{zero}\n").y.tolist() == [1, 0]


def test_frequencies_are_used_unchanged(read):
    table = read("x;y\n1;0,1\n2;0,9\n3;0,1\n")
    assert (table.y.tolist(), table.positive_label) == ([0.1, 0.9, 0.1], None)


def test_inputs_choose_and_order_the_columns(read):
    table = read("id,a,note,b,y\n1,1,it,5,0\n2,2,,6,1\n", inputs=["B", "a"])
    assert (table.x.tolist(), table.ignored) == ([[5, 1], [6, 2]], ("id", "note"))


def test_a_real_input_may_be_called_x(read):
    assert read("X,a,y\n7,5,0\n2,3,1\n").inputs == ("X", "a")
    assert read("X,y\n1,0\n2,1\n").inputs == ("X",)


def test_numbered_columns_and_true_or_false_inputs(read):
    table = read("Dummies\n0,1,y\n3,True,y\n4,False,n\n")
    assert (table.x.tolist(), table.inputs) == ([[3, 1], [4, 0]], ("0", "1"))
    assert read("0,1,y\nTrue,False,y\nTrue,True,n\n").x.tolist() == [[1, 0], [1, 1]]


def test_standardising_survives_constant_and_extreme_columns(read):
    table = read("a,b,c,y\n.1,1e308,1e-320,0\n.1,-1e308,0,1\n.1,0,-1e-320,1\n", standardize=True)
    assert table.x == pytest.approx(np.sqrt(1.5) * np.array([[0, 1, 1], [0, -1, 0], [0, 0, -1]]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\na,b,y\n1,2,0\n\n3,,1\n", "row 6, column 'b': the value is missing"),
        ("a,b,y\n1,2,0\n3,4\n", "row 3, column 'y': the value is missing"),
        ("a,y\n1,yes\n2,NA\n", "row 3, column 'y': the value is missing"),
        ("a,y\n1,0\nnan,1\n", "row 3, column 'a': the value is missing"),
        ("a,y\n1,0\nabout 2,1\n", "row 3, column 'a': 'about 2' is not"),
        ("a;y\n1.234,5;0\n", "row 2, column 'a': .* no thousands separator"),
        ("a,b,y\n1,red,0\n", "row 2, column 'b': .* list the `inputs`"),
        ("a,y\n1,0\n1_0,1\n", "row 3, column 'a': '1_0' is not"),
        ("a,y\n1,0\n1e999,1\n", "row 3, column 'a': '1e999' is not"),
        ("a,y\n1,0\n2true,1\n", "row 3, column 'a': '2true' is not"),
        ("a,y\ncm,kind\n1,0\n", "row 2, column 'a': 'cm' is not"),
        ("a,y\n1,0\na,y\n2,1\n", "row 3, column 'a': 'a' is not"),
        ("a,y\n1,0\n2,maybe\n", "row 3, column 'y': 'maybe' is not"),
        ("a,y\n1,10%\n2,90%\n", "row 2, column 'y': '10%' is not"),
        ("a,y\n1,u\n2,w\n3,v\n4,u\n5,v\n", "row 3, column 'y': 'w' is one of 3 classes"),
        ("a,y\n1,0\n2,1\n3,2\n", "row 4, column 'y': '2' is one of 3 classes"),
        ("a,y\n" + "".join(f"1,{i / 10}\n" for i in range(12)), "row 13, .*not a frequency"),
        ("a,y\n1,u\n2,u\n", "row 2, column 'y': 'u' is the only label"),
        ("a,b,A,y\n1,2,3,0\n", "row 1, column 3: the name 'A' repeats that of column 1"),
        ("a\ty\n4\t1.5\t0\n7\t2\t1\n9\t4\t1\n", "row 2, column 3: .* even that of row names"),
        (",a,y\n1.5,2,0\n2.5,3,1\n", "column 1 has no name, and holds values"),
        ("a,y\n1,Aa\n2,aa\n3,b\n", "row 3, column 'y': 'aa' is spelt almost like 'Aa'"),
        ("a,,y\n1,2,0\n", "row 2, column 2: '2' has no name"),
        ("a,y\n1,0\n2,1,1\n", "row 3, column 3: '1' has no name"),
        ("a,y\n1,5,0\n2,1\n", "row 2, column 3: '0' has no name"),
        ("a,y\n4,5,0\n2,7,1\n", "row 2, column 3: '0' has no name"),
        ("a,y\n1,0\n2,1,1,1,1,1\n", "row 3, column 6: the row has more cells"),
        ('a,y\n1,0\n"2,1\n3,0\n', "row 3: a quotation mark is never closed"),
        ('a,y\n"1,234",0\n987,1\n', "row 2, column 'a': '1,234' is ambiguous"),
        ("a;y\n1.234;0\n987;1\n", "row 2, column 'a': '1.234' is ambiguous"),
        ("a;b;y\n1,5;1.234;0\n", "row 2, column 'b': '1.234' is ambiguous, as row 2, column 'a'"),
        ("X,a,y\n1,5,0\n2,3,1\n", "row 1, column 'X': this looks like row numbers"),
        ("X,a,y\n2,5,0\n1,3,1\n", "row 1, column 'X': this looks like row numbers"),
        ("index,a,y\n7,5,0\n2,3,1\n", "row 1, column 'index': this looks like row numbers"),
        ("a,b,z\n1,2,n\n3,4,y\n5,6,n\n", "unknown column 'y'; choose from a, b, z"),
        ("1,2,n\n3,4,y\n5,6,n\n", "unknown column 'y'"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0", ".*save it as .xlsx"),
        ("y\n0\n1\n", "no input column"),
        ("a,y\n", "no rows below the header in row 1"),
        ("a,y\n,\n\n", "no rows below the header"),
        ("", "no header and no rows"),
        ("a,y\n1,th\xe9\n".encode("latin-1"), "row 2, column 2: the encoding is not UTF-8"),
        (CLEAN.encode("utf-16"), "row 1, column 1: the encoding is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "row 1, column 1: the encoding is not UTF-8"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_place(read, text, message):
    with pytest.raises(InputError, match=f"table.csv: {message}"):
        read(text)


@pytest.mark.parametrize("inputs", [["a", "A"], ["a", "y"], ["c"], []])
def test_bad_inputs_are_refused(read, inputs):
    with pytest.raises(InputError, match=r"input|unknown column 'c'"):
        read(CLEAN, inputs=inputs)


@pytest.mark.parametrize("row", range(2, 9))
@pytest.mark.parametrize("bad", ["1,", "1,0,7", "1,0,7,7,7,7"])
def test_rows_keep_their_numbers_across_blocks(read, monkeypatch, row, bad):
    monkeypatch.setattr(files, "CELLS_AT_ONCE", 12)
    lines = ["a,y", *["1,0"] * 7]
    lines[row - 1] = bad
    with pytest.raises(InputError, match=f"row {row}, column"):
        read("\n".join(lines))


def test_a_workbook_gives_the_clean_result(tmp_path):
    path = tmp_path / "table.XLSX"
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=[False, True, True])
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame(["Notes"]).to_excel(book, sheet_name="notes")
        frame.to_excel(book, sheet_name="data", startrow=2, startcol=1)
        book.sheets["data"]["A1"] = "A title"
    table = read_table(path, "Y", standardize=False)
    assert (table.x.tolist(), table.y.tolist(), table.inputs) == (X, [0, 1, 1], ("a", "b"))

    book = openpyxl.load_workbook(path)
    book["data"]["XFD9000"].fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    book.save(path)
    assert read_table(path, "y", standardize=False).x.tolist() == X
    for column in "CDE":
        book["data"][f"{column}7"] = "#N/A"
    book.save(path)
    with pytest.raises(InputError, match="row 7, column 'a': the value is missing"):
        read_table(path, "y")
    for column in "CDE":
        book["data"][f"{column}7"] = None
    book["data"]["D5"] = "#DIV/0!"
    book.save(path)
    with pytest.raises(InputError, match="row 5, column 'b'"):
        read_table(path, "y")
    book.copy_worksheet(book["data"])
    book.save(path)
    with pytest.raises(InputError, match="all have a column 'y'"):
        read_table(path, "y")
    path.write_text(CLEAN)
    with pytest.raises(InputError, match=r"not a readable \.xlsx"):
        read_table(path, "y")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on the address space")
def test_limits_are_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "bytes.csv").open("wb") as sparse:
        sparse.truncate(10**10)
    (tmp_path / "rows.csv").write_text("a,y\n" + "1,0\n" * 2_000_001)
    (tmp_path / "bytes in one row.csv").write_text("a,y\n" + "," * 30_000_000)
    for name, columns, rows in ("columns", 2001, 1), ("inputs", 1002, 1), ("cells", 1000, 60_000):
        header = "".join(f"x{j}," for j in range(columns - 1))
        (tmp_path / f"{name}.csv").write_text(f"{header}y\n" + "1,1\n" * rows)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = "y"
    book.save(tmp_path / "cells.xlsx")
    with zipfile.ZipFile(tmp_path / "bytes.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("sheet.xml", b"")
        archive.infolist()[0].file_size = 10**9
    script = """
import pathlib, resource, sys, openpyxl, psutil, pytest
from simulations.tables import read_table
cap = psutil.Process().memory_info().vms + 200_000_000
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for path in pathlib.Path(sys.argv[1]).iterdir():
    with pytest.raises(ValueError, match=f"{path.stem}, and the limit is"):
        read_table(path, "y")
"""
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@SEEDED
@given(
    rows=st.lists(
        st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2, st.floats(0, 1)),
        max_size=5,
    ),
    separator=st.sampled_from(",;\t"),
    decimal=st.sampled_from(".,"),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    title=st.sampled_from(["", "\ufeff", "y\n", "Trial 7, of 2020; y\n\n"]),
    index=st.booleans(),
    quoting=st.sampled_from([0, 1]),
)
def test_what_pandas_writes_is_read_exactly(
    read, rows, separator, decimal, ending, title, index, quoting
):
    frame = pd.DataFrame([*rows, (0.5, 0.5, 0.5)], columns=["length, cm", "b;c", "y"])
    text = frame.to_csv(sep=separator, decimal=decimal, index=index, quoting=quoting)
    table = read(title + text.replace("\n", ending))
    assert table.inputs == ("length, cm", "b;c")
    assert np.array_equal(np.c_[table.x, table.y], frame)


@SEEDED
@given(
    text=st.sampled_from([*FORMS.values(), *INDEXED.values()]),
    edits=st.lists(
        st.tuples(st.integers(0, 60), st.integers(0, 3), st.text(',;\t "\n\r.-01ey\0é', max_size=4))
    ),
)
def test_a_damaged_table_is_read_or_refused(read, text, edits):
    for start, length, inserted in edits:
        text = text[:start] + inserted + text[start + length :]
    try:
        table = read(text, standardize=True)
    except InputError:
        return
    assert table.x.shape == (len(table.y), len(table.inputs))
    assert np.isfinite(table.x).all() and ((table.y >= 0) & (table.y <= 1)).all()


def twelve_rows():
    rng = np.random.default_rng(0)
    columns = {"dose": rng.normal(5, 2, 12).round(2), "age": rng.integers(20, 70, 12)}
    return pd.DataFrame(columns | {"y": np.arange(12) % 2})


@pytest.mark.parametrize("position", [0, 1, 3])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("anything", np.arange(1, 13)),
        ("anything", np.arange(12)[::-1] + 1001),
        ("anything", np.arange(12) * 5 % 12),
        ("anything", np.arange(12) ** 2),
        ("anything", np.random.default_rng(0).integers(10**6, 10**7, 12)),
        ("patient_id", np.arange(12) // 2),
        ("Subject", np.arange(12) * 37 % 101),
    ],
)
def test_identifiers_are_refused_until_the_inputs_are_listed(read, position, name, values):
    frame = twelve_rows()
    frame.insert(position, name, values)
    with pytest.raises(InputError, match=f"column '{name}': this looks like row numbers"):
        read(frame.to_csv(index=False))
    assert read(frame.to_csv(index=False), inputs=["dose", name]).inputs == ("dose", name)


@pytest.mark.parametrize("labelled", [True, False])
@pytest.mark.parametrize("summaries", [["sum"], ["mean"], ["mean", "std"], ["sum", "mean"]])
def test_closing_summaries_are_refused(read, labelled, summaries):
    frame = twelve_rows()
    assert len(read(frame.to_csv(index=labelled)).y) == 12
    with pytest.raises(InputError, match="row 14: this looks like the totals or means"):
        read(pd.concat([frame, frame.agg(summaries).round(2)]).to_csv(index=labelled))


def test_a_centre_point_at_the_end_of_a_design_is_data(read):
    assert len(read("a,b,y\n-1,-1,0\n-1,1,1\n1,-1,1\n1,1,0\n0,0,1\n").y) == 5


@pytest.fixture
def observe(tmp_path):
    def observe(text, emission="gaussian", **options):
        (tmp_path / "t.csv").write_text(text)
        return read_observations(tmp_path / "t.csv", emission, **options)

    return observe


@pytest.mark.parametrize("form", [f for f in FORMS | INDEXED if "lists the columns" not in f])
def test_a_saved_form_gives_the_clean_result_with_no_target(observe, form):
    x = observe((FORMS | INDEXED)[form]).x.rename(columns=str.lower)
    assert x[["a", "b"]].to_numpy().tolist() == X and sorted(x) == ["a", "b", "y"]


@pytest.mark.parametrize(
    "text",
    [
        "v 1\n1.5\n-2\n",
        "sep=,\nv 1\n1.5\n-2\n",
        "A title\n\nv 1\n1,5\n-2\n",
        '"v 1"\n"1" 1.5\n"2" -2\n',
        ",v 1\n0,1.5\n1,-2",
    ],
)
def test_one_column_is_a_table(observe, text):
    assert observe(text).x.to_dict("list") == {"v 1": [1.5, -2]}


def test_categories_may_be_text_in_any_case_and_may_be_missing(observe):
    x = observe("Survey\nq,r\nnone,Low\n1,low\n1.0,NA\n,high\n", "categorical").x
    assert x.to_dict("list") == {"q": ["none", "1", "1", None], "r": ["Low", "Low", None, "high"]}


def test_the_rows_of_a_sequence_come_together_in_their_order(observe):
    table = observe("s,n,w\nb,4,2\na,9,1\nb,0,2\n", "poisson", weight="w", sequence="S")
    assert (table.x["n"].tolist(), table.lengths.tolist()) == ([4, 0, 9], [2, 1])
    assert table.weight.tolist() == [2, 2, 1]


@pytest.mark.parametrize(
    ("text", "emission", "message"),
    [
        ("a,b\n1,red\n2,blue\n", "gaussian", "column 'b'.*list the `inputs`"),
        ("n\n1\n-2\n", "poisson", "row 3, column 'n': '-2' is not a count"),
        ("n\n1\n2.5\n", "poisson", "row 3, column 'n': '2.5' is not a count"),
        ("1.5,2\n3,4\n5,7\n", "gaussian", "row 1 holds values and not names"),
        ("yes,low\nno,low\nyes,high\n", "categorical", "row 1 holds values and not names"),
        ("Measured: a, b\na,b\n1,2\n3,4\n", "gaussian", "row 1 holds .* names that recur"),
        ("v\n1,5\n2,7\n3,1\n", "gaussian", "row 2: the comma may be a decimal mark"),
        ("temp\n<0.1\n1.5\n2\n", "gaussian", "row 1 or row 2 could be the header"),
        ("a,b\ncm,kg\n1,2\n3,5\n", "gaussian", "row 1 or row 2 could be the header"),
        ("q,r,s\n,,-\nred,no,1\nred,yes,2\n", "categorical", "row 1 or row 2 could be the header"),
        ("Survey\nq\nu\nv\nu\n", "categorical", "row 1 or row 2 could be the header"),
        ("q,r\nann,u,x\nbo,u,x\ncy,v,z\n", "categorical", "row 2 holds values and not names"),
        ("q\nAA\nAa\naa\nAA\n", "categorical", "row 4.*'aa' is .* 'AA' and 'Aa'; .*rename"),
        ("q\nred\n\uff52ed\nblue\nred\n", "categorical", "is spelt almost like 'red'"),
        ("q\nC\nc\nd\nC\n", "categorical", "'c' is spelt almost like 'C'"),
        ("q\n1.1\n1.10\n2\n", "categorical", "'1.10' is spelt almost like '1.1'"),
        ("q\nred\nred.\nred\nblue\n", "categorical", "'red.' is spelt almost like 'red'"),
        ("q\nu\nv\nu\n\nSource: us\n", "categorical", "row 6.*a note below the table"),
        ("q\n007\n7\n2\n", "categorical", "'7' is spelt almost like '007'"),
        *[
            (f"q\nyes\nno\n{mark}\nyes\n", "categorical", "row 4.* may mark a missing answer")
            for mark in ("-", "#VALUE!", "#NULL!", "missing", ".a")
        ],
        ("who,q\n" + "".join(f"p{n},a\n" for n in range(9)), "categorical", "identifiers"),
    ],
)
def test_doubtful_observations_are_refused(observe, text, emission, message):
    with pytest.raises(InputError, match=message):
        observe(text, emission)


def test_a_note_below_categories_is_no_answer(tmp_path):
    (tmp_path / "t.csv").write_text("smokes,colour\nyes,red\nno,blue\nno,red\nSource: a survey\n")
    with pytest.raises(InputError, match=r"row 5.*a note below the table"):
        read_observations(tmp_path / "t.csv", "categorical")


def test_huge_values_that_lie_close_together_are_no_row_of_means(read):
    values = ["1.0222938036e170", "1.0222938035e170", "1.0222937848e170", "1.0222937973e170"]
    assert len(read("a,y\n" + "".join(f"{value},0\n" for value in values)).x) == 4


@pytest.mark.parametrize(
    "ids", [("4000123412341230", "4000123412341231"), ("1.1", "1.10"), ("007", "7"), ("aB3", "Ab3")]
)
def test_identifiers_are_text(observe, ids):
    text = "id,y\n" + "".join(f"{ids[y % 2]},{y * y}\n" for y in range(5))
    table = observe(text, sequence="id", is_chain=True)
    assert table.lengths.tolist() == [3, 2] and "5 rows, 2 sequences" in table.account


@pytest.mark.parametrize(
    ("cells", "answers"),
    [
        ("yes no YES No N.A. yes", "YES No YES No None YES"),
        ("y n Y N", "Y N Y N"),
        ("+ - + -", "+ - + -"),
        ("a b z 3 a b", "a b z 3 a b"),
        ("4000123412341230 4000123412341231", "4000123412341230 4000123412341231"),
    ],
)
def test_answers_are_one_only_where_that_is_plain(observe, cells, answers):
    table = observe("\n".join(["q", *cells.split()]), "categorical")
    assert list(map(str, table.x["q"])) == answers.split()
    assert f"{len(set(answers.split()) - {'None'})} categories" in table.account


def test_a_first_row_may_skip_its_last_answer(observe):
    x = observe("q,r,s\nred,no,\nred,no,2\nblue,yes,1\n", "categorical").x
    assert x.to_numpy().tolist() == [["red", "no", None], ["red", "no", "2"], ["blue", "yes", "1"]]


def test_listing_the_inputs_settles_the_header(observe):
    x = observe("Survey\nq\nu\nv\nu\n", "categorical", inputs=["q"]).x
    assert x["q"].tolist() == ["u", "v", "u"]


@pytest.mark.parametrize("emission", ["gaussian", "poisson", "categorical"])
@pytest.mark.parametrize("hole", ["", '""', "NA"])
def test_an_empty_row_in_a_chain_is_a_gap(observe, emission, hole):
    table = observe(f"v\n4\n1\n{hole}\n{hole}\n7\n1\n\n", emission, is_chain=True)
    assert table.x["v"].isna().tolist() == [False, False, True, True, False, False]
    assert table.lengths.tolist() == [6] and "2 of the rows empty" in table.account


def test_an_empty_row_between_sequences_is_in_neither(observe):
    text = "s,v,w\na,4,2\n\na,1,2\n\nb,,3\nb,7,3\nb,0,3\n"
    table = observe(text, sequence="s", weight="w", is_chain=True)
    assert (table.lengths.tolist(), table.weight.tolist()) == ([3, 3], [2, 3])
    assert table.x["v"].dropna().to_dict() == {1: 4, 3: 1, 6: 7, 7: 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("s,u,v\na,4,1\nb,1,2\n\na,7,0\n", "row 4 is empty, and the sequences' rows are mixed"),
        ("s,u,v\na,4,1\n\na,1,2\n\na,7,0\n", "row 3 is empty, and so is one after every row"),
        ("s,u,v\na,4,1\na,1,2\nSource: us\n", "row 4.*a note below the table"),
        ("s,u,v\na,4,1\na,,2\na,7,0\n", "row 3, column 'u': the value is missing"),
    ],
)
def test_a_doubtful_gap_is_refused(observe, text, message):
    with pytest.raises(InputError, match=message):
        observe(text, sequence="s", is_chain=True)
