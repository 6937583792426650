"""The pretrained encoder. Read `sentences.py` and `pretrained.py`; the other files load it, or make it faster."""

from sagelib.encoder.pretrained import Encoder
from sagelib.encoder.sentences import Sentences

__all__ = ["Encoder", "Sentences"]
