"""Data as people and spreadsheets save them."""

import datetime
import io
import json
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import derive
from derive.cli import main
from derive.fitting.data import sheets, workbooks
from derive.fitting.data.sources import load

NORMAL = derive.mle("normal")
VALUES = [1.5, -2.25, 1200.5]


def read(data, **options):
    data = data.encode() if isinstance(data, str) else data
    data = io.BytesIO(data) if isinstance(data, bytes) else data
    return load(NORMAL.model, data, **options).table.columns["x"].tolist()


def short(value):
    """A workbook holds the time of its making, which a test's name must not."""
    return value[:24] if isinstance(value, str) else type(value).__name__


def workbook(*tables):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for k, rows in enumerate(tables):
        sheet = book.create_sheet() if k else book.active
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "1.5\n-2.25\n1200.5",
        "1.5, -2.25, 1200.5\n",
        'A report\n""\nheight\n1.5\n-2.25\n1200.5\n',
        "\ufeffx\r\n1.5\r\n-2.25\r\n1200.5\r\n",
        "X\r1.5\r−2.25\r1.2005E3\r",
        "height\n1,5\n-2,25\n1200,5\n",
        "name;height\nA;1,5\nB;-2,25\nC;1.200,5\n",
        'name,height\n"A, Jr",1.5\nB,-2.25\nC,"1,200.5"\n',
        "sep=;\nid;x\n1;1,5\n2;-2,25\n3;1 200,5\n",
        "Survey 2024,\n,\nid,x\n1,1.5\n\n2,-2.25\n3,1200.5\n,\n",
        "# a comment\nid\tx\n1\t1.5\n2\t-2.25\n3\t1200.5\n",
        "  id      x\n   1    1.5\n   2  -2.25\n   3 1200.5\n",
        '"","h"\n"1",1.5\n"2",-2.25\n"3",1200.5\n',
        "day;h\n01.02.2020;1,5\n02.02.2020;-2,25\n03.02.2020;1200,5\n",
        "| id | x |\n|---|---|\n| 1 | 1.5 |\n| 2 | -2.25 |\n| 3 | 1200.5 |\n",
        "grade,h\nAverage,1.5\nGood,-2.25\nAverage,1200.5\n",
        "x\n1.5\n-2.25\n1200.5\n".encode("utf-16"),
        "Name;Größe\nJörg;1,5\nZoë;-2,25\nAl;1200,5\n".encode("cp1252"),
        workbook([["Title"], [], [None, "h"], [None, 1.5], [None, "-2.25"], [None, 1200.5]]),
        workbook([["year"], [2020]], [["id", "x"], [1, 1.5], [2, -2.25], [3, 1200.5]]),
    ],
    ids=short,
)
def test_a_file_gives_the_clean_result(content):
    assert read(content) == VALUES


