"""SaGE's loss."""

from collections.abc import Sequence

import torch
from torch import Tensor

from sagelib.metaphor import LABELS, METAPHOR, NO_SIMILE

ALLOWED = {label: [label == each for each in LABELS] for label in LABELS}
ALLOWED[METAPHOR] = [label != "literal" for label in LABELS]
ALLOWED[NO_SIMILE] = [label != "noun" for label in LABELS]


def label_loss(logits: Tensor, labels: Sequence[str]) -> Tensor:
    """The mean of -log P(a class that the label allows). That is cross-entropy, where a label allows only one."""
    allowed = torch.tensor([ALLOWED[label] for label in labels], device=logits.device)
    return -logits.log_softmax(-1).masked_fill(~allowed, -torch.inf).logsumexp(-1).mean()
