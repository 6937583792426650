"""Loading, saving and identifying a Hugging Face encoder."""

import hashlib
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from sagelib import hub
from sagelib.encoder.dropout import use_thrifty_dropout
from sagelib.encoder.linear import use_fast_linear
from sagelib.errors import UserError, first_line
from sagelib.storage.files import digest


def load(name: str, layers: int) -> tuple[Any, Any]:
    """Its tokenizer and its model."""
    folder = hub.get(name)
    try:
        with _quiet():
            config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            safely = {"trust_remote_code": False, "weights_only": True, "use_kernels": False}  # kernels are code too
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
    use_thrifty_dropout(model)
    use_fast_linear(model)
    return tokenizer, model


def save(tokenizer: Any, model: Any, folder: Path) -> None:
    with _quiet():
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)


def fingerprint(tokenizer: Any, model: Any) -> str:
    """Identifies the vocabulary and the weights, whatever their file format and tensor names."""
    matrices = (p for name, p in model.named_parameters() if p.ndim > 1 and "pooler" not in name)
    hashes = sorted(hashlib.sha256(p.detach().cpu().contiguous().numpy().data).hexdigest() for p in matrices)
    return digest(hashes, tokenizer.get_vocab())


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide transformers' list of unused pretraining weights, and its bars. `load` checks for missing weights."""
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
