"""From a corpus and some settings to a trained `Detector`."""

import logging
import os
from dataclasses import astuple, replace
from functools import partial

import pandas as pd
import torch
from torch import Tensor

from sagelib import hub
from sagelib.corpora import labelled, train_and_dev, training_rows
from sagelib.errors import UserError
from sagelib.hardware import TRAINING_ADVICE, Hardware, memory_advice
from sagelib.metaphor import LABELS, METAPHOR
from sagelib.metaphor.corpus import with_trees
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.extras import learn_with_extras, take_weights, with_extra_rows, with_span_loss
from sagelib.metaphor.loss import label_loss
from sagelib.metaphor.model import SaGE
from sagelib.metaphor.presets import SaGESettings
from sagelib.metaphor.scores import confusion, macro_f1
from sagelib.metaphor.vocabulary import Vocabulary
from sagelib.storage import run_cache
from sagelib.storage.checkpoints import Checkpoint
from sagelib.syntax.parsers import BACKENDS, Parser
from sagelib.training import fit

log = logging.getLogger(__name__)


def train(
    corpus: pd.DataFrame,
    settings: SaGESettings,
    hardware: Hardware | None = None,
    architecture: type[SaGE] | None = None,
    start: Detector | None = None,
) -> Detector:
    """Train a metaphor detector.

    Args:
        corpus: has `text` and `label`, and perhaps `split` and `tree`. The labels of test rows are not read.
        settings: a preset, such as `preset("quick", seed=1)`.
        hardware: the device and the precision; by default, the fastest here.
        architecture: your own subclass of `SaGE`, to train in its place.
        start: a trained model to start from, which stays as it is. `settings` must keep its shape.

    Returns:
        The model from the epoch with the best macro-F1 on dev. After Ctrl-C, the best so far.
    """
    return prepare(corpus, settings, hardware, architecture, start).train()


def load_or_train(
    corpus: pd.DataFrame,
    settings: SaGESettings,
    hardware: Hardware | None = None,
    runs: str | os.PathLike[str] = "runs",
    architecture: type[SaGE] | None = None,
    start: Detector | None = None,
) -> Detector:
    """As `train`, but the model is saved in the folder `runs`, and is loaded from there the next time.

    It trains again if the texts, labels, trees, settings, encoder or the model's code have changed. After Ctrl-C it
    saves the best model so far and raises `KeyboardInterrupt`; the next call resumes from the last whole epoch.
    """
    return run_cache.load_or_train(partial(prepare, corpus, settings, hardware, architecture, start), runs)


def learn(detector: Detector, rows: pd.DataFrame, checkpoint: Checkpoint | None) -> None:
    """Train on the train rows, which come first, and choose the epoch on the dev rows."""
    settings, hardware = detector.settings, detector.hardware
    in_train = int((rows["split"] == "train").sum())
    log.info("Training on %d sentences, with %d for dev, on %s.", in_train, len(rows) - in_train, hardware)
    log.info("Encoder: %s. Parser: %s.", settings.encoder, settings.parser if settings.syntax else "none")
    examples, labels = detector.with_states(detector.examples(rows)), list(rows["label"])
    detector.trained_on = {label: labels[:in_train].count(label) for label in (*LABELS, *{METAPHOR} & {*labels})}

    def loss_of(batch: list[int]) -> Tensor:
        return label_loss(detector([examples[row] for row in batch]), [labels[row] for row in batch])

    def dev_score() -> float:
        predicted = detector.labels_of(detector.probabilities(examples[in_train:]).numpy())
        return macro_f1(confusion(labels[in_train:], predicted))

    model, loss = with_span_loss(detector, rows, loss_of)
    detector.history = pd.DataFrame(fit(model, range(in_train), loss, dev_score, settings, hardware, checkpoint))


@memory_advice(TRAINING_ADVICE)
def prepare(
    corpus: pd.DataFrame,
    settings: SaGESettings,
    hardware: Hardware | None,
    architecture: type[SaGE] | None = None,
    start: Detector | None = None,
) -> run_cache.Run:
    """Check the corpus, parse it, and build an untrained detector for it."""
    corpus = labelled(corpus)
    if strange := set(corpus["label"]) - {*LABELS, METAPHOR}:
        raise UserError(f"{strange.pop()!r} is not a label; use {', '.join(LABELS)}")
    if len(classes := train_and_dev(corpus)[0]["label"].unique()) < 2:
        found = ", ".join(classes) or "none"
        raise UserError(f"training needs sentences of at least two classes, and these have {found}")
    rows = with_extra_rows(training_rows(corpus), corpus, settings)

    hardware = hardware or Hardware.choose()
    parser = Parser.named(settings.parser)
    encoder = Detector.encoder_for(settings, start)
    vocabulary, scheme, trees = Vocabulary([], []), None, None
    if settings.syntax:
        rows = with_trees(rows, str(parser))
        vocabulary = Vocabulary.of(list(rows["tree"][rows["split"] == "train"]), settings.min_count)
        scheme, trees = _scheme_of(rows, parser), [astuple(tree) for tree in rows["tree"]]
        if scheme in BACKENDS and scheme != parser.scheme:
            parser = Parser.named(scheme)
            log.warning("The trees given follow the %s scheme, so this model will parse with %s.", scheme, parser)
    if start:
        start.check_scheme(scheme)
        vocabulary, scheme = _joined(start.vocabulary, vocabulary), start.scheme or scheme
        architecture = architecture or type(start.sage)
    settings = replace(settings, encoder=hub.portable(settings.encoder), parser=str(parser))
    torch.manual_seed(settings.seed)
    detector = Detector(settings, encoder, vocabulary, scheme, hardware, architecture)
    if start:
        take_weights(detector, start)
    return run_cache.Run(
        detector,
        data=[rows.filter(["text", "label", "split", "cmre_roles"]).to_numpy().tolist(), trees],
        loss=label_loss,
        learn=partial(learn_with_extras, learn, detector, rows, start),
        load=partial(Detector.load, hardware=hardware, architecture=architecture),
    )


def _joined(old: Vocabulary, new: Vocabulary) -> Vocabulary:
    """The old ids stay as they were."""
    return Vocabulary(old.words | new.words, old.relations | new.relations)


def _scheme_of(rows: pd.DataFrame, parser: Parser) -> str | None:
    schemes = sorted({tree.scheme for tree in rows["tree"] if tree.scheme})
    if len(schemes) > 1:
        raise UserError(f"the trees mix the label schemes {' and '.join(schemes)}, and a model learns only one")
    if not schemes:
        log.warning(
            "The trees name no label scheme. Raw text will be parsed by %s, whose relations may differ.", parser
        )
    return schemes[0] if schemes else None
