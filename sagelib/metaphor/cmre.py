"""Extra training data from the corpus cmre: its spans, as a second loss, and its literal sentences."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import pandas as pd
import torch
from torch import Tensor, nn

from sagelib.corpora.figurative import CMRE_TYPES, cmre
from sagelib.corpora.overlap import in_hash_order, without_near_copies
from sagelib.corpora.public import CORPORA
from sagelib.encoder import Encoder
from sagelib.errors import UserError

ROLES = (None, *CMRE_TYPES)  # of a character: outside every span, in one of four kinds of source, or in a target
UNKNOWN = -1  # the role of a token that cmre says nothing about
HAN = re.compile("[\u4e00-\u9fff]")

Loss = Callable[[list[int]], Tensor]  # of a batch of row numbers


def read_cmre() -> pd.DataFrame:
    return pd.DataFrame(cmre(CORPORA["cmre"].checked_folder()))


def literal_sample(count: int, taken: Iterable[str]) -> pd.DataFrame:
    """Training rows of sentences in which cmre marks nothing, with no near copy of a text in `taken`.

    The sample does not depend on the seed.
    """
    rows = read_cmre()
    rows = without_near_copies(rows[~rows["metaphors"].map(bool)], taken)
    if len(rows) < count:
        raise UserError(f"cmre_sentences is {count}, and cmre can give only {len(rows)} of them; ask for fewer")
    return in_hash_order(rows)[:count][["text"]].assign(label="literal", split="train")


def character_roles(rows: pd.DataFrame, held_out: Iterable[str]) -> list[list[int]]:
    """For each character of each row, its index in ROLES, or UNKNOWN.

    A literal sentence has no spans. A metaphor takes those of the cmre sentence with the same Chinese characters,
    unless that is a near copy of a held-out text. Other characters do not count, as cmre has changed some of them.
    """
    marked = without_near_copies(read_cmre(), held_out)
    known = {
        _chinese(text): _roles_of_chinese(text, metaphors)
        for text, metaphors in zip(marked["text"], marked["metaphors"], strict=True)
        if metaphors
    }
    found = []
    for text, label in zip(rows["text"], rows["label"], strict=True):
        roles = iter([0] * len(text) if label == "literal" else known.get(_chinese(text), []))
        found.append([next(roles, UNKNOWN) if HAN.match(character) else UNKNOWN for character in text])
    return found


def _chinese(text: str) -> str:
    return "".join(HAN.findall(text))


def _roles_of_chinese(text: str, metaphors: list[dict]) -> list[int]:
    """Where a source and a target overlap, the source wins."""
    roles = [0] * len(text)
    for side in ("target", "source"):
        for metaphor in metaphors:
            role = ROLES.index(metaphor["kind"]) if side == "source" else len(ROLES) - 1
            for position in range(metaphor[side]["start_idx"], metaphor[side]["end_idx"] + 1):
                roles[position] = role
    return [role for role, character in zip(roles, text, strict=True) if HAN.match(character)]


class SpanLoss(nn.Module):
    """A linear layer that predicts each token's role from H, of equation (2). It is used in training, and not saved.

    Args:
        encoder: the model's, for its width and its tokens.
        rows: all that the batches will be drawn from, with `text`, and `cmre_roles` from `character_roles`.
        weight: of this loss, beside the sentence's.
    """

    def __init__(self, encoder: Encoder, rows: pd.DataFrame, weight: float) -> None:
        super().__init__()
        if not encoder.tokenizer.is_fast:
            raise UserError("span_weight needs an encoder whose tokenizer gives offsets, and this one does not")
        self.roles = [
            torch.tensor([roles[start] if start < end else UNKNOWN for start, end in offsets])
            for roles, offsets in zip(rows["cmre_roles"], encoder.offsets(list(rows["text"])), strict=True)
        ]
        self.tag, self.weight = nn.Linear(encoder.width, len(ROLES)), weight

    def added_to(self, model: nn.Module, layer: nn.Module, loss_of: Loss) -> tuple[nn.Module, Loss]:
        """What to train in the model's place, and its loss. `layer` is the model's equation (2)."""
        return nn.ModuleList([model, self.to(next(layer.parameters()).device)]), partial(self, layer, loss_of)

    def forward(self, layer: nn.Module, loss_of: Loss, batch: Sequence[int]) -> Tensor:
        """`loss_of(batch)`, plus the cross-entropy of the roles, from what `layer` returned on the way."""
        outputs: list[Tensor] = []
        with layer.register_forward_hook(lambda _, __, H: outputs.append(H)):
            loss = loss_of(list(batch))
        roles = torch.cat([self.roles[row] for row in batch]).to(loss.device)
        logits = self.tag(outputs[0]).float()  # [tokens, roles]
        total = nn.functional.cross_entropy(logits, roles, ignore_index=UNKNOWN, reduction="sum")
        return loss + self.weight * total / (roles != UNKNOWN).sum().clamp(min=1)
