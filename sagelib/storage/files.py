"""Reading text as people save it, and writing so that an interruption leaves the old file whole."""

import glob
import hashlib
import json
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import charset_normalizer
import filelock

from sagelib.errors import UserError

MAX_BYTES = 250_000_000  # in one source file: millions of sentences


def check_size(size: int, state: str = "") -> None:
    if size > MAX_BYTES:
        raise UserError(f"has {size / 1e6:,.0f} MB{state}, and the limit is {MAX_BYTES // 10**6} MB; split it")


def check_archive_size(path: Path) -> None:
    """For the files of Word and Excel, which are zip archives."""
    check_size(path.stat().st_size)
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), " once unpacked")


def read_text(path: Path) -> str:
    """The text of a UTF-8, UTF-16 or GBK file, with every line ending as a line feed."""
    try:
        check_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot be read ({error.strerror})") from None
    best = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030"]).best()
    if best is None:
        raise UserError("is not text in UTF-8, UTF-16 or GBK; save it as UTF-8")
    return with_line_feeds(str(best).removeprefix("\ufeff"))


def with_line_feeds(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, which takes `target`'s place only once it is complete."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        yield new
        try:
            if new.is_dir() and target.is_dir():  # no system renames a folder over one that holds files
                target.rename(old)
            new.replace(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


def recover(folder: Path) -> None:
    """Put a folder back that `atomic` had just moved aside when its process was killed."""
    folder = folder.resolve()
    if not folder.exists():
        for old in folder.parent.glob(f".{glob.escape(folder.name)}.????????/old"):
            old.rename(folder)
            return


def locked(path: Path) -> filelock.BaseFileLock:
    """Hold this around reading, changing and writing a file, so that two kernels take turns."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return filelock.FileLock(path.with_name(f".{path.name}.lock"), timeout=30)


def write_bytes(path: Path, data: bytes) -> None:
    try:
        with atomic(path) as new:
            new.write_bytes(data)
    except OSError as error:
        advice = "; if it is open in another program, close it" if isinstance(error, PermissionError) else ""
        raise UserError(f"{path} could not be saved ({error.strerror}), and is as it was{advice}") from None


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8"))


def write_json(path: Path, value: object) -> None:
    write_text(path, as_json(value))


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1) + "\n"


def digest(*parts: object) -> str:
    """A key that changes whenever any of the JSON-like parts does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
