"""From a corpus and some settings to a trained `Finder`."""

import logging
import os
from bisect import bisect_left, bisect_right
from dataclasses import replace
from functools import partial

import pandas as pd
import torch
from torch import Tensor

from sagelib import hub
from sagelib.corpora import labelled, select, training_rows
from sagelib.corpora.overlap import in_hash_order, without_near_copies
from sagelib.errors import UserError, excerpt
from sagelib.hardware import TRAINING_ADVICE, Hardware, memory_advice
from sagelib.mapping import prose
from sagelib.mapping.corpus import read
from sagelib.mapping.decoding import source_scores
from sagelib.mapping.finder import Example, Finder
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.mapping.model import TARGET, TYPES, Scores, pair_loss
from sagelib.mapping.presets import MappingSettings
from sagelib.mapping.scores import pairs, pooled_f1, spans
from sagelib.storage import run_cache
from sagelib.storage.checkpoints import Checkpoint
from sagelib.training import fit, repeated

log = logging.getLogger(__name__)

LONGEST_FROM_CSR = 90  # characters; a batch's score maps grow with the square of its longest sentence


def train(
    corpus: pd.DataFrame, settings: MappingSettings, hardware: Hardware | None = None, start: Finder | None = None
) -> Finder:
    """Train a model that finds sources and targets.

    Args:
        corpus: has `text` and `metaphors`, and perhaps `split`. Test rows are not learned from.
        settings: a preset, such as `preset("quick", seed=1)`.
        hardware: the device and the precision; by default, the fastest here.
        start: a trained model to start from, which stays as it is. `settings` must keep its shape.

    Returns:
        The model from the epoch with the best pair F1 on dev. After Ctrl-C, the best so far.
    """
    return prepare(corpus, settings, hardware, start).train()


def load_or_train(
    corpus: pd.DataFrame,
    settings: MappingSettings,
    hardware: Hardware | None = None,
    runs: str | os.PathLike[str] = "runs",
    start: Finder | None = None,
) -> Finder:
    """As `train`, but the model is saved in the folder `runs`, and is loaded from there the next time.

    It trains again if the texts, metaphors, settings, encoder or the model's code have changed. After Ctrl-C it
    saves the best model so far and raises `KeyboardInterrupt`; the next call resumes from the last whole epoch.
    """
    return run_cache.load_or_train(partial(prepare, corpus, settings, hardware, start), runs)


@memory_advice(TRAINING_ADVICE)
def prepare(
    corpus: pd.DataFrame, settings: MappingSettings, hardware: Hardware | None, start: Finder | None = None
) -> run_cache.Run:
    """Check the corpus, and build an untrained model for it."""
    rows = training_rows(labelled(corpus, "metaphors"))[["text", "metaphors", "split"]]
    if not any(rows["metaphors"][rows["split"] == "train"]):
        raise UserError("the training sentences hold no metaphors")
    longest = max((s.text for found in rows["metaphors"] for m in found for s in m.spans), key=len)
    if len(longest) > settings.longest_span:
        raise UserError(f"the span {excerpt(longest)} has {len(longest)} characters; set longest_span to that")
    scored = [*rows["text"][rows["split"] == "dev"], *select(corpus, "test")["text"]]
    judged = pd.DataFrame(columns=["text", "figurative"])
    if settings.calibrate:
        works = read("configure")
        scored += list(select(works, "test")["text"])
        judged = without_near_copies(select(works, "train"), scored)[["text", "figurative"]]
    if settings.csr_sentences:
        rows = pd.concat([rows, _from_csr(settings.csr_sentences, scored)], ignore_index=True)
    hardware = hardware or Hardware.choose()
    encoder = Finder.encoder_for(settings, start)
    torch.manual_seed(settings.seed)
    model = Finder(replace(settings, encoder=hub.portable(settings.encoder)), encoder, hardware)
    if start:
        model.take_weights(start)
    if settings.frozen_layers:
        encoder.freeze_lowest(settings.frozen_layers)
    return run_cache.Run(
        model,
        data=[rows.to_numpy().tolist(), judged.to_numpy().tolist()],
        loss=pair_loss,
        learn=partial(learn, model, rows, judged),
        load=partial(Finder.load, hardware=hardware),
    )


