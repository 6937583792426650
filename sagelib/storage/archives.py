"""Files that are zip archives, as those of Word and Excel and e-books are. A small one may unpack to gigabytes."""

import zipfile
from pathlib import Path

from sagelib.errors import UserError
from sagelib.storage.files import check_size

MAX_TAGS = 2_000_000  # in one document, since each takes time and memory to read
MEDIA = (".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".emf", ".wmf", ".ttf", ".otf", ".woff", ".mp3", ".bin")


def check_archive_size(path: Path) -> None:
    check_size(path.stat().st_size)
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), " once unpacked")


def check_tags(count: int) -> None:
    if count > MAX_TAGS:
        raise UserError(f"has {count:,} tags of markup, and the limit is {MAX_TAGS:,}; split it, or save it as .txt")


def unpacked(path: Path) -> dict[str, bytes]:
    """Return each file of an archive by its name. Pictures and fonts are empty, as nothing reads them."""
    check_archive_size(path)
    files = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            with archive.open(member) as file:  # no more is unpacked than the size that was checked
                files[member.filename] = file.read(0 if member.filename.lower().endswith(MEDIA) else member.file_size)
    check_tags(sum(data.count(b"<") for data in files.values()))
    return files
