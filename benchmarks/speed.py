"""Training and prediction beside Hugging Face's `Trainer` and `pipeline`, on the same encoder and sentences.

python benchmarks/speed.py [--source ccl2018] [--encoder NAME] [--device auto] [--batches 20]

Each contender has a process of its own, so that its peak memory is its own. Loading and warming up are not timed.
Needs Linux or macOS, for the peak memory.
"""

import argparse
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import pandas as pd
import torch
import transformers
from torch import Tensor, nn
from transformers.trainer_pt_utils import get_length_grouped_indices

from sagelib import hub, paths
from sagelib.corpora import select
from sagelib.encoder import Encoder
from sagelib.encoder.allocator import keep_freed_memory
from sagelib.hardware import Hardware
from sagelib.metaphor import LABELS
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.presets import preset
from sagelib.metaphor.vocabulary import Vocabulary
from sagelib.settings import BERT
from sagelib.training import fit

BATCH = preset("encoder-only").batch_size
WARM_UP = 3  # steps before the clock starts

Contender = Callable[[str, Hardware, pd.DataFrame], float]  # (encoder, hardware, rows) -> seconds


def now(hardware: Hardware) -> float:
    if hardware.device.type != "cpu":
        torch.accelerator.synchronize()
    return time.perf_counter()


def untrained(name: str, encoder: str, hardware: Hardware) -> Detector:
    return Detector(preset(name, encoder=encoder), Encoder(encoder), Vocabulary([], []), "spacy", hardware)


def peer(encoder: str) -> tuple[Any, Any]:
    folder = hub.get(encoder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(LABELS))
    return model, transformers.AutoTokenizer.from_pretrained(folder)


def our_training(encoder: str, hardware: Hardware, rows: pd.DataFrame) -> float:
    model = untrained("encoder-only", encoder, hardware)
    examples, gold = model.examples(rows), list(map(LABELS.index, rows["label"]))
    clock: list[float] = []

    def loss_of(_: object) -> Tensor:  # takes the batches in the order given, as the peer does
        batch = slice(len(clock) * BATCH, (len(clock) + 1) * BATCH)
        clock.append(now(hardware) if len(clock) == WARM_UP else 0.0)
        return nn.functional.cross_entropy(model(examples[batch]), torch.tensor(gold[batch], device=hardware.device))

    keep_freed_memory()  # as `train` does
    (epoch,) = fit(model, examples, loss_of, lambda: now(hardware), preset("encoder-only", epochs=1), hardware)
    return epoch["dev_score"] - clock[WARM_UP]


def trainer(encoder: str, hardware: Hardware, rows: pd.DataFrame) -> float:
    (model, tokenizer), clock = peer(encoder), []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, _: object, state: Any, *__: object, **___: object) -> None:
            if state.global_step in (WARM_UP, state.max_steps):
                clock.append(now(hardware))

    data = [
        {**tokenizer(text), "label": LABELS.index(label)} for text, label in zip(rows.text, rows.label, strict=True)
    ]
    arguments = transformers.TrainingArguments(
        os.environ["SAGELIB_CACHE"],
        per_device_train_batch_size=BATCH,
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        optim="adamw_torch_fused",  # its default
        bf16=hardware.precision == "bf16",
        fp16=hardware.precision == "fp16",
        use_cpu=hardware.device.type == "cpu",
        save_strategy="no",
        disable_tqdm=True,
    )
    job = transformers.Trainer(model, arguments, train_dataset=data, processing_class=tokenizer, callbacks=[Clock()])
    job.remove_callback(transformers.PrinterCallback)
    job.train()
    return clock[1] - clock[0]


def our_prediction(encoder: str, hardware: Hardware, rows: pd.DataFrame) -> float:
    return _predicting(untrained("full", encoder, hardware).predict, hardware, rows)


def pipeline(encoder: str, hardware: Hardware, rows: pd.DataFrame) -> float:
    model, tokenizer = peer(encoder)
    classify = transformers.pipeline("text-classification", model, tokenizer=tokenizer, device=hardware.device)
    return _predicting(lambda rows: classify(list(rows["text"])), hardware, rows)


def _predicting(predict: Callable[[pd.DataFrame], object], hardware: Hardware, rows: pd.DataFrame) -> float:
    predict(rows[: WARM_UP * BATCH])
    started = now(hardware)
    predict(rows[WARM_UP * BATCH :])
    return now(hardware) - started


