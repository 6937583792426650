"""Giving the user copies of the notebooks, and bringing up to date only those that they have not touched."""

import hashlib
import json
import logging
from pathlib import Path

from sagelib import paths
from sagelib.storage.files import write_bytes, write_json

log = logging.getLogger(__name__)

FILES = ("*.ipynb", "checks.py", "glossary.md", "solutions/*.ipynb")
RECORD = ".copied.json"  # each notebook's hash as it was when it was copied


def copy_notebooks(folder: Path) -> None:
    try:
        copied = dict(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        copied = {}  # then every notebook that differs counts as changed by the user
    originals = paths.bundled("notebooks")
    for original in sorted(file for pattern in FILES for file in originals.glob(pattern)):
        name = original.relative_to(originals).as_posix()
        copy, ours = folder / name, _hash(original)
        theirs = _hash(copy) if copy.exists() else None
        if theirs not in (None, ours, copied.get(name)):
            if copied.get(name) != ours:
                log.info("Kept your %s. For the newer original, rename yours and run this again.", copy)
            continue
        if theirs != ours:
            write_bytes(copy, original.read_bytes())
            if copy.suffix == ".ipynb":
                _trust(copy)
            log.info("Copied %s", copy)
        copied[name] = ours
        write_json(folder / RECORD, copied)


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _trust(path: Path) -> None:
    """JupyterLab hides the stored SVG drawings of a notebook that it does not trust."""
    import nbformat.sign

    nbformat.sign.NotebookNotary().sign(nbformat.read(path, nbformat.NO_CONVERT))
