"""From graphs to tensors: an id for each word and relation, the lists of edges, and the tokens that make each word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from sagelib.encoder import Sentences
from sagelib.errors import UserError
from sagelib.syntax.graph import Graph
from sagelib.syntax.tree import Tree

UNKNOWN, ROOT = 0, 1

NodeTokens = list[tuple[int, int]]  # (node, token) for each token of each node, counted within one sentence


class Graphs(NamedTuple):
    """A batch of graphs, as one graph with a connected component for each sentence."""

    node_type: Tensor  # [nodes], the id of each node's word
    edge_type: Tensor  # [edges], the id of each edge's relation and direction
    source: Tensor  # [edges], the node that sends a message
    target: Tensor  # [edges], the node that receives it
    sentences: Sentences  # which nodes belong to which sentence; Root is the first of each
    node_tokens: Tensor | None = None  # [pairs, 2], a node and the row of one of its tokens in the encoder's output

    def word_vectors(self, E: Tensor) -> Tensor:
        """Each word's mean token vector: [tokens, width] -> [nodes, width]. Root's tokens are [CLS] and [SEP]."""
        if self.node_tokens is None:
            raise UserError("these graphs lack their tokens, which need `Detector.examples` and a fast tokenizer")
        node, token = self.node_tokens.unbind(1)
        sums = E.new_zeros(len(self.node_type), E.shape[1]).index_add(0, node, E.index_select(0, token))
        return sums / node.bincount(minlength=len(sums)).clamp(min=1)[:, None]

    def aligned(self, node_tokens: Sequence[NodeTokens | None], tokens: Sentences) -> "Graphs":
        """With each sentence's `node_tokens`, counted again from the start of the batch."""
        pairs, first_node, first_token = [], 0, 0
        for own, node_count, token_count in zip(node_tokens, self.sentences.lengths, tokens.lengths, strict=True):
            if own is None:
                return self
            pairs += [(first_node + node, first_token + token) for node, token in own]
            first_node, first_token = first_node + node_count, first_token + token_count
        return self._replace(node_tokens=torch.tensor(pairs, device=self.source.device))


def tokens_of_nodes(tree: Tree, offsets: Sequence[tuple[int, int]]) -> NodeTokens:
    """A token belongs to each word that it overlaps. `offsets` are the tokens' spans; a special token's is empty."""
    node_at = {place: node for node, span in enumerate(tree.spans, 1) for place in range(*span)}
    return [
        (node, token)
        for token, span in enumerate(offsets)
        for node in sorted({node_at[place] for place in range(*span) if place in node_at} or {0})
    ]


class Vocabulary:
    """The ids for the GCN's embeddings.

    Args:
        words: these follow the ids UNKNOWN and ROOT.
        relations: each has two ids, one for each direction, and so has the unknown relation.
    """

    def __init__(self, words: Iterable[str], relations: Iterable[str]) -> None:
        self.words = {word: number for number, word in enumerate(words, 2)}
        self.relations = {relation: number for number, relation in enumerate(relations, 1)}
        self.node_types, self.edge_types = len(self.words) + 2, 2 * (len(self.relations) + 1)

    @classmethod
    def of(cls, trees: Sequence[Tree], min_count: int) -> "Vocabulary":
        """A word seen fewer than `min_count` times stays unknown, so that the unknown word's embedding is trained."""
        counts = Counter(word for tree in trees for word in tree.words)
        words = sorted(word for word, count in counts.items() if count >= min_count)
        return cls(words, sorted({relation for tree in trees for relation in tree.relations}))

    def edge_type(self, relation: str, upward: bool) -> int:
        return 2 * self.relations.get(relation, UNKNOWN) + upward

    def batch(self, graphs: Sequence[Graph], device: torch.device) -> Graphs:
        nodes: list[int] = []
        edges = []
        for graph in graphs:
            first = len(nodes)
            nodes += [ROOT, *(self.words.get(word, UNKNOWN) for word in graph.nodes[1:])]
            for edge in graph.edges:
                edges.append((self.edge_type(edge.relation, edge.upward), first + edge.source, first + edge.target))
        edge_types, source, target = torch.tensor(edges, dtype=torch.long, device=device).view(-1, 3).unbind(1)
        sentences = Sentences([len(graph.nodes) for graph in graphs], device)
        return Graphs(torch.tensor(nodes, device=device), edge_types, source, target, sentences)
