"""Try ideas for new presets, in three-fold cross-validation on ccl2018's train split. No test label is read.

python benchmarks/try_ideas.py --results NEW_FOLDER      all of them again; run it again to resume
python benchmarks/try_ideas.py quick-max                 only those whose name starts so

Each trial stores every training sentence's probabilities, as given by the model that did not learn from it. There is
no dev split: a trial keeps its last epoch. benchmarks/judge_ideas.py scores the trials.
"""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from sklearn.model_selection import StratifiedKFold
from torch import Tensor, nn
from verb_surprise import surprises

from sagelib import paths
from sagelib.encoder import Encoder
from sagelib.encoder.attention import FastSentences
from sagelib.encoder.states import batches_by_length, frozen_states
from sagelib.hardware import Hardware
from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor.cmre import SpanLoss, character_roles, literal_sample
from sagelib.metaphor.corpus import read, with_trees
from sagelib.metaphor.model import SaGE
from sagelib.metaphor.presets import SaGESettings, preset
from sagelib.metaphor.vocabulary import Graphs, Vocabulary
from sagelib.storage.files import write_text
from sagelib.syntax.graph import to_graph
from sagelib.syntax.tree import Tree
from sagelib.training import fit

FOLDER = paths.bundled("data") / "results" / "ccl2018-folds"
TRIALS = {"quick": 2, "quick-nodes": 2, "quick-max": 2, "full": 1}  # PRESET or PRESET-IDEA, and the number of seeds
CMRE = {  # IDEA: the weight of the span loss, and the number of literal sentences added
    "spans": (1, 0),
    "literal": (0, 600),
    "spans-literal": (1, 600),
    "spans-more-literal": (1, 2400),
}
TRIALS |= {f"quick-{idea}": 2 for idea in CMRE}
AVERAGE_EVERY = 10  # steps, in the second half of training


class Candidate(SaGE):
    """SaGE on its encoder, with one idea added. It reads sentences by their row numbers."""

    def __init__(
        self, idea: str, encoder: Encoder, trees: list[Tree], learn: Sequence[int], settings: SaGESettings
    ) -> None:
        self.vocabulary = Vocabulary.of([trees[row] for row in learn], settings.min_count)
        super().__init__(encoder.width, self.vocabulary, settings)
        self.idea, self.trees, self.hardware = idea, trees, Hardware.choose()
        self.encoder = encoder.requires_grad_(not settings.frozen)
        self.extra = nn.Linear(encoder.width, settings.size)
        self.to(self.hardware.device)
        self.tokens = encoder.tokenize([tree.text for tree in trees])
        self.states = frozen_states(encoder, self.tokens, self.hardware) if settings.frozen else []

    def logits(self, rows: Sequence[int]) -> Tensor:
        device, tokens = self.hardware.device, [self.tokens[row] for row in rows]
        E = torch.cat([self.states[row] for row in rows]).to(device) if self.states else self.encoder(tokens)
        sentences = FastSentences(list(map(len, tokens)), device)
        graphs = self.vocabulary.batch([to_graph(self.trees[row]) for row in rows], device)
        assert self.semantic.transformer
        H = self.semantic.transformer(E, sentences)
        x_sem = self.semantic.project(sentences.mean(H))
        if self.idea == "max":
            x_sem = x_sem + self.extra(sentences.pad(H).masked_fill(~sentences.is_token[..., None], -torch.inf).amax(1))
        x_syn = self._gcn(graphs, self.extra(self._word_vectors(E, rows)) if self.idea == "nodes" else 0.0)
        with torch.autocast(device.type, enabled=False):
            return self.classify(self.dropout(torch.cat([x_sem, x_syn], dim=-1).float()))

    @torch.no_grad()
    def probabilities(self, rows: np.ndarray) -> np.ndarray:
        p = np.empty((len(rows), len(LABELS)))
        with self.hardware.autocast():
            for batch in batches_by_length([len(self.tokens[row]) for row in rows]):
                p[batch] = self.logits(list(rows[batch])).softmax(-1).cpu().numpy()
        return p

    def _gcn(self, graphs: Graphs, start: Tensor | float) -> Tensor:
        assert self.syntax
        x, e = self.syntax.words(graphs.node_type) + start, self.syntax.relations(graphs.edge_type)
        for layer in self.syntax.layers:
            x = layer(x, e, graphs.source, graphs.target)
        return graphs.sentences.mean(x)

    def _word_vectors(self, E: Tensor, rows: Sequence[int]) -> Tensor:
        """For each node the mean of its tokens, [nodes, width]. Root has [CLS] and [SEP]."""
        shares = []
        for tree in (self.trees[row] for row in rows):
            left, right = torch.tensor(self.encoder.offsets([tree.text])[0]).T
            inside = torch.stack([left == right, *((left < end) & (start < right) for start, end in tree.spans)])
            shares.append(inside / inside.sum(1, keepdim=True).clamp(min=1))
        return torch.block_diag(*shares).to(E.device) @ E


