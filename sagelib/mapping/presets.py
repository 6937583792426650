"""The settings of the model that pairs sources with targets, and the named sets of them."""

from dataclasses import dataclass, replace
from typing import Self

from sagelib.errors import UserError
from sagelib.settings import FEW_STEPS, REPLAY, Presets, Settings, setting

TAGGER = 192


@dataclass(frozen=True)
class MappingSettings(Settings):
    SHAPE = (*Settings.SHAPE, "size", "lstm", "tagger")

    size: int = setting(64, "of q and k; an even number", 2)
    lstm: int = setting(192, "width, each way, of the BiLSTM between the encoder and the pointer", 1)
    dropout: float = setting(0.2, "in the layers on top of the encoder", 0, 1)
    frozen_layers: int = setting(0, "leave the embeddings and this many of the lowest layers as they are", 0)
    encoder_rate: float = setting(1e-4, "the encoder's own learning rate at its peak, unless it is frozen", 0, 1)
    longest_span: int = setting(32, "characters in a source or a target", 1)
    min_steps: int = setting(
        300, "repeat a small train split within each epoch, so as to take this many steps in all", 0
    )
    csr_sentences: int = setting(0, "also learn the sources of this many sentences of csr", 0)
    calibrate: bool = setting(False, "learn from essays what to mark in prose, and set the threshold on configure")
    tagger: int = setting(0, f"width of the hidden layer of the tagger that calibrate trains; 0 for {TAGGER}", 0)
    replay: float = setting(0.0, REPLAY, 0)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size % 2:
            raise UserError(f"size must be even, since RoPE turns pairs of numbers, not {self.size}")

    def continued(self) -> Self:
        return self.changed(**FEW_STEPS, replay=3.0, learning_rate=min(self.learning_rate, 1.5e-4), csr_sentences=0)


_QUICK = MappingSettings(frozen=True, encoder_layers=10, epochs=5, batch_size=32, learning_rate=2e-3)
PRESETS = Presets(
    {
        "quick": _QUICK,
        "full": replace(_QUICK, frozen=False, frozen_layers=3, learning_rate=1e-3, dropout=0.1),
        "prose": replace(_QUICK, encoder_layers=8, epochs=4, dropout=0.4, calibrate=True, tagger=TAGGER, seed=1),
    }
)
preset = PRESETS.choose
