"""Giving the user copies of the notebooks, and bringing up to date only those that they have not touched."""

import hashlib
import json
import logging
from pathlib import Path

from sagelib import paths
from sagelib.files import atomic, write_json

log = logging.getLogger(__name__)

RECORD = ".copied.json"  # each notebook's hash as it was when it was copied


def copy_notebooks(folder: Path) -> None:
    try:
        copied = dict(json.loads((folder / RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        copied = {}  # then every notebook that differs counts as changed by the user
    for original in sorted(paths.bundled("notebooks").glob("*.ipynb")):
        copy, ours = folder / original.name, _hash(original)
        theirs = _hash(copy) if copy.exists() else None
        if theirs not in (None, ours, copied.get(copy.name)):
            if copied.get(copy.name) != ours:
                log.info("Kept your %s. For the newer original, rename yours and run this again.", copy)
            continue
        if theirs != ours:
            with atomic(copy) as new:
                new.write_bytes(original.read_bytes())
            _trust(copy)
            log.info("Copied %s", copy)
        copied[copy.name] = ours
        write_json(folder / RECORD, copied)


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _trust(path: Path) -> None:
    """JupyterLab hides the stored SVG drawings of a notebook that it does not trust."""
    import nbformat.sign

    nbformat.sign.NotebookNotary().sign(nbformat.read(path, nbformat.NO_CONVERT))