@pytest.mark.parametrize(
    "data",
    [
        VALUES,
        (value for value in VALUES),
        [Fraction(3, 2), "-2.25", 1200.5],
        np.array(VALUES)[:, None],
        {"x": VALUES, "other": [1, 2, 3]},
        [{"x": value} for value in VALUES],
        pd.Series(VALUES),
        pd.DataFrame({"name": list("abc"), "height": VALUES}),
    ],
)
def test_data_in_memory(data):
    assert read(data) == VALUES


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("x\n1\nNA\n3\n", "Row 3: the value of x is missing"),
        ('x\n1\n""\n3\n', "Row 3: the value of x is missing"),
        ("name,h\na,\nb,3\nc,4\n", "Row 2: the value of h is missing"),
        ("name,h\na,tall\nb,3\nc,4\nd,5\n", "Row 2: 'tall'"),
        ("1O\n2\n3\n", "Row 1: '1O'"),
        ("x\n1\ninf\n", "Row 3: the value of x is infinite"),
        ("x\n5%\n6%\n", "Row 2: '5%'"),
        ("x\n1,234\n987\n", "decimal mark or could separate thousands"),
        ("a;x\n1;1,5\n2;2.5\n", "another decimal mark"),
        ("a,x\n1,2\n3,4,5\n6,7\n", "Row 3 has 3 values"),
        ("name,x\na,1\nb,2\nTotal,3\n", "Row 4 .* summary"),
        ("a,b\n1,2\n3,4\n", "not clear which column is x; the columns are 'a', 'b'"),
        ("name,x,age\n", "no observations"),
        ("", "no observations"),
        (b"%PDF-1.4\n\x00\x01", "neither text nor a workbook"),
        (b"PK\x03\x04 cut short", "workbook cannot be read"),
        (workbook([["x"], [1], [2], ["#N/A"]]), "Row 4"),
        (workbook([["x"], [1], ["=A2+1"], [3]]), "Row 3"),
        (workbook([["a"], [1]], [["b"], [2]]), "Several sheets"),
        ([1, None, 3], "Row 2: the value of x is missing"),
        (pd.Series([1, None], dtype="Int64"), "Row 2"),
        (np.ma.array([1, 2], mask=[0, 1]), "Row 2"),
        ([1, 2j], "is not a number"),
    ],
    ids=short,
)
def test_bad_data_are_refused_with_the_cause(data, words):
    with pytest.raises(derive.DeriveError, match=words):
        read(data)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("id,time\n1,2:30\n2,3:10\n3,4:15\n4,1:00\n", "'time' .* '2:30'"),
        ("age,time\n31,2.5 h\n27,3 h\n45,4 h\n", "'time' .* '2.5 h'"),
        ("age,cost\n31,USD 2.50\n27,USD 3.10\n", "'cost'"),
        ("age,h\n31,2.5\n27,lost\n45,lost\n38,lost\n", "'h' .* 'lost'"),
        ("1,2:30\n2,3:10\n3,4:15\n", "column 2 .* '2:30'"),
        ("k,colour\n1,red\n2,blue\n3,red\n", "'k' .* number the rows"),
        ("k,colour\n3,a\n1,b\n5,c\n2,d\n4,e\n", "'k' .* number the rows"),
        ("PatientID,colour\n17,red\n4,blue\n", "number the rows"),
        ("k,time\n1,\n2,\n3,\n", "number the rows"),
        ("k,c\n" + "".join(f"{k},a\n" for k in range(101, 500)), "number the rows"),
        (
            workbook([["Age", "Duration"], *([k, datetime.timedelta(hours=k)] for k in (7, 2))]),
            "'Duration'",
        ),
        (pd.DataFrame({"id": [1, 2, 3], "t": ["2 h", "3 h", "9 h"]}), "'t' .* '2 h'"),
        ({"k": [1.0, 2.0, 3.0], "t": list("abc")}, "number the rows"),
    ],
    ids=short,
)
def test_a_doubtful_lone_column_is_taken_only_when_asked_for(data, words):
    with pytest.raises(derive.DeriveError, match=f"{words}.*--column x=1"):
        read(data)
    assert read(data, columns={"x": 1})


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("name,x\nAnn,1\nBob,2\nCy,6\n,9\n", "Row 5 .* 9 is the sum"),
        ("x\tname\n1\tAnn\n2\tBob\n6\tCy\n\n3\t\n", "Row 6 .* 3 is the mean"),
        ("id;x\n1;1\n2;2\n3;7\n;3,33\n", "Row 5 .* mean"),
        ("name,x\nAnn,1\nBob,2\nCy,6\n,9\n,2.6\n", "Row 5 .* sum"),
        ("name,x\n" + "a,1.5\n" * 300 + ",450\n", "Row 302 .* sum"),
        ("x,name\n" + "1,a\n2,b\n" * 150 + "1.5,\n", "Row 302 .* mean"),
        ("x\n1.5\n2\n6\n3\n4\n16.5\n", "Row 7 .* sum"),
        ("x\n" + "1.5\n" * 300 + "450\n", "Row 302 .* sum"),
        (workbook([["name", "x"], ["a", 0.1], ["b", 0.2], [None, 0.3]]), "Row 4 .* sum"),
        (pd.DataFrame({"name": ["a", "b", None], "x": [1, 5, 6]}), "Row 3 .* sum"),
    ],
    ids=short,
)
def test_a_summary_without_a_label_is_refused(data, words):
    with pytest.raises(derive.DeriveError, match=words):
        read(data)


@pytest.mark.parametrize(
    ("data", "values"),
    [
        ("name,x\nAnn,1\nBob,2\nCy,6\n,8\n", [1, 2, 6, 8]),
        ("name,x\nAnn,1\nBob,2\nCy,6\nDi,9\n", [1, 2, 6, 9]),
        ("name,x\nAnn,1\n,2\nCy,6\n,9\n", [1, 2, 6, 9]),
        ("h\n1\n2\n3\n", [1, 2, 3]),
        ("name,x\na,1\nb,2\nc,3\n", [1, 2, 3]),
        ("code,h\nP01,4\nGroup 2,2\nP03,7\n", [4, 2, 7]),
        ("day,h\n2020-01-02 10:30,4\n3/1/2020,2\n4 Jan 2020,7\n", [4, 2, 7]),
        (pd.DataFrame({"day": pd.date_range("2020", periods=3), "h": [4, 2, 7]}), [4, 2, 7]),
    ],
    ids=short,
)
def test_observations_are_not_taken_for_row_numbers_or_summaries(data, values):
    assert read(data) == values


