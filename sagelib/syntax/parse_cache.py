"""Trees already parsed, by parser and text, in one SQLite file that several kernels can share."""

import logging
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress

from sagelib import paths
from sagelib.errors import UserError
from sagelib.syntax.conllu import sentences, to_conllu
from sagelib.syntax.tree import Tree

log = logging.getLogger(__name__)


def load(parser: str, texts: Iterable[str]) -> dict[str, Tree]:
    rows = _run("SELECT conllu FROM trees WHERE parser = ? AND text = ?", [(parser, text) for text in texts])
    trees: dict[str, Tree] = {}
    for (block,) in rows:
        with suppress(UserError):  # a damaged one is parsed again
            trees |= {tree.text: tree for tree, _ in sentences(block)}
    return trees


def store(parser: str, trees: Iterable[Tree]) -> None:
    _run("REPLACE INTO trees VALUES (?, ?, ?)", [(parser, tree.text, to_conllu(tree)) for tree in trees])


def _run(statement: str, arguments: list[tuple[str, ...]]) -> list[tuple[str]]:
    """One transaction. A cache that cannot be used costs a second parse, and nothing more."""
    path = paths.cache() / "trees.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS trees (parser, text, conllu, PRIMARY KEY (parser, text))")
            return [row for values in arguments for row in database.execute(statement, values)]
    except (OSError, sqlite3.OperationalError) as error:
        log.warning("The cache of trees, %s, cannot be used (%s).", path, error)
    except sqlite3.DatabaseError:
        log.warning("The cache of trees, %s, was damaged and starts again.", path)
        with suppress(OSError):
            path.unlink()
    return []
