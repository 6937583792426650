"""Write the assignments' hand-outs, or mark a folder of submissions. nbgrader does the work.

python -m tools.grade assign FOLDER
python -m tools.grade grade WEEK FOLDER
"""

import logging
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.api import Gradebook
from nbgrader.converters import Autograde, GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import InstantiateTests, SaveCells
from traitlets.config import Config

from sagelib.errors import UserError
from sagelib.formats.text import NOT_XML
from sagelib.storage.files import write_bytes
from tools.gradebook import Marks, check_readable, record
from tools.run_notebooks import ASSIGNMENTS

SOURCES = {path.stem: path for path in ASSIGNMENTS}
SECONDS = 120  # for each cell; it is then interrupted, and the next one runs

quiet = logging.Logger("nbgrader", logging.CRITICAL)  # what went wrong is said in the gradebook


@contextmanager
def course(week: str, to_mark: bool = True) -> Iterator[CourseDirectory]:
    """A temporary nbgrader course that has this one assignment, with its hand-out and, to mark, its database."""
    if week not in SOURCES:
        raise UserError(f"there is no assignment {week!r}; choose from {', '.join(SOURCES)}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as root:
        folders = CourseDirectory(root=root, assignment_id=week)
        write_bytes(_place(folders, "source"), SOURCES[week].read_bytes())
        release = GenerateAssignment(folders, no_database=not to_mark, log=quiet)
        unused = [InstantiateTests] if to_mark else [InstantiateTests, SaveCells]  # each takes seconds to start
        release.preprocessors = [step for step in release.preprocessors if step not in unused]
        release.start()
        yield folders


def _place(folders: CourseDirectory, step: str, student: str = ".") -> Path:
    return Path(folders.format_path(step, student, folders.assignment_id), f"{folders.assignment_id}.ipynb")


def hand_out(week: str) -> bytes:
    with course(week, to_mark=False) as folders:
        return _place(folders, "release").read_bytes()


def assign(folder: Path) -> None:
    files = {folder / f"{week}.ipynb": hand_out(week) for week in SOURCES}
    if changed := [path for path, data in files.items() if path.exists() and path.read_bytes() != data]:
        raise UserError(f"{changed[0]} exists, and is not this hand-out; choose another folder")
    for path, data in files.items():
        write_bytes(path, data)


def submissions(folder: Path) -> Iterator[Path]:
    """Every notebook at any depth, and every file or folder at the top that holds none, so that no one is missed."""

    def is_visible(path: Path) -> bool:
        return not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)

    for entry in filter(is_visible, sorted(folder.iterdir())):
        inside = sorted(path for path in entry.rglob("*") if path.suffix.lower() == ".ipynb" and is_visible(path))
        yield from inside or [entry]


def grade(week: str, folder: Path, seconds: int = SECONDS) -> Path:
    """Mark a folder, and return the gradebook. That is kept beside the folder, with each notebook as it ran."""
    if not folder.is_dir() or not (files := list(submissions(folder))):
        raise UserError(f"{folder} is not a folder that holds submissions")
    marked, marks = folder.with_name(f"{folder.name}-marked"), Marks()
    check_readable(gradebook := marked / f"gradebook-{week}.xlsx")
    with course(week) as folders:
        tests, reports = _questions(blank := nbformat.read(_place(folders, "release"), 4))
        most = tests | {"tests": sum(tests.values())} | reports
        for number, file in enumerate(files):
            name, student = file.relative_to(folder), f"student{number}"  # nbgrader uses this one in patterns
            try:
                points, status = _mark(folders, student, _restored(_read(file), blank), seconds)
                write_bytes(marked / name, _place(folders, "autograded", student).read_bytes())
                points["tests"] = sum(points.values())
            except UserError as error:
                points, status = {}, f"not marked: {error}"
            print(f"{number + 1} of {len(files)}: {name}: {status}", file=sys.stderr, flush=True)
            shown = re.sub(NOT_XML, "?", name.as_posix()).encode("utf-8", "backslashreplace").decode()
            marks[shown] = {"status": status} | {f"{q} (of {most[q]})": points.get(q) for q in most}
    return record(gradebook, marks)


def _name(cell: Any) -> str | None:
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def _questions(notebook: Any) -> tuple[dict[str, int], dict[str, int]]:
    """The points of those that tests mark, and of those that a person marks."""
    graded = [cell.metadata.nbgrader for cell in notebook.cells if _name(cell) and cell.metadata.nbgrader.grade]
    tests, reports = ({q.grade_id: q.points for q in graded if q.solution == by_hand} for by_hand in (False, True))
    return tests, reports


def _read(file: Path) -> Any:
    if file.suffix.lower() != ".ipynb":
        raise UserError("it is not a notebook, and holds none; unpack it if it is an archive")
    try:
        return nbformat.reads(file.read_text("utf-8-sig"), 4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError):
        raise UserError("the file is damaged, or is not a notebook in UTF-8") from None


def _restored(notebook: Any, blank: Any) -> Any:
    """Return the notebook with the hand-out's metadata, the tests' set-up first, and any deleted test at the end.

    nbgrader fails on a cell that was copied, and passes a test that is tagged skip-execution.
    """
    tests, unseen = _questions(blank)[0], {_name(cell): cell for cell in blank.cells if _name(cell)}
    for cell in reversed(notebook.cells):  # of several copies, the last counts
        cell.metadata = unseen.pop(_name(cell)).metadata if _name(cell) in unseen else {}
    if tests.keys() <= unseen.keys():
        raise UserError("it is not a copy of this week's hand-out")
    locked = [cell for cell in blank.cells if _name(cell) and cell.metadata.nbgrader.locked]
    set_up = {_name(cell): cell for cell in locked if _name(cell) not in tests}
    own = [cell for cell in notebook.cells if _name(cell) not in set_up]
    notebook.cells = [*set_up.values(), *own, *(cell for name, cell in unseen.items() if name in tests)]
    return notebook


def _mark(folders: CourseDirectory, student: str, notebook: Any, seconds: int) -> tuple[dict[str, Any], str]:
    """The points from each test, and how the run went."""
    config = Config()
    config.Execute.timeout, config.Execute.shutdown_kernel = seconds, "immediate"
    config.IgnorePattern.enabled, config.IgnorePattern.pattern = True, "(?s).*"  # or a warning would fail a test
    write_bytes(_place(folders, "submitted", student), nbformat.writes(notebook).encode())
    folders.student_id = student
    try:
        Autograde(folders, config=config, log=quiet).start()
    except NbGraderException:
        raise UserError("its kernel died or could not be interrupted") from None
    with Gradebook(folders.db_url) as book:
        grades = book.find_submission_notebook(folders.assignment_id, folders.assignment_id, student).grades
        points = {grade.name: grade.auto_score for grade in grades if grade.cell.cell_type == "code"}
    cells = nbformat.read(_place(folders, "autograded", student), 4).cells
    stopped = sum(any(x.get("ename") == "CellTimeoutError" for x in cell.get("outputs", [])) for cell in cells)
    return points, f"marked; cells stopped after {seconds} s: {stopped}" if stopped else "marked"


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="nbgrader|nbformat")  # about their own code; nothing for a marker to do
    if not SOURCES:
        sys.exit("This copy has no assignments. Use a clone of the workbook, and not a packed copy.")
    command, *weeks, target = sys.argv[1:]
    try:
        if command == "assign":
            assign(Path(target))
            print(f"The hand-outs are in {target}", file=sys.stderr)
        else:
            print(f"Open {grade(weeks[0], Path(target))}", file=sys.stderr)
    except UserError as error:
        sys.exit(str(error))
