"""Numbering a graph's words and relations, so that the GCN can look up their embeddings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sagelib.encoder import Sentences
from sagelib.syntax.graph import Graph
from sagelib.syntax.tree import Tree

UNKNOWN, ROOT = 0, 1


class Graphs(NamedTuple):
    """A batch of graphs as one graph with several separate parts."""

    node_type: Tensor  # [nodes]
    edge_type: Tensor  # [edges]
    source: Tensor  # [edges], rows of node_type
    target: Tensor  # [edges]
    sentences: Sentences  # which nodes belong to which sentence


class Vocabulary:
    """Node types are unknown, Root, then the words. Each relation, and the unknown one, has a type each way."""

    def __init__(self, words: Iterable[str], relations: Iterable[str]) -> None:
        self.words = {word: number for number, word in enumerate(words, 2)}
        self.relations = {relation: number for number, relation in enumerate(relations, 1)}
        self.node_types, self.edge_types = len(self.words) + 2, 2 * (len(self.relations) + 1)

    @classmethod
    def of(cls, trees: Sequence[Tree], min_count: int) -> "Vocabulary":
        """Rare words stay unknown, which is how the embedding of an unknown word gets trained."""
        counts = Counter(word for tree in trees for word in tree.words)
        words = sorted(word for word, count in counts.items() if count >= min_count)
        return cls(words, sorted({relation for tree in trees for relation in tree.relations}))

    def batch(self, graphs: Sequence[Graph], device: torch.device) -> Graphs:
        nodes: list[int] = []
        edges = []
        for graph in graphs:
            first = len(nodes)
            nodes += [ROOT, *(self.words.get(word, UNKNOWN) for word in graph.nodes[1:])]
            for edge in graph.edges:
                edge_type = 2 * self.relations.get(edge.relation, UNKNOWN) + edge.upward
                edges.append((edge_type, first + edge.source, first + edge.target))
        edge_types, source, target = torch.tensor(edges, dtype=torch.long, device=device).view(-1, 3).unbind(1)
        sentences = Sentences([len(graph.nodes) for graph in graphs], device)
        return Graphs(torch.tensor(nodes, device=device), edge_types, source, target, sentences)
