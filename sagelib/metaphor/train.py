"""From a corpus and some settings to a trained `Detector`."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import astuple, replace
from pathlib import Path

import pandas as pd
import torch
from sklearn.metrics import f1_score
from torch import Tensor

from sagelib import hub
from sagelib.corpora import labelled, select, train_and_dev, training_rows
from sagelib.encoder import Encoder
from sagelib.encoder.states import frozen_states
from sagelib.errors import UserError
from sagelib.hardware import TRAINING_ADVICE, Hardware, memory_advice
from sagelib.metaphor import LABELS
from sagelib.metaphor.corpus import with_trees
from sagelib.metaphor.detector import Detector, Example
from sagelib.metaphor.presets import SaGESettings, on_frozen_encoder
from sagelib.metaphor.similes import NO_SIMILE, csr_sample
from sagelib.metaphor.vocabulary import Vocabulary
from sagelib.storage import saving
from sagelib.storage.files import digest
from sagelib.syntax.parsers import BACKENDS, Parser
from sagelib.training import fit

log = logging.getLogger(__name__)

ALLOWED = {label: [label == each for each in LABELS] for label in LABELS}
ALLOWED[NO_SIMILE] = [label != "noun" for label in LABELS]


def train(corpus: pd.DataFrame, settings: SaGESettings, hardware: Hardware | None = None) -> Detector:
    """Learn from the train rows, and keep the epoch with the best macro-F1 on dev. Test labels are not read."""
    with memory_advice(TRAINING_ADVICE):
        return _fit(*_prepare(corpus, settings, hardware))


def load_or_train(
    corpus: pd.DataFrame,
    settings: SaGESettings,
    hardware: Hardware | None = None,
    runs: str | os.PathLike[str] = "runs",
) -> Detector:
    """The model in `runs` that these very texts, labels, trees, encoder and settings made; trained first if need be."""
    with memory_advice(TRAINING_ADVICE):
        detector, rows = _prepare(corpus, settings, hardware)
        trees = [astuple(tree) for tree in rows["tree"]] if settings.syntax else None
        data = rows[["text", "label", "split"]].to_numpy().tolist()
        key = digest(detector.settings.recorded(), detector.encoder.fingerprint, data, trees)
        folder = Path(runs, f"metaphor-{key}")
        if saving.is_finished(folder, settings):
            return Detector.load(folder, detector.hardware)
        _fit(detector, rows).save(folder)
    return detector


def label_loss(logits: Tensor, labels: Sequence[str]) -> Tensor:
    """The mean of -log P(a class that the label allows). That is cross-entropy, where a label allows only one."""
    allowed = torch.tensor([ALLOWED[label] for label in labels], device=logits.device)
    return -logits.log_softmax(-1).masked_fill(~allowed, -torch.inf).logsumexp(-1).mean()


def _prepare(corpus: pd.DataFrame, settings: SaGESettings, hardware: Hardware | None) -> tuple[Detector, pd.DataFrame]:
    """An untrained detector, and the rows for it with their `split` (train or dev) and their trees."""
    corpus = labelled(corpus)
    if strange := set(corpus["label"]) - set(LABELS):
        raise UserError(f"{strange.pop()!r} is not a label; use {', '.join(LABELS)}")
    if len(classes := train_and_dev(corpus)[0]["label"].unique()) < 2:
        found = ", ".join(classes) or "none"
        raise UserError(f"training needs sentences of at least two classes, and these have {found}")
    rows = training_rows(corpus)
    if settings.csr_sentences:
        held_out = [text for split in ("dev", "test") for text in select(corpus, split)["text"]]
        rows = pd.concat([csr_sample(settings.csr_sentences, held_out), rows], ignore_index=True)

    hardware = hardware or Hardware.choose()
    parser = Parser.named(settings.parser)
    encoder = Encoder(settings.encoder, settings.encoder_layers)
    vocabulary, scheme = Vocabulary([], []), None
    if settings.syntax:
        rows = with_trees(rows, str(parser))
        vocabulary = Vocabulary.of(list(rows["tree"][rows["split"] == "train"]), settings.min_count)
        scheme = _scheme_of(rows, parser)
        if scheme in BACKENDS and scheme != parser.scheme:
            parser = Parser.named(scheme)
            log.warning("The trees given follow the %s scheme, so this model will parse with %s.", scheme, parser)
    settings = replace(settings, encoder=hub.portable(settings.encoder), parser=str(parser))
    torch.manual_seed(settings.seed)
    return Detector(settings, encoder, vocabulary, scheme, hardware), rows


def _scheme_of(rows: pd.DataFrame, parser: Parser) -> str | None:
    schemes = sorted({tree.scheme for tree in rows["tree"] if tree.scheme})
    if len(schemes) > 1:
        raise UserError(f"the trees mix the label schemes {' and '.join(schemes)}, and a model learns only one")
    if not schemes:
        log.warning(
            "The trees name no label scheme. Raw text will be parsed by %s, whose relations may differ.", parser
        )
    return schemes[0] if schemes else None


def _fit(detector: Detector, rows: pd.DataFrame) -> Detector:
    settings, hardware = detector.settings, detector.hardware
    partner = _partner(detector, rows) if settings.partner else None
    in_train = int((rows["split"] == "train").sum())  # these come first
    log.info("Training on %d sentences, with %d for dev, on %s.", in_train, len(rows) - in_train, hardware)
    log.info("Encoder: %s. Parser: %s.", settings.encoder, settings.parser if settings.syntax else "none")
    examples = detector.examples(rows)
    if settings.frozen:
        states = frozen_states(detector.encoder, [example.tokens for example in examples], hardware)
        examples = [example._replace(states=E) for example, E in zip(examples, states, strict=True)]
    labels = list(rows["label"])
    detector.trained_on = {label: labels[:in_train].count(label) for label in LABELS}

    def loss_of(batch: list[tuple[Example, str]]) -> Tensor:
        inputs, gold = zip(*batch, strict=True)
        return label_loss(detector(inputs), gold)

    def dev_score() -> float:
        predicted = [LABELS[number] for number in detector.probabilities(examples[in_train:]).argmax(1)]
        return float(f1_score(labels[in_train:], predicted, average="macro"))

    pairs = list(zip(examples, labels, strict=True))[:in_train]
    detector.history = pd.DataFrame(fit(detector, pairs, loss_of, dev_score, settings, hardware))
    _discount_prior(detector)
    detector.partner = partner
    return detector


def _partner(detector: Detector, rows: pd.DataFrame) -> Detector:
    """Its random numbers are kept apart, so that each of the two is the model that it would have been alone."""
    settings = on_frozen_encoder(detector.settings)
    log.info("First its partner, on the frozen encoder.")
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        encoder = Encoder(settings.encoder, settings.encoder_layers)
        torch.manual_seed(settings.seed)
        partner = _fit(Detector(settings, encoder, detector.vocabulary, detector.scheme, detector.hardware), rows)
    if len(partner.history) < settings.epochs:
        raise KeyboardInterrupt
    return partner


@torch.no_grad()
def _discount_prior(detector: Detector) -> None:
    """To divide a probability is to subtract from a logit, so this moves the bias of (8), for each class seen."""
    total = sum(detector.trained_on.values())
    for number, label in enumerate(LABELS):
        if count := detector.trained_on[label]:
            detector.sage.classify.bias[number] -= detector.settings.prior_power * math.log(count / total)
