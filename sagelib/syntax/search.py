"""Finding sentences by the shape of their trees.

A pattern is a small `networkx.DiGraph` whose edges run from head to dependent. A node may ask for a `word` or a `tag`,
and an edge for a `relation`: either one string, or a set of which any will do.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

import networkx as nx
import pandas as pd

from sagelib.errors import UserError
from sagelib.syntax.patterns import named
from sagelib.syntax.relations import TAGS, meanings
from sagelib.syntax.tree import Tree

log = logging.getLogger(__name__)

Pattern: TypeAlias = str | nx.DiGraph | Sequence[nx.DiGraph]  # a name, a graph, or graphs of which any will do
Match = dict[Any, int]  # from each node of a pattern to a word's number


def search(corpus: pd.DataFrame, pattern: Pattern) -> pd.DataFrame:
    """A row for each match, under its sentence's index.

    It has the sentence's columns, a column for each of the pattern's nodes with the word that it matched, and
    `matched`, from each node to that word's number.
    """
    if "tree" not in corpus:
        raise UserError("the corpus has no trees; pass with_trees(corpus)")
    shapes = {scheme: _shapes(pattern, scheme) for scheme in {tree.scheme for tree in corpus["tree"]}}
    names = list(dict.fromkeys(node for choices in shapes.values() for shape in choices for node in shape))
    if clash := [name for name in names if name in (*corpus.columns, "matched")]:
        raise UserError(f"the pattern's node {clash[0]!r} has the name of a column; rename it")
    if shapes and not isinstance(pattern, str):
        _warn_of_unknown_names(next(iter(shapes.values())), list(corpus["tree"]))
    found = [
        (position, tree, match)
        for position, tree in enumerate(corpus["tree"])
        for match in _matches(tree, shapes[tree.scheme])
    ]
    result = corpus.iloc[[position for position, _, _ in found]].copy()
    for name in names:
        result[name] = [tree.words[match[name] - 1] if name in match else None for _, tree, match in found]
    return result.assign(matched=[match for _, _, match in found])


def _shapes(pattern: Pattern, scheme: str | None) -> list[nx.DiGraph]:
    """The pattern's graphs, checked, with a set for every demand."""
    chosen = named(pattern, scheme) if isinstance(pattern, str) else pattern
    graphs: Sequence[nx.DiGraph] = [chosen] if isinstance(chosen, nx.Graph) else chosen
    shapes = [graph.copy() for graph in graphs]
    for shape in shapes:
        if not (len(shape) and shape.is_directed() and nx.is_arborescence(shape)):
            raise UserError("a pattern must be a DiGraph that is one tree, with edges from head to dependent")
        shape.graph["top"] = next(node for node, heads in shape.in_degree if not heads)
        parts = [(data, ("word", "tag")) for _, data in shape.nodes.data()]
        for data, allowed in parts + [(data, ("relation",)) for _, _, data in shape.edges.data()]:
            for key, value in data.items():
                if key not in allowed:
                    raise UserError(f"a pattern cannot ask for {key!r} there, only for {' or '.join(allowed)}")
                data[key] = {value} if isinstance(value, str) else set(value)
    return shapes


def _warn_of_unknown_names(shapes: list[nx.DiGraph], trees: list[Tree]) -> None:
    """A set may name one relation in both schemes, so the other scheme's name is no mistake beside a known one."""
    demands = [data for shape in shapes for *_, data in (*shape.nodes.data(), *shape.edges.data())]
    glossaries = {"relation": {scheme: list(meanings(scheme)) for scheme in TAGS}, "tag": TAGS}
    for key, glossary in glossaries.items():
        used = {name for tree in trees for name in getattr(tree, f"{key}s")}
        known = used.union(*(glossary.get(scheme, ()) for scheme in {tree.scheme for tree in trees}))
        wanted = [data[key] for data in demands if key in data]
        elsewhere = set().union(*glossary.values()) if any(known & names for names in wanted) else set()
        if unknown := sorted(set().union(*wanted) - known - elsewhere):
            log.warning("There is no %s %s. These trees have: %s.", key, " or ".join(unknown), ", ".join(sorted(used)))


def _matches(tree: Tree, shapes: list[nx.DiGraph]) -> list[Match]:
    """A pattern is a tree too, so it is laid over this one from the top down, with no search among all subgraphs."""
    below: dict[int, list[int]] = defaultdict(list)
    features = {}
    for n, (word, tag, relation, head) in enumerate(
        zip(tree.words, tree.tags, tree.relations, tree.heads, strict=True), 1
    ):
        features[n] = {"word": word, "tag": tag, "relation": relation}
        below[head].append(n)

    def fitting(words: Iterable[int], wanted: Mapping[str, set[str]]) -> Iterable[int]:
        for key, values in wanted.items():
            words = [word for word in words if features[word][key] in values]
        return words

    def laid(shape: nx.DiGraph, node: Any, word: int) -> Iterator[Match]:
        """The matches of the part of the pattern that hangs from this node, with the node on this word."""
        choices = []
        for child, wanted in shape[node].items():
            words = fitting(below[word], wanted | shape.nodes[child])
            choices.append([(n, match) for n in words for match in laid(shape, child, n)])
            if not choices[-1]:
                return
        for chosen in product(*choices):
            if len({n for n, _ in chosen}) == len(chosen):  # no word stands for two nodes
                yield {node: word} | {name: n for _, match in chosen for name, n in match.items()}

    found = {
        frozenset(match.items()): match
        for shape in shapes
        for word in fitting(features, shape.nodes[shape.graph["top"]])
        for match in laid(shape, shape.graph["top"], word)
    }
    return sorted(found.values(), key=lambda match: sorted(match.values()))
