"""Trees to and from CoNLL-U."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import conllu

from sagelib import paths
from sagelib.errors import UserError, located
from sagelib.formats.faults import Placed, each, faultless
from sagelib.storage.files import read_text
from sagelib.syntax.relations import UNIVERSAL_TAGS
from sagelib.syntax.tree import Tree, check_heads

Sentence = tuple[Tree, dict[str, str]]  # with its other `# key = value` comments

BLANK_FORM, SPACE = re.compile(r"^(\d+)\t[^\S\t\n]*\t[^\t\n]*\t", re.M), "\0"  # conllu would cut a line at its spaces


def read_conllu(path: str | os.PathLike[str]) -> list[Tree]:
    """The trees of a CoNLL-U file. Multiword tokens, empty nodes and spaces are not words, and are skipped."""
    with located(path):
        trees = [tree for tree, _ in sentences(read_text(paths.expanded(path)))]
        if not trees:
            raise UserError("holds no sentences")
    return trees


def blocks(content: str) -> Iterator[tuple[int, str]]:
    """What stands between blank lines, with its first line number."""
    for filled, group in groupby(enumerate(content.split("\n"), 1), lambda line: bool(line[1].strip())):
        if filled:
            numbers, lines = zip(*group, strict=True)
            yield numbers[0], "\n".join(lines)


def sentences(content: str, first_line: int = 1) -> list[Sentence]:
    def with_tree(sentence: tuple[Tree | None, dict[str, str]]) -> Sentence:
        if sentence[0] is None:
            raise UserError("word 1 has no head")
        return sentence[0], sentence[1]

    return [sentence for _, sentence in faultless(each(with_tree, placed_sentences(content, first_line)))]


def placed_sentences(content: str, first_line: int = 1) -> Iterator[Placed[tuple[Tree | None, dict[str, str]]]]:
    """Yield each sentence. One with no heads, as a tagger writes it, has no tree, and its `text` among its comments."""
    for start, block in blocks(content):
        start, lines = start + first_line - 1, [line.strip() for line in block.split("\n")]
        words = [(number, line) for number, line in enumerate(lines, start) if not line.startswith("#")]
        if short := [number for number, line in words if line.count("\t") != 9]:
            yield f"line {short[0]}", UserError("a word's line needs 10 columns with tabs between them")
        elif words:
            yield from each(_read_sentence, [(f"sentence at line {start}", "\n".join(lines))])


def _read_sentence(block: str) -> tuple[Tree | None, dict[str, str]]:
    try:
        (tokens,) = conllu.parse(BLANK_FORM.sub(rf"\1\t{SPACE}\t{SPACE}\t", block))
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
    text = text or joined([word["form"].replace(SPACE, " ") for word in words])
    if headless := [word["id"] for word in words if word.get("head") is None]:
        if len(headless) < len(words):
            raise UserError(f"word {headless[0]} has no head")
        return None, comments | {"text": text}
    words, heads = _without_spaces(words)
    tree = Tree(
        text,
        tuple(word["form"] for word in words),
        heads,
        relations=tuple(word["deprel"] for word in words),
        tags=tuple(word["upos"] if word["upos"] != "_" else word["xpos"] or "_" for word in words),
        scheme=comments.pop("scheme", "").lower() or None,
        edited=comments.pop("edited", "") == "yes",
    )
    return tree, comments


def _without_spaces(words: list[conllu.Token]) -> tuple[list[conllu.Token], tuple[int, ...]]:
    """spaCy makes a token of extra spaces. What hangs from one takes its head; of a root's words, the first is root."""
    heads = {word["id"]: word["head"] for word in words}
    if not (spaces := [word["id"] for word in words if word["form"] == SPACE]):
        return words, tuple(heads.values())
    check_heads(list(heads.values()))
    for space in spaces:
        above, below = heads.pop(space), [word for word, head in heads.items() if head == space]
        heads |= {word: above or (0 if word == below[0] else below[0]) for word in below}
    numbers = {0: 0} | {word: number for number, word in enumerate(heads, 1)}
    return [word for word in words if word["id"] in heads], tuple(numbers[head] for head in heads.values())


def joined(words: Sequence[str]) -> str:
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
    numbered = [cells for cells in lines if cells[0].isdigit()]
    filled = [cells for cells in numbered if cells[1].strip()]
    words = dict(zip(old.spans, zip(old.tags, filled, strict=True), strict=True))
    written = [line.split("\t") for line in to_conllu(new).split("\n")]
    fresh = [cells for cells in written if cells[0].isdigit()]
    for span, tag, cells in zip(new.spans, new.tags, fresh, strict=True):
        if span in words:
            old_tag, kept = words[span]
            for column in (0, 6, 7) if tag == old_tag else (0, 3, 4, 6, 7):  # ID, the two tags, HEAD and DEPREL
                kept[column] = cells[column]
            cells[:] = kept
    if old.spans != new.spans or len(filled) < len(numbered):  # ranges and empty nodes would name the wrong words
        lines = [cells for cells in lines if cells[0].startswith("#")] + fresh
    if len(filled) < len(numbered) and not re.search(r"^#\s*text\s*=", block, re.M):  # its spaces have no lines now
        lines[:0] = [cells for cells in written if cells[0].startswith("# text")]
    return "\n".join(map("\t".join, lines))


def _one_line(text: str) -> str:
    return " ".join(text.split())
