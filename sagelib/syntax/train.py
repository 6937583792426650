"""From a treebank and some settings to a trained `TreeParser`."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import pandas as pd
import torch
from torch import Tensor, nn

from sagelib.corpora import labelled, select, training_rows
from sagelib.encoder.states import in_parts
from sagelib.errors import UserError, excerpt
from sagelib.skeleton import replay
from sagelib.skeleton.trainer import Plan, Trainer
from sagelib.storage.checkpoints import Checkpoint
from sagelib.syntax.corpus import READER
from sagelib.syntax.parser import Example, TreeParser
from sagelib.syntax.presets import ParserSettings
from sagelib.syntax.scores import score
from sagelib.syntax.tree import Tree
from sagelib.training import fit, repeated

log = logging.getLogger(__name__)

PADDED = 1024  # characters at once; a step takes its sentences in parts of like length, to spare padding
REPLAYED = 6  # one in this many of the sample's training sentences is replayed


def prepare(corpus: pd.DataFrame, settings: ParserSettings, start: TreeParser | None) -> Plan:
    """Check the trees, and gather their relations."""
    rows = training_rows(labelled(corpus, "tree"), bool(settings.replay))
    for tree in rows["tree"]:
        if tree.scheme != "ud":
            raise UserError(
                f"this parser learns Universal Dependencies, and the tree of {excerpt(tree.text)} follows "
                f"{f'the {tree.scheme}' if tree.scheme else 'another'} scheme"
            )
    earlier = start.relations if start else ["root", "dep"]
    relations = [*earlier, *sorted(_relations(rows["tree"]) - {*earlier, "_"})]
    return Plan(rows[["text", "tree", "split"]], settings, {"relations": relations}, learn)


def tree_loss(model: TreeParser, batch: list[Example]) -> Tensor:
    """Return the cross-entropy of the ends, tags, heads and relations, added up and divided by the number of words."""
    total, words = torch.zeros((), device=model.hardware.device), 0
    cross_entropy = partial(nn.functional.cross_entropy, reduction="sum")
    for part in in_parts(batch, PADDED):
        (end_logits, *logits), (is_end, *targets) = model(part), model.targets(part)
        total = total + nn.functional.binary_cross_entropy_with_logits(end_logits, is_end.float(), reduction="sum")
        total = total + sum(map(cross_entropy, logits, targets))
        words += len(targets[0])
    return total / words


def learn(model: TreeParser, rows: pd.DataFrame, checkpoint: Checkpoint | None) -> None:
    """Train on the train rows, which come first, and choose the epoch on the dev rows."""
    settings, texts, gold = model.settings, list(rows["text"]), list(rows["tree"])
    in_train = int((rows["split"] == "train").sum())
    log.info("Training on %d sentences, with %d for dev, on %s.", in_train, len(rows) - in_train, model.hardware)
    examples = model.with_states(list(model.examples(texts)))
    learned = [example._replace(answer=model.answer(gold[example.row])) for example in examples[:in_train]]
    again = _own_answers(model, examples, gold) if settings.replay else []

    def loss_of(batch: list[Example]) -> Tensor:
        loss = tree_loss(model, batch)
        if again:
            drawn = torch.randint(len(again), (replay.BATCH,)).tolist()
            loss = loss + settings.replay * tree_loss(model, [again[number] for number in drawn])
        return loss

    def dev_score() -> float:
        return score(gold[in_train:], model.trees(examples[in_train:]))["las"]

    learned, on_dev = repeated(learned, settings.min_steps, settings), dev_score if in_train < len(rows) else None
    model.history = pd.DataFrame(fit(model, learned, loss_of, on_dev, settings, model.hardware, checkpoint))


def _own_answers(model: TreeParser, own: list[Example], gold: list[Tree]) -> list[Example]:
    """Return some of the sample's sentences with the trees that the model gives them now, so that it keeps those.

    A relation that the user has replaced wherever the model gave it is not replayed, since they may prefer another.
    """
    disputed = _relations(model.trees(own)) - _relations(gold)
    examples = replay.replayed(model, select(READER.read("sample"), "train")[::REPLAYED], [e.text for e in own])
    trees = (
        replace(tree, relations=tuple("_" if name in disputed else name for name in tree.relations))
        for tree in model.trees(examples)
    )
    return [example._replace(answer=model.answer(tree)) for example, tree in zip(examples, trees, strict=True)]


def _relations(trees: Iterable[Tree]) -> set[str]:
    return {name for tree in trees for name in tree.relations}


TRAINER = Trainer(TreeParser, prepare)
