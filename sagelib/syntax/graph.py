"""From a tree to the graph that SaGE reads."""

from typing import NamedTuple

from sagelib.syntax.tree import ROOT, Tree


class Edge(NamedTuple):
    """A directed edge: node `target` receives a message from node `source`."""

    source: int
    target: int
    relation: str
    upward: bool  # from a dependent to its head


class Graph(NamedTuple):
    nodes: tuple[str, ...]  # Root, then the words: node i is word i
    edges: tuple[Edge, ...]

    @property
    def arcs(self) -> list[Edge]:
        """Each dependency once, from head to dependent."""
        return [edge for edge in self.edges if not edge.upward]


def to_graph(tree: Tree) -> Graph:
    """A node for Root and for each word; for each dependency, an edge down to the word and an edge back up."""
    edges = []
    for word, (head, relation) in enumerate(zip(tree.heads, tree.relations, strict=True), 1):
        edges.append(Edge(head, word, relation, upward=False))
        edges.append(Edge(word, head, relation, upward=True))
    return Graph((ROOT, *tree.words), tuple(edges))
