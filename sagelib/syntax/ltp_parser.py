"""LTP 4, the paper's parser.

LTP's own loader fails on transformers 5 and huggingface_hub 1, and accepts a checkpoint that has no weights for
parsing, so its model is put together here.
"""

import json
import pickle
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from sagelib import hub
from sagelib.errors import UserError, first_line
from sagelib.syntax.tree import Tree

DEFAULT_MODEL = "LTP/small"
TASKS = ["cws", "pos", "dep"]  # segmentation, tags, dependencies
STAND_IN = "〓"
BATCH = 8  # its arc scores grow with the square of the length

locate = hub.get


def load(folder: Path) -> Callable[[list[str]], list[Tree]]:
    ltp = _assemble(folder)
    normalise = ltp.tokenizer.backend_tokenizer.normalizer.normalize_str

    def readable(text: str) -> str:
        """Stand in for a character that LTP's tokenizer would drop, or would split and so pass its 510 tokens."""
        return "".join(c if c == " " or len(normalise(c).strip()) == 1 else STAND_IN for c in text)

    def parse(texts: list[str]) -> list[Tree]:
        trees = []
        for start in range(0, len(texts), BATCH):
            batch = [readable(text) for text in texts[start : start + BATCH]]
            result = ltp.pipeline(batch, tasks=TASKS)
            for text, words, tags, arcs in zip(batch, result.cws, result.pos, result.dep, strict=True):
                trees.append(Tree(text, words, arcs["head"], arcs["label"], tags, scheme="ltp"))
        return trees

    return parse


def _assemble(folder: Path) -> Any:
    import torch
    from transformers import AutoTokenizer

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about LTP's own use of older interfaces
        from ltp.nerual import LTP

    try:
        config = json.loads((folder / "config.json").read_text("utf-8"), object_hook=_only_layers)
        with torch.random.fork_rng(devices=[]):  # parsing must not move a training run's random numbers
            ltp = LTP(config=config)
        ltp.tokenizer = AutoTokenizer.from_pretrained(folder, config=ltp.model.backbone.config, trust_remote_code=False)
        weights = torch.load(folder / "pytorch_model.bin", map_location="cpu", weights_only=True)
        ltp.model.load_state_dict(weights, strict=False)
    except (OSError, ValueError, KeyError, RuntimeError, EOFError, pickle.UnpicklingError) as error:
        raise UserError(f"{folder} is not a whole LTP 4 neural model ({first_line(error)})") from None
    needed = ("backbone.", *(f"task_heads.{task}." for task in TASKS))
    for name, _ in ltp.model.named_parameters():
        if name.startswith(needed) and ".pooler." not in name and name not in weights:
            raise UserError(f"{folder} lacks weights that parsing needs, such as {name}")
    if not hasattr(ltp.tokenizer, "batch_encode_plus"):  # gone from transformers 5; setting it on 4 recurses
        ltp.tokenizer.batch_encode_plus = ltp.tokenizer.__call__
    return ltp.eval()


def _only_layers(entry: dict[str, Any]) -> dict[str, Any]:
    """LTP calls whatever function a checkpoint's config names. Allow only its own layers and torch's."""
    from ltp_core.models.utils.instantiate import find_callable
    from ltp_core.models.utils.transformer import load_transformers
    from torch import nn

    entry.pop("auto_map", None)  # which would name code for transformers to run
    if "_ltp_target_" in entry:
        name, target = str(entry["_ltp_target_"]), None
        if name.startswith(("ltp_core.models.", "torch.nn.")):
            with suppress(AttributeError):
                target = find_callable(name)
        if not (target is load_transformers or (isinstance(target, type) and issubclass(target, nn.Module))):
            raise ValueError(f"its config.json asks to run {name}, which is not a layer")
    return entry
