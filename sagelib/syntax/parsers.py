"""One way to ask any parser for trees.

A parser is named `ud`, `spacy` or `ltp`, with `:MODEL` for a model or folder other than the usual one.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sagelib import hub, paths
from sagelib.errors import UserError
from sagelib.formats.characters import LOOK_ALIKES, normalised
from sagelib.formats.text import bare, check_text, is_visible
from sagelib.progress import progress
from sagelib.storage.files import digest, write_text
from sagelib.syntax import ltp_parser, parse_cache, spacy_parser, ud_parser
from sagelib.syntax.conllu import joined, read_conllu
from sagelib.syntax.tree import Tree, align

if TYPE_CHECKING:
    import pandas as pd

# Each has DEFAULT_MODEL, locate(model) -> folder, and load(folder) -> a function from tidy texts to trees.
BACKENDS = {"ud": ud_parser, "spacy": spacy_parser, "ltp": ltp_parser}
NAMES = "auto, ud, spacy, ltp, ud:FOLDER, spacy:FOLDER or ltp:MODEL"
CHUNK = 64  # texts parsed, and then stored, at a time


@dataclass(frozen=True)
class Parser:
    scheme: str
    model: str

    @classmethod
    def named(cls, name: str) -> "Parser":
        """`auto` is LTP where it has passed `verify_ltp`, and otherwise our own, `ud`."""
        if name == "auto":
            name = "ltp" if ltp_is_verified() else "ud"
        scheme, _, model = name.partition(":")
        scheme = scheme.lower()
        if scheme not in BACKENDS:
            raise UserError(f"there is no parser {name!r}; use {NAMES}")
        return cls(scheme, hub.portable(model) if model else BACKENDS[scheme].DEFAULT_MODEL)

    def __str__(self) -> str:
        return f"{self.scheme}:{self.model}" if self.model else self.scheme

    def parse(self, texts: Sequence[str], cache: bool = True, segmented: bool = False) -> list[Tree]:
        """Return a tree for each text. The parser is loaded only if some text has no stored tree.

        Texts that are `segmented` are cut into words already, with spaces between them.
        """
        if segmented and self.scheme != "ud":
            raise UserError(f"only the parser ud takes words that are already cut, and this is {self.scheme}")
        options, cache = ({"segmented": True}, False) if segmented else ({}, cache)
        for text in texts:
            check_text(text)
        trees = dict(_sample_trees(self.scheme)) if self == Parser.named(self.scheme) and not segmented else {}
        missing = [text for text in dict.fromkeys(texts) if text not in trees]
        if missing:
            folder = BACKENDS[self.scheme].locate(self.model)
            key = digest(_fingerprint(folder), LOOK_ALIKES)  # both decide a text's tree
            trees |= parse_cache.load(key, missing) if cache else {}
            missing = [text for text in missing if text not in trees]
            missing.sort(key=len)  # texts of like length waste less padding
            with progress(f"Parsing with {self.scheme}", len(missing)) as bar:
                for start in range(0, len(missing), CHUNK):
                    chunk = missing[start : start + CHUNK]
                    parsed = _loaded(self.scheme, folder, key)([_tidy(text) for text in chunk], **options)
                    fresh = {text: _restore(tree, text) for text, tree in zip(chunk, parsed, strict=True)}
                    if cache:
                        parse_cache.store(key, fresh.values())
                    trees |= fresh
                    bar.update(len(chunk))
        return [trees[text] for text in texts]


def parse(text: str | Sequence[str], parser: str = "auto") -> Tree:
    """Return the one tree of a text of up to 510 characters.

    Args:
        text: a sentence, or a list of its words if you have cut it yourself. Only `ud` takes such a list.
        parser: `auto`, `ud`, `spacy` or `ltp`. The tree's `scheme` says which made it.
    """
    if not isinstance(text, list | tuple):
        return Parser.named(parser).parse([text], cache=False)[0]  # type: ignore[list-item]  # `parse` checks its type
    for word in text:
        check_text(word)
    (tree,) = Parser.named("ud" if parser == "auto" else parser).parse([" ".join(map(bare, text))], segmented=True)
    return replace(tree, text=joined(text))


def with_trees(corpus: "pd.DataFrame", parser: str = "auto", segmented: bool = False) -> "pd.DataFrame":
    """Return a copy with a `tree` in every row. A tree that is there already wins over the parser's."""
    trees: list[Any] = list(corpus["tree"]) if "tree" in corpus else [None] * len(corpus)
    texts = list(corpus["text"])
    if missing := [row for row, tree in enumerate(trees) if not isinstance(tree, Tree)]:
        parsed = Parser.named(parser).parse([texts[row] for row in missing], segmented=segmented)
        for row, tree in zip(missing, parsed, strict=True):
            trees[row] = tree
    for text, tree in zip(texts, trees, strict=True):
        if tree.text != text:
            raise UserError(f"the row with the text {text!r} has the tree of {tree.text!r}")
    return corpus.assign(tree=trees)


def verify_ltp() -> None:
    """Make LTP the automatic choice, if it parses a sentence that any working parser gets right."""
    tree = parse("我吃苹果。", "ltp")  # I eat apples.
    if (tree.words, tree.heads, tree.relations) != (
        ("我", "吃", "苹果", "。"),
        (2, 0, 2, 2),
        ("SBV", "HED", "VOB", "WP"),
    ):
        raise UserError("LTP loaded but parsed 我吃苹果。 wrongly, so ud stays the automatic choice.")
    write_text(_ltp_marker(), _fingerprint(ltp_parser.locate(ltp_parser.DEFAULT_MODEL)))


def ltp_is_verified() -> bool:
    folder = hub.find(ltp_parser.DEFAULT_MODEL) if _ltp_marker().is_file() else None
    return folder is not None and _ltp_marker().read_text("utf-8") == _fingerprint(folder)


def _ltp_marker() -> Path:
    return paths.cache() / "ltp-verified"


@functools.cache
def _sample_trees(scheme: str) -> dict[str, Tree]:
    """Return the stored parses of the sample's metaphors, with which the notebooks run with no parser at all."""
    folder = paths.bundled("data") / "sample" / ("" if scheme == "ud" else scheme)
    files = [folder / "metaphor.conllu", folder / "pairs.conllu"] if folder.is_dir() else []
    return {tree.text: tree for file in files for tree in read_conllu(file)}


@functools.lru_cache(maxsize=2)
def _loaded(scheme: str, folder: Path, fingerprint: str) -> Callable[..., list[Tree]]:
    return BACKENDS[scheme].load(folder)


def _fingerprint(folder: Path) -> str:
    files = [(str(file), file.stat()) for file in sorted(folder.resolve().rglob("*")) if file.is_file()]
    return digest([(name, stat.st_size, stat.st_mtime_ns) for name, stat in files])


def _tidy(text: str) -> str:
    """What a parser is shown: visible characters in their usual forms, and single spaces. It loses all else."""
    return " ".join("".join(c for c in normalised(text) if is_visible(c) or c.isspace()).split())


def _restore(tree: Tree, text: str) -> Tree:
    """Lay the tree of the tidied text over the untouched one. An invisible character joins the word before it."""
    visible = [offset for offset, character in enumerate(text) if is_visible(character)]
    starts = [visible[start] for start, _ in align(tree.text.replace(" ", ""), tree.words)][1:]
    words = tuple(text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True))
    return Tree(text, words, tree.heads, tree.relations, tree.tags, tree.scheme)
