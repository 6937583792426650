"""From a corpus and some settings to a trained `Finder`."""

import logging
from bisect import bisect_left, bisect_right

import pandas as pd
import torch
from torch import Tensor

from sagelib.corpora import labelled, select, training_rows
from sagelib.corpora.overlap import in_hash_order, without_near_copies
from sagelib.errors import UserError, excerpt
from sagelib.mapping import prose
from sagelib.mapping.corpus import read
from sagelib.mapping.decoding import source_scores
from sagelib.mapping.finder import Example, Finder
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.mapping.model import TARGET, TYPES, Scores, pair_loss
from sagelib.mapping.presets import MappingSettings
from sagelib.mapping.scores import pairs, pooled_f1, spans
from sagelib.settings import FEW_STEPS
from sagelib.skeleton.replay import divergence, replayed, with_noise, with_replay
from sagelib.skeleton.trainer import Plan, Trainer
from sagelib.storage.checkpoints import Checkpoint
from sagelib.training import fit, repeated

log = logging.getLogger(__name__)

STEPS_EACH, MOST_STEPS = 5, 300  # for each corrected sentence, and for all of them
SENTENCE_WEIGHT = 0.3  # in the replay, against the spans
LONGEST_FROM_CSR = 90  # characters; a batch's score maps grow with the square of its longest sentence


def prepare(corpus: pd.DataFrame, settings: MappingSettings, start: Finder | None) -> Plan:
    """Check the corpus, and add the rows that the settings ask for, with `csr` or `configure` as their split.

    A model that replays keeps the regression and the threshold of the one that it starts from.
    """
    rows = training_rows(labelled(corpus, "metaphors"), bool(settings.replay))[["text", "metaphors", "split"]]
    if not (settings.replay or any(rows["metaphors"][rows["split"] == "train"])):
        raise UserError("the training sentences hold no metaphors")
    longest = max((s.text for found in rows["metaphors"] for m in found for s in m.spans), key=len, default="")
    if len(longest) > settings.longest_span:
        raise UserError(f"the span {excerpt(longest)} has {len(longest)} characters; set longest_span to that")
    if settings.replay and settings.min_steps == FEW_STEPS["min_steps"]:  # unless the user chose another number
        settings = settings.changed(min_steps=max(settings.min_steps, min(STEPS_EACH * len(rows), MOST_STEPS)))
    scored = [*rows["text"][rows["split"] == "dev"], *select(corpus, "test")["text"]]
    extras = []
    if settings.calibrate and not settings.replay:
        works = read("configure")
        scored += list(select(works, "test")["text"])
        judged = without_near_copies(select(works, "train"), scored)
        extras = [pd.DataFrame({"text": judged["text"], "metaphors": judged["figurative"], "split": "configure"})]
    if settings.csr_sentences:
        extras.insert(0, _from_csr(settings.csr_sentences, scored))
    facts = {"threshold": start.threshold} if start and settings.replay else {}
    return Plan(pd.concat([rows, *extras], ignore_index=True), settings, facts, learn)


def _from_csr(count: int, scored: list[str]) -> pd.DataFrame:
    """The same rows for every seed, with `csr` as their split."""
    rows = without_near_copies(read("csr:train"), scored)
    rows = in_hash_order(rows[rows["text"].str.len() <= LONGEST_FROM_CSR])
    if len(rows) < count:
        raise UserError(f"csr_sentences is {count}, and csr can give only {len(rows)} of them; ask for fewer")
    return rows[["text", "metaphors"]][:count].assign(split="csr")


def learn(model: Finder, rows: pd.DataFrame, checkpoint: Checkpoint | None) -> None:
    """Train, and choose the epoch on dev. Then calibrate on configure's rows, which come last and say yes or no."""
    settings, hardware = model.settings, model.hardware
    texts, gold, splits = (list(rows[column]) for column in ("text", "metaphors", "split"))
    in_dev, with_spans = splits.count("dev"), len(rows) - splits.count("configure")
    log.info("Training on %d sentences, with %d for dev, on %s.", with_spans - in_dev, in_dev, hardware)
    if settings.frozen_layers:
        model.encoder.freeze_lowest(settings.frozen_layers)
    examples = model.with_states(list(model.examples(texts)))
    examples, prose_examples = examples[:with_spans], examples[with_spans:]
    dev = [example for example in examples if splits[example.row] == "dev"]
    dev_gold, dev = [gold[example.row] for example in dev], [example._replace(row=n) for n, example in enumerate(dev)]

    is_calibrated = settings.calibrate and bool(settings.replay)  # already, by the model that it started from

    def loss_of(batch: list[Example]) -> Tensor:
        labels = [(example.places, gold[example.row], splits[example.row] == "csr") for example in batch]
        loss = _loss(scores := model(batch), labels)
        if is_calibrated:  # the regression must come to agree with the labels too, by a margin of 1 and no further
            signs = loss.new_tensor([1 if gold[example.row] else -1 for example in batch])
            loss = loss + (1 - signs * margins(batch, scores)).relu().mean()
        return loss

    def margins(batch: list[Example], scores: Scores) -> Tensor:
        return model.sentence_scores(batch, scores).float() - model.threshold if is_calibrated else torch.zeros(())

    def replayed_scores(batch: list[Example]) -> tuple[Tensor, Tensor]:
        scores = model(batch)
        return scores.spans, margins(batch, scores)

    def dev_score() -> float:
        found = model.find([example.text for example in dev], dev, model.threshold, is_calibrated)
        return pooled_f1(dev_gold, found, pairs if any(map(pairs, dev_gold)) else spans)

    learned = repeated([example for example in examples if splits[example.row] != "dev"], settings.min_steps, settings)
    rates = dict.fromkeys(model.encoder.parameters(), settings.encoder_rate)
    again = with_noise(replayed(model, read("sample"), texts)) if settings.replay else []
    loss = with_replay(loss_of, replayed_scores, again, settings.replay, _drift)
    history = fit(model, learned, loss, dev_score if dev else None, settings, hardware, checkpoint, rates)
    if prose_examples:
        _calibrate(model, prose_examples, rows["metaphors"][with_spans:])
    model.history = pd.DataFrame(history)


def _drift(now: tuple[Tensor, Tensor], at_first: tuple[Tensor, Tensor]) -> Tensor:
    """Return how far the spans' scores have moved, and the sentences', which are held even far from the threshold."""
    return divergence(now[0], at_first[0]) + SENTENCE_WEIGHT * (now[1] - at_first[1]).square().sum()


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


TRAINER = Trainer(Finder, prepare)
train, load_or_train = TRAINER.train, TRAINER.load_or_train
