"""Reading text as people save it, and writing so that an interruption leaves the old file whole."""

import errno
import glob
import hashlib
import json
import os
import re
import secrets
import shutil
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock

from sagelib.errors import UserError, first_line

MAX_BYTES = 250_000_000  # in one source file: millions of sentences
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp932")


def check_size(size: int, state: str = "") -> None:
    if size > MAX_BYTES:
        raise UserError(f"has {size / 1e6:,.0f} MB{state}, and the limit is {MAX_BYTES // 10**6} MB; split it")


@contextmanager
def opened_as(kind: str, ending: str) -> Iterator[None]:
    """Around another library's reading of a file. A damaged one can make it raise an error of any class."""
    try:
        yield
    except (UserError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        advice = f"save it again as {ending}, with no password"
        raise UserError(f"cannot be read as {kind} ({first_line(error)}); {advice}") from None


def read_text(path: Path, encoding: str | None = None, keep_line_ends: bool = False) -> str:
    """The text of a file in this encoding, or else in one of `ENCODINGS`. By default, lines end in a line feed."""
    try:
        check_size(path.stat().st_size)
        data = path.read_bytes()
    except OSError as error:
        raise UserError(f"cannot be read ({error.strerror})") from None
    text = decoded(data, encoding)
    return text if keep_line_ends else with_line_feeds(text)


def decoded(data: bytes, encoding: str | None = None) -> str:
    try:
        return data.decode(encoding or encoding_of(data)).removeprefix("\ufeff")
    except LookupError:
        raise UserError(f"there is no encoding {encoding!r}; use a name such as utf-8, gb18030 or big5") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        other = "" if encoding else ", or name its encoding with --encoding (in Python, encoding=)"
        raise UserError(
            f"line {line} is not text in {encoding or 'UTF-8, UTF-16, GBK, Big5 or Shift-JIS'}; save it as UTF-8{other}"
        ) from None


def encoding_of(data: bytes, among: tuple[str, ...] = ENCODINGS) -> str:
    import chardet

    options: Any = {"include_encodings": among, "no_match_encoding": "gb18030", "compat_names": False}
    found = chardet.detect(data, max_bytes=MAX_BYTES, **options)["encoding"] or "utf-8"
    return found.replace("big5hkscs", "cp950")  # Big5 as Windows writes it, which differs in some punctuation


def with_line_feeds(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text)


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder, which takes `target`'s place only once it is complete."""
    target = target.resolve()
    with _scratch_beside(target) as scratch:
        new, old = scratch / "new", scratch / "old"
        yield new
        usual = stat.S_IMODE((target if target.is_file() else scratch).stat().st_mode) & 0o666
        for file in filter(Path.is_file, [new, *new.rglob("*")]):  # safetensors lets only the owner read
            with suppress(OSError):  # some drives have no permissions
                file.chmod(usual)
            _flush(file)
        try:
            if new.is_dir() and target.is_dir():  # no system renames a folder over one that holds files
                target.rename(old)
            new.replace(target)
        finally:
            if old.exists() and not target.exists():
                old.rename(target)


def _flush(path: Path) -> None:
    """Wait until a file is on the disk. Otherwise a power cut could leave neither the old content nor the new."""
    with path.open("ab") as file:
        os.fsync(file.fileno())


@contextmanager
def _scratch_beside(target: Path) -> Iterator[Path]:
    """Not one of `tempfile`'s: on Windows, what is made in those stays closed to other users, even once it is moved."""
    (scratch := target.with_name(f".{target.name}.{secrets.token_hex(4)}")).mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_writable(target: Path) -> None:
    """Refuse, before any work, a place where `atomic` or `write_bytes` would fail."""
    if not is_stream(target):
        with saving(target), _scratch_beside(target.resolve()):
            pass


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Turn a failure to write this path into one message."""
    try:
        is_locked = path.is_file() and not path.stat().st_mode & stat.S_IWUSR  # which binds the administrator too
        if is_locked or (path.exists() and not os.access(path, os.W_OK)):
            raise UserError(f"{path} is read-only, and is as it was; allow writing to it, or choose another name")
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        is_held = isinstance(error, PermissionError) and path.is_file()
        advice = "; if it is open in another program, close it" if is_held else ""
        advice = "; the disk is full, so make room and try again" if error.errno == errno.ENOSPC else advice
        raise UserError(f"{path} could not be saved ({error.strerror}), and is as it was{advice}") from None


def is_stream(path: Path) -> bool:
    """Such as a pipe, or standard output wherever it leads. It is written into, and never replaced."""
    is_open = re.fullmatch(r"/dev/(stdout|stderr|fd/\d+)", str(path)) is not None
    return is_open or (os.path.exists(path) and not (path.is_file() or path.is_dir()))  # noqa: PTH110 (never raises)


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
    write_together({path: data})


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write some files. None replaces its old one until all are written, so a full disk leaves the old set whole."""
    with ExitStack() as written:
        for path, data in files.items():
            written.enter_context(saving(path))
            with (new := path if is_stream(path) else written.enter_context(atomic(path))).open("ab") as file:
                file.write(data)
            if new != path:  # some drives report a full disk only now
                _flush(new)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode("utf-8", "backslashreplace"))  # half of an emoji is spelled as JSON spells it


def write_json(path: Path, value: object) -> None:
    write_text(path, as_json(value))


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1) + "\n"


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(*parts: object) -> str:
    """A key that changes whenever any of the JSON-like parts does."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
