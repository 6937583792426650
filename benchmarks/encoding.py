"""The frozen encoder beside ONNX Runtime, in tokens a second. Needs ccl2018, and `pip install ".[peers]"`.

python benchmarks/encoding.py [THREADS] [--no-peer]

The contenders take turns, and each keeps its best round. ONNX Runtime gets its own optimiser for BERT, sentences sorted
by length, and the best of three batch sizes.
"""

import copy
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from torch import Tensor, nn

from sagelib.encoder import Encoder, linear
from sagelib.encoder.allocator import keep_freed_memory
from sagelib.encoder.states import batches_by_length
from sagelib.hardware import Hardware
from sagelib.metaphor.corpus import read
from sagelib.settings import BERT

SENTENCES, ROUNDS, PEER_BATCHES = 100, 5, (4, 8, 16)

Ids = list[list[int]]


def ours(encoder: Encoder, precision: str, ids: Ids) -> Tensor:
    with Hardware.choose("cpu", precision).autocast():
        return torch.cat([encoder([ids[n] for n in batch]) for batch in batches_by_length(list(map(len, ids)))]).float()


def with_torchs_layers(encoder: Encoder, ids: Ids) -> Tensor:
    with mock.patch.object(linear.FastLinear, "forward", nn.Linear.forward):
        return ours(encoder, "fp32", ids)


class Padded(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = Encoder(BERT).model
        self.model.set_attn_implementation("eager")

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.model(input_ids=tokens, attention_mask=mask).last_hidden_state


def peers(folder: Path) -> Iterator[tuple[str, Callable[[Ids], Tensor]]]:
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    plain, fp32, int8 = (str(folder / f"{name}.onnx") for name in ("plain", "fp32", "int8"))
    model = (padded := Padded().eval()).model
    example, names = torch.tensor([[1, 1, 1], [1, 1, 0]]), ["tokens", "mask", "states"]
    axes = {name: {0: "sentences", 1: "length"} for name in names}
    torch.onnx.export(
        padded,
        (example, example.clone()),
        plain,
        dynamo=False,
        input_names=names[:2],
        output_names=names[2:],
        dynamic_axes=axes,
    )
    optimize_model(plain, "bert", model.config.num_attention_heads, model.config.hidden_size).save_model_to_file(fp32)
    extra = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    narrow = not torch.cpu._is_vnni_supported()  # without VNNI, its sums of 8-bit weights overflow
    quantize_dynamic(fp32, int8, ["MatMul", "Attention"], per_channel=True, reduce_range=narrow, extra_options=extra)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    for precision, file in {"fp32": fp32, "int8": int8}.items():
        runtime = onnxruntime.InferenceSession(file, options)
        for size in PEER_BATCHES:
            yield f"ONNX Runtime, {precision}, batches of {size}", partial(theirs, runtime, size)


def theirs(runtime: Any, size: int, ids: Ids) -> Tensor:
    states = []
    for start in range(0, len(ids), size):
        tokens = nn.utils.rnn.pad_sequence(list(map(torch.tensor, ids[start : start + size])), batch_first=True)
        (padded,) = runtime.run(None, {"tokens": tokens.numpy(), "mask": (tokens > 0).long().numpy()})
        states.append(torch.from_numpy(padded)[tokens > 0])
    return torch.cat(states)


def main(with_peer: bool) -> None:
    keep_freed_memory()
    encoder = Encoder(BERT).eval().requires_grad_(False)
    linear.use_int8(in_int8 := copy.deepcopy(encoder))
    ids = sorted(encoder.tokenize(list(read("ccl2018:train")["text"].sample(SENTENCES, random_state=0))), key=len)
    contenders: dict[str, Callable[[Ids], Tensor]] = {"torch's own layers, fp32": partial(with_torchs_layers, encoder)}
    for precision in dict.fromkeys(["fp32", "int8", *[Hardware.choose("cpu").precision] * with_peer]):
        contenders[f"ours, {precision}"] = partial(ours, in_int8 if precision == "int8" else encoder, precision)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        contenders.update(peers(Path(folder)) if with_peer else {})
    seconds, states = dict.fromkeys(contenders, float("inf")), {}
    for name, encode in [*contenders.items()] * ROUNDS:
        started, states[name] = time.perf_counter(), encode(ids)
        seconds[name] = min(seconds[name], time.perf_counter() - started)
    first, tokens = next(iter(contenders)), sum(map(len, ids))
    print(f"{tokens:,} tokens, {torch.get_num_threads()} threads, {torch.backends.cpu.get_cpu_capability()}")
    for name, own in seconds.items():
        cosine = torch.cosine_similarity(states[name], states[first]).mean()
        print(
            f"{name:36} {tokens / own:6,.0f} a second, {seconds[first] / own:.2f} times the first; cosine {cosine:.4f}"
        )


if __name__ == "__main__":
    for threads in filter(str.isdigit, sys.argv[1:]):
        torch.set_num_threads(int(threads))
    main("--no-peer" not in sys.argv)
