"""The library under the SaGE workbook. What `__all__` lists is public; the rest may change."""

from sagelib.syntax.conllu import read_conllu
from sagelib.syntax.parsers import parse
from sagelib.syntax.tree import Tree

__all__ = ["Tree", "parse", "read_conllu"]
