"""From a corpus and some settings to a trained `Finder`."""

import logging

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from sagelib.corpora import labelled, select, training_rows
from sagelib.encoder.states import batches_by_length
from sagelib.errors import UserError, excerpt
from sagelib.mapping.extras import extra_rows, to_replay
from sagelib.mapping.finder import Example, Finder
from sagelib.mapping.loss import drift, maps_loss, tagger_loss
from sagelib.mapping.presets import TAGGER, MappingSettings
from sagelib.mapping.scores import pairs, pooled_f1, spans
from sagelib.settings import FEW_STEPS
from sagelib.skeleton.replay import replayed, with_noise, with_replay
from sagelib.skeleton.trainer import Plan, Trainer
from sagelib.storage.checkpoints import Checkpoint
from sagelib.training import fit, repeated

log = logging.getLogger(__name__)

STEPS_EACH, MOST_STEPS = 5, 300  # for each corrected sentence, and for all of them
TAGGER_STEPS = 100  # more, for a model with a tagger, whose replay holds it more firmly
FALSE_ALARMS = 0.045  # the share of configure's literal sentences above the threshold; docs/mapping.md says why
LOWEST = -4.0  # of the thresholds that are considered
RUNNING_TEXT = 1 / 3  # a corpus in which a greater share of the sentences is figurative is a collection of examples
PART = 600  # padded characters. Prose has a few very long sentences, so its batches are computed in parts


def prepare(corpus: pd.DataFrame, settings: MappingSettings, start: Finder | None) -> Plan:
    """Check the corpus, and add the rows that the settings ask for.

    A model that replays keeps the threshold of the one that it starts from.
    """
    rows = training_rows(labelled(corpus, "metaphors"), bool(settings.replay))[["text", "metaphors", "split"]]
    if not (settings.replay or any(rows["metaphors"][rows["split"] == "train"])):
        raise UserError("the training sentences hold no metaphors")
    longest = max((s.text for found in rows["metaphors"] for m in found for s in m.spans), key=len, default="")
    if len(longest) > settings.longest_span:
        raise UserError(f"the span {excerpt(longest)} has {len(longest)} characters; set longest_span to that")
    if settings.replay and settings.min_steps == FEW_STEPS["min_steps"]:  # unless the user chose another number
        steps = STEPS_EACH * len(rows) + (TAGGER_STEPS if settings.tagger else 0)
        settings = settings.changed(min_steps=max(settings.min_steps, min(steps, MOST_STEPS)))
    scored = [*rows["text"][rows["split"] == "dev"], *select(corpus, "test")["text"]]
    if settings.calibrate and not (settings.tagger or start):
        settings = settings.changed(tagger=TAGGER)
    if not (settings.calibrate or start):
        settings = settings.changed(tagger=0)
    facts = {"threshold": start.threshold} if start and settings.replay else {}
    return Plan(pd.concat([rows, *extra_rows(settings, scored)], ignore_index=True), settings, facts, learn)


def learn(model: Finder, rows: pd.DataFrame, checkpoint: Checkpoint | None) -> None:
    """Train, and choose the epoch on dev. A calibrated model then takes its threshold from configure."""
    settings, hardware = model.settings, model.hardware
    texts, gold, splits = (list(rows[column]) for column in ("text", "metaphors", "split"))
    if settings.frozen_layers:
        model.encoder.freeze_lowest(settings.frozen_layers)
    examples = model.with_states(list(model.examples(texts)))
    dev, literal = ([example for example in examples if splits[example.row] == x] for x in ("dev", "configure dev"))
    examples = [example for example in examples if not splits[example.row].endswith("dev")]
    dev_gold, dev = [gold[example.row] for example in dev], [example._replace(row=n) for n, example in enumerate(dev)]
    log.info("Training on %d sentences, with %d for dev, on %s.", len(examples), len(dev), hardware)
    judged = _judged(rows, settings)

    def loss_of_part(batch: list[Example]) -> Tensor:
        scores, labels = model(batch), [(e.places, gold[e.row], splits[e.row]) for e in batch]
        loss = len(batch) * maps_loss(scores, labels)
        if settings.calibrate:
            for evidence, tags, label in zip(model.evidence(batch, scores), scores.tags, labels, strict=True):
                loss = loss + tagger_loss(evidence - model.threshold, tags, *label[:2], label[2] in judged)
        return loss

    def loss_of(batch: list[Example]) -> Tensor:
        lengths = [len(example.places) for example in batch]
        parts = batches_by_length(lengths, PART) if settings.calibrate else [list(range(len(batch)))]
        return torch.stack([loss_of_part([batch[n] for n in part]) for part in parts]).sum() / len(batch)

    def replayed_scores(batch: list[Example]) -> tuple[Tensor, list[Tensor]]:
        scores = model(batch)
        return scores.spans, model.evidence(batch, scores) if settings.calibrate else []

    def dev_score() -> float:
        found = model.find([example.text for example in dev], dev, model.threshold, "train" in judged)
        return pooled_f1(dev_gold, found, pairs if any(map(pairs, dev_gold)) else spans)

    learned = repeated(examples, settings.min_steps, settings)
    rates = dict.fromkeys(model.encoder.parameters(), settings.encoder_rate)
    again = with_noise(replayed(model, to_replay(settings), texts)) if settings.replay else []
    loss = with_replay(loss_of, replayed_scores, again, settings.replay, drift)
    history = fit(model, learned, loss, dev_score if dev else None, settings, hardware, checkpoint, rates)
    if literal:
        model.threshold = _threshold(model, literal)
    model.history = pd.DataFrame(history)


def _threshold(model: Finder, examples: list[Example]) -> float:
    """Return the threshold at which the model flags only a small share of these literal sentences."""
    examples = [example._replace(row=number) for number, example in enumerate(examples)]
    found = model.find([example.text for example in examples], examples, LOWEST, calibrated=True)
    highest = [max((metaphor.score for metaphor in own if metaphor.score), default=LOWEST) for own in found]
    return round(float(np.quantile(highest, 1 - FALSE_ALARMS)), 2)


def _judged(rows: pd.DataFrame, settings: MappingSettings) -> set[str]:
    """Return the splits that teach what to mark in prose. A mere collection of examples, such as cmre, does not."""
    if not settings.calibrate:
        return set()
    is_prose = settings.replay or rows["metaphors"][rows["split"] == "train"].map(bool).mean() < RUNNING_TEXT
    return {"essays", "pairs", *["train"] * bool(is_prose)}


TRAINER = Trainer(Finder, prepare)
train, load_or_train = TRAINER.train, TRAINER.load_or_train
