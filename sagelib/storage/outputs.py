"""The one writer of results. It replaces only what it wrote itself, and what nobody has changed since."""

import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from sagelib import paths
from sagelib.errors import UserError
from sagelib.storage.files import check_writable, digest, file_hash, is_stream, write_bytes, write_together

log = logging.getLogger(__name__)


def write_outputs(files: Mapping[Path, str | bytes]) -> Path | None:
    """Write some files that belong together, such as brat's text and its spans.

    If that would replace anything of a person's, all the old files are first kept under another name.
    Returns the first such copy, if any was made.
    """
    new = {path: x.encode("utf-8", "backslashreplace") if isinstance(x, str) else x for path, x in files.items()}
    hashes = {path: hashlib.sha256(data).hexdigest() for path, data in new.items()}
    old = {path: file_hash(path) for path in new if path.is_file() and path.stat().st_size and not is_stream(path)}
    changing = [path for path in new if old.get(path) != hashes[path]]
    for path in changing:
        check_writable(path)
    copies = []
    if any(path in old and not _receipt(path, old[path]).exists() for path in changing):
        for path in old:
            copies.append(path.with_stem(f"{path.stem}-yours-{digest(list(old.values()))[:6]}"))
            write_bytes(copies[-1], path.read_bytes())
            log.warning("%s may hold changes of yours, so it is kept as %s.", path.name, copies[-1].name)
    write_together({path: new[path] for path in changing})
    for path in changing:
        with suppress(UserError, OSError):  # with no receipt, the next export only makes a needless copy
            _receipt(path, old.get(path, "")).unlink(missing_ok=True)
            write_bytes(_receipt(path, hashes[path]), b"")
    return copies[0] if copies else None


def _receipt(path: Path, content_hash: str) -> Path:
    """Return the name of an empty file, which exists if this content is what we last wrote at this path."""
    return paths.cache() / "exports" / digest(str(path.resolve()), content_hash)
