"""What some presets add to plain training: data from csr and cmre, a partner, and a discounted prior."""

import logging
import math
from collections.abc import Callable

import pandas as pd
import torch
from torch import nn

from sagelib.corpora import select
from sagelib.errors import UserError
from sagelib.metaphor import LABELS, METAPHOR
from sagelib.metaphor.cmre import Loss, SpanLoss, character_roles, literal_sample
from sagelib.metaphor.detector import PARTNER, Detector
from sagelib.metaphor.presets import SaGESettings, on_frozen_encoder
from sagelib.metaphor.similes import csr_sample
from sagelib.storage.checkpoints import Checkpoint

log = logging.getLogger(__name__)

Learn = Callable[[Detector, pd.DataFrame, Checkpoint | None], None]  # plain training


def with_extra_rows(rows: pd.DataFrame, corpus: pd.DataFrame, settings: SaGESettings) -> pd.DataFrame:
    if not (settings.csr_sentences or settings.cmre_sentences or settings.span_weight):
        return rows
    held_out = [text for split in ("dev", "test") for text in select(corpus, split)["text"]]
    if settings.csr_sentences:
        rows = pd.concat([csr_sample(settings.csr_sentences, held_out), rows], ignore_index=True)
    if settings.cmre_sentences:
        rows = pd.concat([literal_sample(settings.cmre_sentences, corpus["text"]), rows], ignore_index=True)
    return rows.assign(cmre_roles=character_roles(rows, held_out)) if settings.span_weight else rows


def with_span_loss(detector: Detector, rows: pd.DataFrame, loss_of: Loss) -> tuple[nn.Module, Loss]:
    """What to train, and its loss: the two as they are, unless the settings ask for cmre's spans."""
    if not detector.settings.span_weight:
        return detector, loss_of
    if (layer := getattr(getattr(detector.sage, "semantic", None), "transformer", None)) is None:
        raise UserError("span_weight reads the layer `semantic.transformer`, and this model has none")
    return SpanLoss(detector.encoder, rows, detector.settings.span_weight).added_to(detector, layer, loss_of)


def take_weights(detector: Detector, start: Detector) -> None:
    """As they were before the prior was discounted, so that it is not discounted twice."""
    detector.take_weights(start)
    if start.settings.prior_power:
        _discount_prior(detector, start.trained_on, -start.settings.prior_power)


def learn_with_extras(
    learn: Learn, detector: Detector, rows: pd.DataFrame, start: Detector | None, checkpoint: Checkpoint | None
) -> None:
    if detector.settings.prior_power and getattr(getattr(detector.sage, "classify", None), "bias", None) is None:
        raise UserError("prior_power moves the bias of the last layer, `classify`, and this model has none")
    partner = (
        _partner(learn, detector, rows, start and start.partner, checkpoint) if detector.settings.partner else None
    )
    learn(detector, rows, checkpoint)
    if detector.settings.prior_power:
        _discount_prior(detector, detector.trained_on, detector.settings.prior_power)
    detector.partner = partner


def _partner(
    learn: Learn, detector: Detector, rows: pd.DataFrame, start: Detector | None, checkpoint: Checkpoint | None
) -> Detector:
    """Its random numbers are kept apart, so that each of the two is the model that it would have been alone."""
    settings = on_frozen_encoder(detector.settings)
    log.info("First its partner, on the frozen encoder.")
    device = detector.hardware.device
    with torch.random.fork_rng(devices=[device] * (device.type == "cuda")):
        encoder = Detector.encoder_for(settings, start)
        torch.manual_seed(settings.seed)
        partner = Detector(
            settings, encoder, detector.vocabulary, detector.scheme, detector.hardware, type(detector.sage)
        )
        if start:
            take_weights(partner, start)
        learn_with_extras(learn, partner, rows, None, checkpoint and checkpoint.beside(PARTNER))
    if not partner.finished:
        raise KeyboardInterrupt
    return partner


@torch.no_grad()
def _discount_prior(detector: Detector, counts: dict[str, int], power: float) -> None:
    """To divide a probability is to subtract from a logit, so this moves the bias of (8), for each class seen."""
    total = sum(counts.values())
    for number, label in enumerate(LABELS):
        if count := counts.get(label, 0) + (label != "literal") * counts.get(METAPHOR, 0):
            detector.sage.classify.bias[number] -= power * math.log(count / total)
