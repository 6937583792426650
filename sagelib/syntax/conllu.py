"""Trees to and from CoNLL-U."""

import json
import os
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path

import conllu

from sagelib.errors import UserError, located
from sagelib.storage.files import read_text
from sagelib.syntax.relations import TAGS
from sagelib.syntax.tree import Tree

UNIVERSAL_TAGS = TAGS["spacy"]


def read_conllu(path: str | os.PathLike[str]) -> list[Tree]:
    """The trees of a CoNLL-U file. Multiword-token and empty-node lines are not words, and are passed over."""
    with located(path):
        trees = [tree for _, tree, _ in sentences(read_text(Path(path)))]
        if not trees:
            raise UserError("holds no sentences")
    return trees


def blocks(content: str) -> Iterator[tuple[int, str]]:
    """What stands between blank lines, with its first line number."""
    for filled, group in groupby(enumerate(content.split("\n"), 1), lambda line: bool(line[1].strip())):
        if filled:
            numbers, lines = zip(*group, strict=True)
            yield numbers[0], "\n".join(lines)


def sentences(content: str, first_line: int = 1) -> Iterator[tuple[int, Tree, dict[str, str]]]:
    """Each sentence's first line number, its tree, and its other `# key = value` comments."""
    for start, block in blocks(content):
        start, lines = start + first_line - 1, [line.strip() for line in block.split("\n")]
        if all(line.startswith("#") for line in lines):
            continue
        for number, line in enumerate(lines, start):
            if not line.startswith("#") and len(line.split("\t")) != 10:
                raise UserError(f"line {number}: a word's line needs 10 columns with tabs between them")
        with located(f"sentence at line {start}"):
            tree, comments = _read_sentence("\n".join(lines))
        yield start, tree, comments


def _read_sentence(block: str) -> tuple[Tree, dict[str, str]]:
    try:
        (tokens,) = conllu.parse(block)
        comments = {key: value for key, value in tokens.metadata.items() if value}
        text = comments.pop("text", None)
        if "text_json" in comments:
            text = str(json.loads(comments.pop("text_json")))
    except (conllu.exceptions.ParseException, json.JSONDecodeError) as error:
        raise UserError(str(error)) from None
    words = [token for token in tokens if not isinstance(token["id"], tuple)]
    for number, word in enumerate(words, 1):
        if word["id"] != number:
            raise UserError(f"word {number} has the ID {word['id']}; IDs count from 1, and a blank line ends a tree")
        if word.get("head") is None:
            raise UserError(f"word {number} has no head")
    forms = tuple(word["form"] for word in words)
    tree = Tree(
        text or _join(forms),
        forms,
        heads=tuple(word["head"] for word in words),
        relations=tuple(word["deprel"] for word in words),
        tags=tuple(word["upos"] if word["upos"] != "_" else word["xpos"] or "_" for word in words),
        scheme=comments.pop("scheme", "").lower() or None,
        edited=comments.pop("edited", "") == "yes",
    )
    return tree, comments


def _join(words: tuple[str, ...]) -> str:
    """The text of a sentence that gives none: its words, with a space only between two in Latin letters."""
    text = ""
    for word in words:
        seam = text[-1:] + word[:1]
        text += " " + word if text and seam.isascii() and seam.isalnum() else word
    return text


def to_conllu(tree: Tree, comments: Mapping[str, object] | None = None) -> str:
    """One sentence, with the blank line that ends it."""
    metadata = {key: _one_line(str(value)) for key, value in (comments or {}).items()}
    metadata["text"] = _one_line(tree.text)
    if metadata["text"] != tree.text:  # a comment cannot hold a line break, or a space at either end
        metadata["text_json"] = json.dumps(tree.text)
    if tree.scheme:
        metadata["scheme"] = tree.scheme
    if tree.edited:
        metadata["edited"] = "yes"
    tokens = [
        conllu.Token(
            id=number,
            form=_one_line(word),
            lemma=None,
            upos=tag if tag in UNIVERSAL_TAGS else None,
            xpos=None if tag in UNIVERSAL_TAGS else tag,
            feats=None,
            head=head,
            deprel=relation,
            deps=None,
            misc=None if tree.text[end : end + 1].isspace() else {"SpaceAfter": "No"},
        )
        for number, (word, tag, head, relation, (_, end)) in enumerate(
            zip(tree.words, tree.tags, tree.heads, tree.relations, tree.spans, strict=True), 1
        )
    ]
    return conllu.TokenList(tokens, conllu.Metadata(metadata)).serialize()


def rewritten(block: str, old: Tree, new: Tree) -> str:
    """The lines of `old`, changed to hold `new`. Comments, lemmas and all else that a `Tree` lacks stay."""
    lines = [line.strip().split("\t") for line in block.split("\n")]
    words = dict(
        zip(old.spans, zip(old.tags, (cells for cells in lines if cells[0].isdigit()), strict=True), strict=True)
    )
    fresh = [line.split("\t") for line in to_conllu(new).split("\n") if line[:1].isdigit()]
    for span, tag, cells in zip(new.spans, new.tags, fresh, strict=True):
        if span in words:
            old_tag, kept = words[span]
            for column in (0, 6, 7) if tag == old_tag else (0, 3, 4, 6, 7):  # ID, the two tags, HEAD and DEPREL
                kept[column] = cells[column]
            cells[:] = kept
    if old.spans != new.spans:  # ranges and empty nodes would name the wrong words
        lines = [cells for cells in lines if cells[0].startswith("#")] + fresh
    return "\n".join(map("\t".join, lines))


def _one_line(text: str) -> str:
    return " ".join(text.split())
