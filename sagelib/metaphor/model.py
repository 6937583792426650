"""SaGE, to be read beside the paper (Zhang, Liu and Ma, CCL 2021). Numbers in brackets are its equations.

A batch is packed, not padded: its tokens lie end to end in one matrix, and so do its graphs' nodes.
`sentences` says which rows belong to which sentence. Equation (1), E = encoder(S), is `sagelib.encoder.Encoder`.
"""

import torch
from torch import Tensor, nn

from sagelib.encoder import Sentences
from sagelib.metaphor import LABELS
from sagelib.metaphor.presets import SaGESettings
from sagelib.metaphor.vocabulary import Graphs, Vocabulary


class TransformerLayer(nn.Module):
    """(2) H = TransformerEncoder(E), with one layer and one head."""

    def __init__(self, width: int, feed_forward: int, dropout: float) -> None:
        super().__init__()
        self.qkv, self.output = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.contract = nn.Linear(width, feed_forward), nn.Linear(feed_forward, width)
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, E: Tensor, sentences: Sentences) -> Tensor:
        q, k, v = self.qkv(E).chunk(3, dim=-1)  # [tokens, width] each
        x = self.norm1(E + self.dropout(self.output(sentences.attend(q, k, v, heads=1))))
        return self.norm2(x + self.dropout(self.contract(self.expand(x).relu())))  # [tokens, width]


class SemanticBranch(nn.Module):
    """Equations (2)-(4): from the encoder's vector for each token to one vector for each sentence."""

    def __init__(self, width: int, settings: SaGESettings) -> None:
        super().__init__()
        self.transformer = (
            TransformerLayer(width, settings.feed_forward, settings.dropout) if settings.transformer else None
        )
        self.project = nn.Linear(width, settings.size)

    def forward(self, E: Tensor, sentences: Sentences) -> Tensor:
        H = self.transformer(E, sentences) if self.transformer else E  # (2) [tokens, width]
        x_mean = sentences.mean(H)  # (3) [sentences, width]
        return self.project(x_mean)  # (4) [sentences, size]


class GCNLayer(nn.Module):
    """(5) x_i' = ReLU( sum over the neighbours j of i of ( [x_j ; e_ij] W + b ) )

    As in the paper, b is inside the sum, there is no self-loop, and the sum is not normalised by the node's degree.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.linear = nn.Linear(2 * size, size)  # W and b

    def forward(self, x: Tensor, e: Tensor, source: Tensor, target: Tensor) -> Tensor:
        """x is [nodes, size] and e is [edges, size]. Edge n carries a message from node source[n] to target[n]."""
        x_j = x.index_select(0, source)  # [edges, size]
        messages = self.linear(torch.cat([x_j, e], dim=-1))  # [edges, size]
        return torch.zeros_like(x).index_add(0, target, messages.to(x.dtype)).relu()  # [nodes, size]


class SyntaxBranch(nn.Module):
    """Equations (5)-(7): from each sentence's graph to one vector."""

    def __init__(self, vocabulary: Vocabulary, settings: SaGESettings) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary.node_types, settings.size)
        self.relations = nn.Embedding(vocabulary.edge_types, settings.size)
        self.layers = nn.ModuleList(GCNLayer(settings.size) for _ in range(settings.gcn_layers))

    def forward(self, graphs: Graphs) -> Tensor:
        x = self.words(graphs.node_type)  # [nodes, size]
        e = self.relations(graphs.edge_type)  # [edges, size]
        for layer in self.layers:
            x = layer(x, e, graphs.source, graphs.target)  # (5) [nodes, size]
        H = x  # (6)
        return graphs.sentences.mean(H)  # (7) [sentences, size]


class SaGE(nn.Module):
    """The model on top of the encoder. To change it, subclass it, and pass your class to `train` as `architecture`.

    Args:
        width: the size of the encoder's vectors.
        vocabulary: the words and relations that get an embedding.
        settings: the layers' sizes. `transformer` and `syntax` switch off (2) and (5)-(7), for the paper's ablations.
    """

    def __init__(self, width: int, vocabulary: Vocabulary, settings: SaGESettings) -> None:
        super().__init__()
        self.semantic = SemanticBranch(width, settings)
        self.syntax = SyntaxBranch(vocabulary, settings) if settings.syntax else None
        self.dropout = nn.Dropout(settings.dropout)
        self.classify = nn.Linear(settings.size * (2 if settings.syntax else 1), len(LABELS))

    def forward(self, E: Tensor, sentences: Sentences, graphs: Graphs | None) -> Tensor:
        """From the encoder's vectors E, [tokens, width], to logits. `graphs` is None where `syntax` is off."""
        x = self.semantic(E, sentences)  # x_sem [sentences, size]
        if self.syntax:
            x = torch.cat([x, self.syntax(graphs)], dim=-1)  # [x_sem ; x_syn] [sentences, 2 * size]
        with torch.autocast(x.device.type, enabled=False):  # in fp32: bf16 has only three digits
            return self.classify(self.dropout(x.float()))  # (8) [sentences, 3]