def train(
    model: Candidate, gold: Tensor, learn: Sequence[int], settings: SaGESettings, spans: SpanLoss | None
) -> nn.Module:
    """Train the model, and return a copy with the mean of the weights that it passed through."""
    averaged = torch.optim.swa_utils.AveragedModel(model if not settings.frozen else nn.Identity())
    steps, half = itertools.count(), settings.epochs * len(learn) / settings.batch_size / 2

    def loss_of(rows: list[int]) -> Tensor:
        if not settings.frozen and (step := next(steps)) >= half and step % AVERAGE_EVERY == 0:
            averaged.update_parameters(model)
        return nn.functional.cross_entropy(model.logits(rows), gold[rows])

    assert model.semantic.transformer
    trained, loss = spans.added_to(model, model.semantic.transformer, loss_of) if spans else (model, loss_of)
    fit(trained, learn, loss, itertools.count().__next__, settings, model.hardware)  # a score that always rises
    return averaged.module.eval()


def cross_validate(name: str, seed: int, rows: pd.DataFrame, results: Path) -> None:
    base, _, idea = name.partition("-")
    (span_weight, literal), test, size = CMRE.get(idea, (0, 0)), list(read("ccl2018:test")["text"]), len(rows)
    if idea in CMRE:  # the largest sample each time, so that the trials share their cached states
        added = literal_sample(max(count for _, count in CMRE.values()), [*rows["text"], *test])
        rows = with_trees(pd.concat([rows, added], ignore_index=True), "spacy")
    settings, gold = preset(base, seed=seed), np.array([LABELS.index(label) for label in rows["label"]])
    found = {kind: np.empty((size, len(LABELS))) for kind in ([] if settings.frozen else ["-averaged"]) + [""]}
    for own, held in StratifiedKFold(3, shuffle=True, random_state=0).split(gold[:size], gold[:size]):
        learn = [*own.tolist(), *range(size, size + literal)]
        encoder = Encoder(settings.encoder, settings.encoder_layers)
        torch.manual_seed(seed)
        model = Candidate(idea, encoder, list(rows["tree"]), learn, settings)
        spans = None
        if span_weight:
            roles = character_roles(rows, held_out=[*rows["text"][held], *test])
            spans = SpanLoss(encoder, rows.assign(cmre_roles=roles), span_weight)
        averaged = train(model, torch.tensor(gold, device=model.hardware.device), learn, settings, spans)
        found[""][held] = model.probabilities(held)
        if isinstance(averaged, Candidate):
            found["-averaged"][held] = averaged.probabilities(held)
    for kind, p in found.items():
        store(pd.DataFrame(p, columns=PROBABILITIES), results / (name + kind) / f"seed{seed}.csv")
    print(f"{name}, seed {seed}", flush=True)


def store(table: pd.DataFrame, file: Path) -> None:
    write_text(file, table.to_csv(index=False, float_format="%.3g", lineterminator="\n"))


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("names", nargs="*", default=[""], metavar="NAME")
    options.add_argument("--results", type=Path, default=FOLDER)
    args = options.parse_args()
    if not (chosen := [name for name in TRIALS if name.startswith(tuple(args.names))]):
        options.error(f"choose from {', '.join(TRIALS)}")
    corpus = with_trees(read("ccl2018:train"), "spacy")
    for name in chosen:
        for seed in range(TRIALS[name]):
            if not (args.results / name / f"seed{seed}.csv").exists():
                cross_validate(name, seed, corpus, args.results)
    if not (file := args.results / "surprise.csv").exists():
        store(surprises(list(corpus["tree"])), file)
