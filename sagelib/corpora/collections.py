"""Which files a folder stands for, and which chapters a range does."""

import logging
import re
from pathlib import Path

import pandas as pd

from sagelib.errors import UserError
from sagelib.formats import brat
from sagelib.formats.layout import listed
from sagelib.formats.records import READERS

log = logging.getLogger(__name__)

OUR_PAGE = b"""content="default-src 'none'; style-src 'unsafe-inline'">\n<title>"""  # in the head of a marked page


def files_in(folder: Path) -> dict[str, Path]:
    """Return the source files in a folder and its subfolders, by their names there, with 2.txt before 10.txt."""
    found = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    names = sorted((name for name in found if not _is_companion(name, found[name])), key=_in_natural_order)
    if others := [name for name in names if found[name].suffix.lower() not in READERS]:
        log.warning(
            "%s: files of a kind that is not read are left out (%d: %s).", folder, len(others), listed(others[:5])
        )
    if len(others) == len(names):
        raise UserError(f"{folder} holds no file that can be read; these end in {', '.join(READERS)}")
    return {name: found[name] for name in names if name not in others}


def chapters_of(book: pd.DataFrame, wanted: str) -> pd.DataFrame:
    """Return some chapters of a book. Each is named by its number or its title: `5.21`, `5.13-5.21` or `1.7,5.21`."""
    chapters, chosen = list(book["chapter"].unique()), []

    def position(name: str) -> int:
        for number, chapter in enumerate(chapters):
            if name.strip() in (chapter, *chapter.split()):
                return number
        raise UserError(f"has no chapter {name!r}; give a number or a title, from {chapters[0]} to {chapters[-1]}")

    for part in re.split("[,，]", wanted):
        ends = list(map(position, re.split("[-–]", part, maxsplit=1)))
        if ends[0] > ends[-1]:
            raise UserError(f"the range {part} runs backwards; name the earlier chapter first")
        chosen += chapters[ends[0] : ends[-1] + 1]
    return book[book["chapter"].isin(chosen)].reset_index(drop=True)


def _is_companion(name: str, file: Path) -> bool:
    """Return whether a file is hidden, is Word's lock, belongs to a saved page or a brat file, or is our own page."""
    if file.suffix.lower() == ".html" and OUR_PAGE in file.read_bytes()[:500]:
        return True
    if file.parent.name.endswith("_files") and any(
        Path(str(file.parent)[:-6] + end).is_file() for end in (".html", ".htm")
    ):
        return True
    is_hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in name.split("/"))
    return is_hidden or (file.suffix.lower() in (".txt", brat.SPLITS) and file.with_suffix(".ann").is_file())


def _in_natural_order(name: str) -> list[object]:
    return [int(part) if number % 2 else part for number, part in enumerate(re.split(r"(\d+)", name))]
