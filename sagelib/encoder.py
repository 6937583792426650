"""The pretrained encoder, run without padding.

A batch is *packed*: its sentences' tokens lie end to end in one `[tokens, width]` matrix, and `lengths` says how
many belong to each. Every layer but attention treats tokens one by one, so only attention needs the sentences apart.
"""

import functools
import hashlib
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from torch import Tensor, nn

from sagelib import hub
from sagelib.errors import UserError, excerpt, first_line
from sagelib.files import digest

PACKED_ARCHITECTURES = {"bert", "electra", "ernie"}  # those for which a test shows that packing equals padding


class Sentences:
    """Where each sentence lies in a packed batch."""

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths, self.on_gpu = list(lengths), device.type != "cpu"
        is_token = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        self.is_token = is_token.to(device)  # [sentences, longest]
        self.owner, self.position = is_token.nonzero().to(device).unbind(1)  # [tokens] each
        self._slots = self.owner * max(lengths) + self.position

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, ...] -> [sentences, longest, ...], with zeros after each sentence's end."""
        zeros = packed.new_zeros(self.is_token.numel(), *packed.shape[1:])
        return zeros.index_copy_(0, self._slots, packed).unflatten(0, self.is_token.shape)

    def pack(self, padded: Tensor) -> Tensor:
        """[sentences, longest, ...] -> [tokens, ...]"""
        return padded.flatten(0, 1).index_select(0, self._slots)

    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int) -> Tensor:
        """softmax(q k' / sqrt(d)) v within each sentence. All four are [tokens, width]."""

        def attention(*qkv: Tensor, mask: Tensor | None = None) -> Tensor:  # [sentences, length, width] each
            q, k, v = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in qkv)
            return nn.functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)

        if self.on_gpu:  # a GPU prefers one large job, even with padding
            return self.pack(attention(*map(self.pad, (q, k, v)), mask=self.is_token[:, None, None, :]))
        with torch.autocast("cpu", enabled=False):  # a CPU is fastest with one sentence at a time, in fp32
            if q.requires_grad and heads > 1:  # and finds the gradients of small heads sooner with the formula
                return self._written_out(q.float(), k.float(), v.float(), heads)
            each = (x.float()[None].split(self.lengths, dim=1) for x in (q, k, v))
            return torch.cat(list(map(attention, *each)), dim=1)[0]

    def _written_out(self, q: Tensor, k: Tensor, v: Tensor, heads: int) -> Tensor:
        scaled = q * (q.shape[1] // heads) ** -0.5
        each = (x.unflatten(-1, (heads, -1)).transpose(0, 1).split(self.lengths, dim=1) for x in (scaled, k, v))
        parts = [q.bmm(k.mT).softmax(-1).bmm(v) for q, k, v in zip(*each, strict=True)]  # [heads, length, d] each
        return torch.cat([part.transpose(0, 1) for part in parts]).flatten(1)

    def mean(self, x: Tensor) -> Tensor:
        """Each sentence's mean row, in fp32: [tokens, width] -> [sentences, width]."""
        return self.pad(x.float()).sum(1) / self.is_token.sum(1, keepdim=True)


class ThriftyDropout(nn.Dropout):
    """Dropout that cuts each 64-bit random number into four. On a CPU, drawing the numbers is most of its cost."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu and 0 < self.p < 1):
            return super().forward(x)
        bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        keep = bits.view(torch.int16)[: x.numel()].view(x.shape).ge_(int(self.p * 2**16) - 2**15)
        return x * keep.to(x.dtype).mul_(1 / (1 - self.p))


class Encoder(nn.Module):
    """Any Hugging Face encoder, or its lowest `layers` layers, from a Hub name or a folder."""

    def __init__(self, name: str, layers: int = 0) -> None:
        super().__init__()
        self.tokenizer, self.model = _load(name, layers)
        for path, module in list(self.model.named_modules()):
            if type(module) is nn.Dropout:
                self.model.set_submodule(path, ThriftyDropout(module.p).train(module.training))
        config = self.model.config
        self.width: int = config.hidden_size
        self.max_tokens: int = getattr(config, "max_position_embeddings", -1)  # XLNet's is -1: no limit
        # RoBERTa counts its positions from after the padding token's number.
        self.max_tokens -= getattr(getattr(self.model, "embeddings", None), "padding_idx", -1) + 1
        absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
        self.packs = config.model_type in PACKED_ARCHITECTURES and absolute and not getattr(config, "is_decoder", False)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        # A text that spells out "[SEP]" means those five characters.
        ids = self.tokenizer(list(texts), split_special_tokens=True, truncation=False, verbose=False)["input_ids"]
        for text, tokens in zip(texts, ids, strict=True):
            if 0 < self.max_tokens < len(tokens):
                raise UserError(
                    f"{excerpt(text)} makes {len(tokens)} tokens, and the encoder's limit is {self.max_tokens}; "
                    "split it into sentences"
                )
        return ids

    def forward(self, ids: Sequence[list[int]]) -> Tensor:
        """A vector for every token of every sentence, packed: [tokens, width]."""
        device = self.model.device
        sentences = Sentences([len(tokens) for tokens in ids], device)
        tokens = torch.tensor(list(chain.from_iterable(ids)), device=device)
        return self._packed(tokens, sentences) if self.packs else self._padded(tokens, sentences)

    def _padded(self, tokens: Tensor, sentences: Sentences) -> Tensor:
        output = self.model(input_ids=sentences.pad(tokens), attention_mask=sentences.is_token.long())
        return sentences.pack(output.last_hidden_state)

    def _packed(self, tokens: Tensor, sentences: Sentences) -> Tensor:
        """The encoder's own layers, with our attention. Its weights get no dropout."""
        segments = torch.zeros_like(tokens)[None]
        x = self.model.embeddings(
            input_ids=tokens[None], token_type_ids=segments, position_ids=sentences.position[None]
        )
        x = getattr(self.model, "embeddings_project", nn.Identity())(x[0])  # a small ELECTRA widens its embeddings
        for layer in self.model.encoder.layer:
            attention = layer.attention.self
            q, k, v = attention.query(x), attention.key(x), attention.value(x)
            x = layer.attention.output(sentences.attend(q, k, v, attention.num_attention_heads), x)
            x = layer.output(layer.intermediate(x), x)
        return x

    @functools.cached_property
    def fingerprint(self) -> str:
        """Identifies the vocabulary and weights as first asked for, whatever their file format and tensor names."""
        matrices = (p for name, p in self.model.named_parameters() if p.ndim > 1 and "pooler" not in name)
        hashes = sorted(hashlib.sha256(p.detach().cpu().contiguous().numpy().data).hexdigest() for p in matrices)
        return digest(hashes, self.tokenizer.get_vocab())

    def save(self, folder: Path) -> None:
        with _quiet():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)


def _load(name: str, layers: int) -> tuple[Any, Any]:
    folder = hub.get(name)
    try:
        with _quiet():
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            safely = {"trust_remote_code": False, "weights_only": True}
            model, report = transformers.AutoModel.from_pretrained(
                folder, config=config, dtype=torch.float32, output_loading_info=True, **safely
            )
    except pickle.UnpicklingError:
        raise UserError(f"the weights of {name} are damaged, or hold more than numbers, and were not loaded") from None
    except (OSError, ValueError, RuntimeError, EOFError, SafetensorError) as error:
        raise UserError(f"{name} cannot be loaded as an encoder ({first_line(error)})") from None
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise UserError(f"the encoder {name} lacks some of its weights, such as {missing[0]}")
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise UserError(f"the encoder {name} has no vocabulary; its folder needs tokenizer.json or vocab.txt")
    return tokenizer, model


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide transformers' list of unused pretraining weights, and its bars. `_load` checks for missing weights."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
