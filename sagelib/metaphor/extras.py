"""What some presets add to plain training: data from csr and cmre, a partner, and a discounted prior."""

import logging
from collections.abc import Callable

import pandas as pd
import torch
from torch import nn

from sagelib.corpora import select
from sagelib.errors import UserError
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


def learn_with_extras(
    learn: Learn, start: Detector | None, detector: Detector, rows: pd.DataFrame, checkpoint: Checkpoint | None
) -> None:
    if detector.settings.prior_power and getattr(getattr(detector.sage, "classify", None), "bias", None) is None:
        raise UserError("prior_power moves the bias of the last layer, `classify`, and this model has none")
    partner = (
        _partner(learn, start and start.partner, detector, rows, checkpoint) if detector.settings.partner else None
    )
    learn(detector, rows, checkpoint)
    if detector.settings.prior_power:
        detector.discount_prior(detector.trained_on, detector.settings.prior_power)
    detector.partner = partner


def _partner(
    learn: Learn, start: Detector | None, detector: Detector, rows: pd.DataFrame, checkpoint: Checkpoint | None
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
            partner.take_weights(start)
        learn_with_extras(learn, None, partner, rows, checkpoint and checkpoint.beside(PARTNER))
    if not partner.finished:
        raise KeyboardInterrupt
    return partner
