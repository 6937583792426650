"""Correcting a tree, and keeping the corrections. Words are numbered from 1, and every edit returns a new tree."""

import os
import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pandas as pd

from sagelib.errors import UserError, located
from sagelib.storage.files import locked, read_text, write_text
from sagelib.syntax.conllu import sentences, to_conllu
from sagelib.syntax.tree import Tree


def with_head(tree: Tree, word: int, head: int) -> Tree:
    """Hang `word`, with all that depends on it, from `head`. Head 0 makes it the root."""
    _check_word(tree, word)
    if head == 0:
        return with_root(tree, word)
    _check_word(tree, head)
    name, other = tree.words[word - 1], tree.words[head - 1]
    if head == word:
        raise UserError(f"{name} cannot be its own head.")
    above = head
    while above and above != word:
        above = tree.heads[above - 1]
    if above:
        remedy = "Make another word the root first." if tree.heads[word - 1] == 0 else f"Move {other} first."
        raise UserError(f"That would make a cycle: {other} already lies under {name}. {remedy}")
    heads = list(tree.heads)
    heads[word - 1] = head
    return replace(tree, heads=tuple(heads), edited=True)


def with_relation(tree: Tree, word: int, relation: str) -> Tree:
    _check_word(tree, word)
    if relation.split() != [relation]:
        raise UserError(f"{relation!r} is not a relation: it must be one word.")
    relations = list(tree.relations)
    relations[word - 1] = relation
    return replace(tree, relations=tuple(relations), edited=True)


def with_root(tree: Tree, word: int) -> Tree:
    """The old root comes to hang from the new one, and the two swap relations."""
    _check_word(tree, word)
    old, new = tree.heads.index(0), word - 1
    heads, relations = list(tree.heads), list(tree.relations)
    heads[old], heads[new] = word, 0
    relations[old], relations[new] = relations[new], relations[old]
    return replace(tree, heads=tuple(heads), relations=tuple(relations), edited=True)


def _check_word(tree: Tree, word: int) -> None:
    if not 1 <= word <= len(tree.words):
        raise UserError(f"There is no word {word}: they are numbered from 1 to {len(tree.words)}.")


class EditedTrees:
    """The user's corrections, in a CoNLL-U file for each label scheme. Several kernels may share the folder."""

    def __init__(self, folder: str | os.PathLike[str] = ".") -> None:
        self.folder = Path(folder).resolve()

    def path(self, scheme: str | None) -> Path:
        return self.folder / f"edited-{re.sub(r'[^a-z0-9]', '_', scheme or 'unnamed')}.conllu"

    def load(self, scheme: str | None) -> dict[str, Tree]:
        """Each edited tree, by its text."""
        return {tree.text: replace(tree, scheme=scheme, edited=True) for tree, _ in self._read(scheme)[1]}

    def apply(self, corpus: pd.DataFrame) -> pd.DataFrame:
        """A copy of a parsed corpus in which edited trees take the place of the parser's."""
        edited = {scheme: self.load(scheme) for scheme in {tree.scheme for tree in corpus["tree"]}}
        return corpus.assign(tree=[edited[tree.scheme].get(tree.text, tree) for tree in corpus["tree"]])

    def save(self, tree: Tree) -> None:
        """Store an edited tree, or forget the edit of one that is the parser's again. Other lines stay as they are."""
        with locked(self.path(tree.scheme)):
            preamble, stored = self._read(tree.scheme)
            blocks = [block for other, block in stored if other.text != tree.text]
            if tree.edited:
                mine = next((block for other, block in stored if other.text == tree.text), "")
                blocks.append(to_conllu(tree, next((comments for _, _, comments in sentences(mine)), None)))
            write_text(self.path(tree.scheme), "".join(b.rstrip() + "\n\n" for b in [preamble, *blocks] if b.strip()))

    def _read(self, scheme: str | None) -> tuple[str, list[tuple[Tree, str]]]:
        """What stands before the first sentence, and each tree with its own lines."""
        path = self.path(scheme)
        with located(path):
            content = read_text(path) if path.exists() else ""
            found = list(sentences(content))
        lines = content.split("\n")
        starts = [0, *(number - 1 for number, _, _ in found), len(lines)]
        preamble, *blocks = ("\n".join(lines[start:end]) for start, end in pairwise(starts))
        return preamble, [(tree, block) for (_, tree, _), block in zip(found, blocks, strict=True)]
