"""Trees made by people, to measure a parser against."""

from sagelib.corpora.public import CORPORA
from sagelib.syntax.conllu import read_conllu
from sagelib.syntax.tree import Tree


def read_treebank() -> list[Tree]:
    """The 500 test sentences of UD Chinese GSDSimp."""
    corpus = CORPORA["ud-gsdsimp"]
    return [tree for file in corpus.files for tree in read_conllu(corpus.checked_folder() / file)]