def _from_csr(count: int, scored: list[str]) -> pd.DataFrame:
    """The same rows for every seed, with `csr` as their split."""
    rows = without_near_copies(read("csr:train"), scored)
    rows = in_hash_order(rows[rows["text"].str.len() <= LONGEST_FROM_CSR])
    if len(rows) < count:
        raise UserError(f"csr_sentences is {count}, and csr can give only {len(rows)} of them; ask for fewer")
    return rows[["text", "metaphors"]][:count].assign(split="csr")


def learn(model: Finder, rows: pd.DataFrame, judged: pd.DataFrame, checkpoint: Checkpoint | None) -> None:
    """Train on all rows but dev's, and choose the epoch on those. Then calibrate on `judged`, if it has rows."""
    settings, hardware = model.settings, model.hardware
    texts, gold, splits = (list(rows[column]) for column in ("text", "metaphors", "split"))
    in_dev = splits.count("dev")
    log.info("Training on %d sentences, with %d for dev, on %s.", len(rows) - in_dev, in_dev, hardware)
    examples = model.with_states(list(model.examples([*texts, *judged["text"]])))
    examples, prose_examples = examples[: len(rows)], examples[len(rows) :]
    dev = [example for example in examples if splits[example.row] == "dev"]
    dev_gold, dev = [gold[example.row] for example in dev], [example._replace(row=n) for n, example in enumerate(dev)]

    def loss_of(batch: list[Example]) -> Tensor:
        labels = [(example.places, gold[example.row], splits[example.row] == "csr") for example in batch]
        return _loss(model(batch), labels)

    def dev_score() -> float:
        found = model.find([example.text for example in dev], dev, model.threshold, calibrated=False)
        return pooled_f1(dev_gold, found, pairs if any(map(pairs, dev_gold)) else spans)

    learned = repeated([example for example in examples if splits[example.row] != "dev"], settings.min_steps, settings)
    rates = dict.fromkeys(model.encoder.parameters(), settings.encoder_rate)
    history = fit(model, learned, loss_of, dev_score, settings, hardware, checkpoint, rates)
    if prose_examples:
        _calibrate(model, prose_examples, judged["figurative"])
    model.history = pd.DataFrame(history)


def _loss(scores: Scores, labels: list[tuple[list[int], list[Metaphor], bool]]) -> Tensor:
    """`labels` has, for each sentence, its places, its metaphors, and whether it is csr's."""
    is_span, unknown = (torch.zeros(scores.spans.shape, dtype=torch.bool) for _ in range(2))
    targets: dict[tuple[int, int, int], list[tuple[int, int]]] = {}
    table = scores.spans.clone()
    for number, (places, metaphors, is_csr) in enumerate(labels):
        unknown[number, 1:] = is_csr  # it marks similes alone
        for metaphor in metaphors:
            i, j = _cell(metaphor.source, places)
            is_span[number, TYPES.index(metaphor.kind), i, j] = True
            if is_csr:  # and only a source's head word, so any span that ends with that is right
                table[number, 0, i, j] = scores.spans[number, 0, : i + 1, j].logsumexp(0)
                unknown[number, 0, :i, j] = True
                continue
            cells = targets.setdefault((number, i, j), [])
            if metaphor.target:
                cells.append(cell := _cell(metaphor.target, places))
                is_span[number, TARGET, *cell] = True
    table = table.masked_fill((unknown & ~is_span).to(table.device), -torch.inf)
    return pair_loss(scores._replace(spans=table), is_span.to(table.device), targets)


def _cell(span: Span, places: list[int]) -> tuple[int, int]:
    """The first and the last of the characters in it that the model reads."""
    first, last = bisect_left(places, span.start_idx), bisect_right(places, span.end_idx) - 1
    if first > last:
        raise UserError(f"the span {excerpt(span.text)} holds only spaces or markup")
    return first, last


def _calibrate(model: Finder, examples: list[Example], figurative: pd.Series) -> None:
    x, best, rows = [], [], []
    for batch, scores in model.scored(examples):
        x.append(prose.features(scores, [example.read for example in batch]))
        best.append(source_scores(scores).flatten(1).amax(1))
        rows += [example.row for example in batch]
    order = torch.tensor(rows).argsort()
    features, best_source = (torch.cat(parts)[order].double().numpy() for parts in (x, best))
    model.threshold = prose.calibrate(model.scorer.sentence, features, best_source, figurative.to_numpy(bool))