@pytest.mark.parametrize(
    ("problem", "scale"),
    [
        ("normal", 1e200),
        ("normal", 1e-200),
        ("normal", 1e-160),
        ("normal", 1e154),
        ("exponential", 1e-320),
        ("cauchy", 1e120),
    ],
)
def test_overflow_is_not_reported_as_mathematics(problem, scale):
    with pytest.raises(derive.DeriveError, match=r"floating point\. Rescale x"):
        derive.mle(problem).fit([scale, 2 * scale, 4 * scale]).intervals()


@pytest.mark.parametrize("scale", [1e150, 1e-150])
def test_extreme_data_that_floats_can_hold_are_fitted(scale):
    fit = NORMAL.fit([scale, 2 * scale, 4 * scale])
    assert fit.estimates["sigma^2"] / scale**2 == pytest.approx(14 / 9)
    ends = np.array(fit.intervals()["sigma^2"]) / scale**2
    assert ends == pytest.approx(NORMAL.fit([1, 2, 4]).intervals()["sigma^2"], rel=1e-5)


def test_lines_that_are_passed_over_are_named():
    fit = NORMAL.fit(io.StringIO("My survey\nheight\n\n1\n2\n"))
    assert "“My survey” is taken as a title" in fit.notes[0]
    assert "Row 3 holds no value" in fit.notes[1]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    values=st.lists(st.floats(-1e12, 1e12).filter(lambda v: v % 1), min_size=3, max_size=6),
    repeats=st.sampled_from([1, 100]),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", " ."]),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([0, 1, 2]),
)
def test_a_saved_frame_reads_back(values, repeats, marks, ending, quoting):
    values = [0.5, *values] * repeats
    frame = pd.DataFrame({"id": range(len(values)), "x": values})
    text = frame.to_csv(
        sep=marks[0], decimal=marks[1], lineterminator=ending, quoting=quoting, index=False
    )
    assert read(text) == values


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("a,", "Row 302: .* missing"),
        ("a,1,2", "Row 302 has 3"),
        ("a,nan", "Row 302"),
        ("Total,9", "summary"),
    ],
)
def test_a_fault_deep_in_a_long_file_is_found(line, words):
    with pytest.raises(derive.DeriveError, match=words):
        read("name,x\n" + "a,1.5\n" * 300 + line + "\n")


def test_a_value_outside_the_support_is_reported_with_its_row():
    with pytest.raises(derive.DeriveError, match=r"Row 303: x = -1 is outside the support"):
        derive.mle("gamma").fit(io.StringIO("Title\nx\n" + "1.5\n" * 300 + "-1\n"))
    with pytest.raises(derive.DeriveError, match=r"Row 2: x = 2.5 is outside"):
        derive.mle("poisson").fit([1, 2.5, 3])


def test_size_limits(monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_CELLS", 3)
    with pytest.raises(derive.DeriveError, match="more than 3 cells"):
        read(workbook([["a", "x"], [1, 2]]))
    monkeypatch.setattr(sheets, "LARGEST_FILE", 5)
    with pytest.raises(derive.DeriveError, match="more than 5 bytes"):
        read("1\n2\n3\n")


def run(*arguments, input=None):
    return CliRunner().invoke(main, ["mle", *arguments], input=input, catch_exceptions=False)


@pytest.mark.parametrize(
    ("arguments", "input", "estimate"),
    [
        (["exponential", "--data", "1.2,3.4,5"], None, 1 / 3.2),
        (["poisson", "--data", "-", "--weights", "n"], "k,n\n0,3\n4,1\n", 1),
        (["poisson", "--data", "-", "--column", "x=b"], "a,b\n0,3\n4,1\n", 2),
        (["poisson", "--data", "-", "--column", "x=1"], "0,3\n8,1\n", 4),
        (["binomial", "--data", "1,2", "--given", "m=5"], None, 0.3),
    ],
)
def test_command_line(arguments, input, estimate):
    result = run(*arguments, "--format", "json", input=input)
    assert list(json.loads(result.stdout)["estimates"].values()) == pytest.approx([estimate])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["binomial", "--data", "1,2"], "--given m="),
        (["normal", "--data", "1,2", "--given", "mu=0"], "mu is estimated"),
        (["normal", "--data", "absent.csv"], "Cannot read"),
        (["normal", "--data", "1,2", "--weights", "1,0.5"], "not a count"),
        (["normal", "--column", "x=a"], "Add --data"),
        (["normal", "--with", "power"], "not a topic"),
        (["normal", "--of", "x+1"], "formula in the parameters"),
        (["normal", "--data", "1,1"], "no maximum"),
    ],
)
def test_command_line_refusals(arguments, words):
    result = run(*arguments)
    assert result.exit_code == 2
    assert words in " ".join(result.stderr.split())


def test_a_heading_stays_text_in_latex():
    fit = NORMAL.fit(io.StringIO("a_1 & 5% \\input\n1.5\n2.5\n"))
    assert r"a\_1 \& 5\%" in fit.to_latex()
    assert r"\input" not in fit.to_latex()
