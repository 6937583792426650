"""A bidirectional LSTM over packed sentences."""

import torch
from torch import Tensor, nn

from sagelib.encoder import Sentences


class BiLSTM(nn.Module):
    """Not in the paper. It learns the context that marks an entity's boundaries, which a frozen encoder cannot."""

    def __init__(self, width: int, size: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(width, 2 * size)
        # Two one-way LSTMs, since padding then comes last for both. PyTorch's own two-way one is slow to skip it.
        self.onward, self.back = (nn.LSTM(2 * size, size, batch_first=True) for _ in range(2))

    def forward(self, h: Tensor, characters: Sentences) -> Tensor:
        x = self.narrow(h).float()  # [characters, 2 * size]
        last = characters.is_token.sum(1)[characters.owner] - 1
        mirror = torch.arange(len(x), device=x.device) + last - 2 * characters.position  # reverses each sentence
        with torch.autocast(h.device.type, enabled=False):
            onward = characters.pack(self.onward(characters.pad(x))[0])
            back = characters.pack(self.back(characters.pad(x[mirror]))[0])[mirror]
        return torch.cat([onward, back], dim=-1)  # [characters, 2 * size]
