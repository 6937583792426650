"""Marking again, into a gradebook that a teacher has worked on."""

import csv
import io

import openpyxl
import pytest
from openpyxl.comments import Comment
from openpyxl.styles import Font

from sagelib.errors import UserError
from tools.gradebook import check_readable, record


def marks(points):
    return {name: {"status": "marked", "las": value, "report": None} for name, value in points.items()}


FIRST = marks({"a.ipynb": 0.0, "张三.ipynb": 0.0, "gone.ipynb": 15.0})
AGAIN = marks({"a.ipynb": 15.0, "张三.ipynb": 15.0, "=李四.ipynb": 0.0})
TYPED = [  # a title, columns moved and added, rows sorted, and one of the tests' marks changed
    ["第二周", None, None, None, None],
    ["学号", "submission", "report", "las", "status"],
    ["007", "张三.ipynb", 35, 10, "marked"],
    ["008", "gone.ipynb", 20.5, 15, "marked"],
    ["009", "a.ipynb", '很好, "A";\n再改', 0, "marked"],
]
EXPECTED = [*TYPED[:4], [*TYPED[4][:3], 15, "marked"], [None, "=李四.ipynb", None, 0, "marked"]]


@pytest.fixture
def path(tmp_path):
    return record(tmp_path / "gradebook.xlsx", FIRST)


def values(path):
    return list(map(list, openpyxl.load_workbook(path).worksheets[-1].values))


def test_a_workbook_keeps_its_marks_comments_formulas_styles_and_sheets(path, capsys):
    book = openpyxl.Workbook()
    book.active.append(["submission", "=AVERAGE(Marks!C:C)"])
    sheet = book.create_sheet("Marks")
    for row in TYPED:
        sheet.append(row)
    sheet["D5"].comment, sheet["D5"].font = Comment("Asked for a recount.", "Teacher"), Font(bold=True)
    book.save(path)
    for _ in range(2):
        assert values(record(path, AGAIN)) == EXPECTED
        assert capsys.readouterr().err.count("张三.ipynb: las: your 10 is kept; marking gives 15\n") == 1
    other, sheet = openpyxl.load_workbook(path).worksheets
    assert list(other.values) == [("submission", "=AVERAGE(Marks!C:C)")]
    assert (sheet["D5"].comment.text, sheet["D5"].font.bold, sheet["B6"].data_type) == (
        "Asked for a recount.",
        True,
        "s",
    )


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("utf-8", ";"), ("gbk", ",")])
def test_a_gradebook_saved_as_csv_is_updated_and_so_is_the_workbook_beside_it(path, encoding, delimiter):
    def as_csv(rows):
        csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
        return text.getvalue()

    (saved := path.with_suffix(".csv")).write_bytes(as_csv(TYPED).encode(encoding))
    assert record(path, AGAIN) == saved
    assert saved.read_bytes().decode(encoding).removeprefix("\ufeff") == as_csv(EXPECTED).replace("=李", "'=李")
    assert [row[2] for row in values(path)] == ["las", 15, 15, 15, 0]
    once = saved.read_bytes()
    assert record(path, AGAIN).exists() and saved.read_bytes() == once


@pytest.mark.parametrize(
    ("encoding", "name", "note"), [("cp950", "張三", "很好"), ("cp1252", "René", "déjà vu, très bien")]
)
def test_a_csv_file_keeps_its_encoding_and_gets_back_a_deleted_column(tmp_path, encoding, name, note):
    (saved := tmp_path / "gradebook.csv").write_bytes(f"submission;report\r\n{name};{note}\r\n".encode(encoding))
    record(saved.with_suffix(".xlsx"), marks({name: 15.0}))
    assert saved.read_bytes().decode(encoding) == f"submission;report;status;las\r\n{name};{note};marked;15\r\n"


def test_with_no_record_of_the_last_marking_only_empty_cells_change(path):
    path.with_name(".gradebook.json").unlink()
    book = openpyxl.load_workbook(path)
    book.active["C2"] = None
    book.save(path)
    assert [row[2] for row in values(record(path, AGAIN))] == ["las", 15, 0, 15, 0]


@pytest.mark.parametrize(("ending", "message"), [(".csv", "no column named submission"), (".xlsx", "cannot be read")])
def test_a_gradebook_that_cannot_be_read_is_refused(path, ending, message):
    path.with_suffix(ending).write_text("name,report\na.ipynb,30\n", "utf-8")
    with pytest.raises(UserError, match=message):
        check_readable(path)