def _alone(contender: Contender, encoder: str, hardware: Hardware, rows: pd.DataFrame) -> tuple[float, float]:
    """Sentences a second, and peak GB: the GPU's where there is one. The cache of trees starts empty."""
    import resource  # here, so that Windows can import this file

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as os.environ["SAGELIB_CACHE"]:
        seconds = contender(encoder, hardware, rows)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    peak = torch.cuda.max_memory_allocated() if hardware.device.type == "cuda" else peak
    return (len(rows) - WARM_UP * BATCH) / seconds, peak / 1e9


def measure(contender: Contender, encoder: str, hardware: Hardware, rows: pd.DataFrame) -> tuple[float, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_alone, contender, encoder, hardware, rows).result()


def subset(rows: pd.DataFrame, batches: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The same sentences twice: in batches that `Trainer` grouped by length over all the rows, and shuffled."""
    order = get_length_grouped_indices(list(rows["length"]), BATCH, generator=torch.Generator().manual_seed(0))
    groups = [order[start : start + BATCH] for start in range(0, len(order) - BATCH + 1, BATCH)]
    groups.sort(key=lambda group: rows["length"].iloc[group].sum())
    chosen = [groups[int((n + 0.5) * len(groups) / batches)] for n in range(batches)]  # from short to long, evenly
    random.Random(0).shuffle(chosen)
    grouped = rows.iloc[[row for group in chosen for row in group]]
    warm_up = rows.drop(grouped.index).sample(WARM_UP * BATCH, random_state=0)
    return pd.concat([warm_up, grouped]), pd.concat([warm_up, grouped.sample(frac=1, random_state=0)])


def matrix_rate(hardware: Hardware) -> float:
    """Operations a second in the best of ten products of two large matrices."""
    size = 2048 if hardware.device.type == "cpu" else 8192
    kind = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}[hardware.precision]
    a, b = torch.randn(2, size, size, device=hardware.device, dtype=kind)
    times = []
    for _ in range(10):
        started = now(hardware)
        a @ b
        times.append(now(hardware) - started)
    return 2 * size**3 / min(times)


def main(source: str, encoder: str, device: str, batches: int) -> None:
    os.environ.setdefault("SAGELIB_MODELS", str(paths.models()))  # which would move with the cache
    native, fp32 = Hardware.choose(device), Hardware.choose(device, "fp32")
    rows, model = select(read(source), "train"), Encoder(encoder)
    rows["length"] = list(map(len, model.tokenize(list(rows["text"]))))
    if not 0 < batches <= (most := len(rows) // BATCH - WARM_UP):
        sys.exit(f"--batches must be from 1 to {most} for {source}")
    grouped, shuffled = subset(rows, batches)
    tokens = shuffled["length"][WARM_UP * BATCH :].mean()
    # Each weight of a layer costs a multiplication and an addition for each token: once forward, and twice backward.
    operations = 6 * tokens * sum(weight.numel() for weight in model.model.encoder.parameters() if weight.ndim > 1)
    print(f"{batches * BATCH} sentences of {tokens:.1f} tokens; all {len(rows)} have {rows['length'].mean():.1f}.")
    if "tree" in rows:
        print("This source brings its trees, so our prediction includes no parsing.")

    defaults = {job: measure(job, encoder, fp32, shuffled) for job in (trainer, pipeline)}
    for hardware in dict.fromkeys([native, fp32]):
        training, predicting = (measure(job, encoder, hardware, shuffled) for job in (our_training, our_prediction))
        table = {
            "training, beside Trainer's defaults": (training, defaults[trainer]),
            "training, beside Trainer at its best": (training, measure(trainer, encoder, hardware, grouped)),
            "prediction, beside pipeline": (predicting, defaults[pipeline]),
        }
        print(f"\n{hardware}: sentences a second, and peak memory")
        for name, ((ours, our_peak), (theirs, their_peak)) in table.items():
            print(
                f"{name:38} ours {ours:6.1f} in {our_peak:.1f} GB, theirs {theirs:6.1f} in {their_peak:.1f} GB: "
                f"{ours / theirs:.2f} times as fast"
            )
        rate = matrix_rate(hardware)
        print(
            f"Matrices multiply at {rate / 1e9:,.0f} GFLOP/s, which allows {rate / operations:.0f} training sentences "
            f"a second. We reach {training[0] * operations / rate:.0%} of that.",
            flush=True,
        )


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--source", default="ccl2018")
    options.add_argument("--encoder", default=BERT)
    options.add_argument("--device", default="auto")
    options.add_argument("--batches", type=int, default=20)
    main(**vars(options.parse_args()))
