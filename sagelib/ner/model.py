"""The entity model: GlobalPointer on the encoder's vectors, with a BiLSTM between them if the encoder is frozen."""

from torch import Tensor, nn

from sagelib.encoder import Sentences
from sagelib.ner.presets import PointerSettings
from sagelib.pointer.lstm import BiLSTM
from sagelib.pointer.model import GlobalPointer, rotate, span_loss

__all__ = ["GlobalPointer", "SpanScorer", "rotate", "span_loss"]


class SpanScorer(nn.Module):
    """The model on top of the encoder.

    Args:
        width: the size of the encoder's vectors.
        types: the number of entity types.
        settings: the layers' sizes.
    """

    def __init__(self, width: int, types: int, settings: PointerSettings) -> None:
        super().__init__()
        self.input_dropout, self.dropout = nn.Dropout(settings.input_dropout), nn.Dropout(settings.dropout)
        self.context = BiLSTM(width, settings.lstm) if settings.lstm else None
        self.pointer = GlobalPointer(2 * settings.lstm or width, types, settings.size, settings.rope)

    def forward(self, h: Tensor, characters: Sentences) -> Tensor:
        """From the encoder's vectors h, [characters, width], to scores, [sentences, types, longest, longest]."""
        h = self.input_dropout(h)
        if self.context:
            h = self.context(h, characters)
        return self.pointer(self.dropout(h), characters)
