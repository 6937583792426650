"""A model of one's own: trained, cached, saved and explained as what it is."""

import copy
import json

import nbformat
import pytest
import torch
from variants import MaxBranch, MaxPooled, WordsOnly

import sagelib
from sagelib import Tree, parse
from sagelib import training as loop
from sagelib.cli import main
from sagelib.encoder import Sentences
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.mapping import loss as mapping_loss
from sagelib.mapping import train as mapping_training
from sagelib.metaphor import PROBABILITIES
from sagelib.metaphor import train as training
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.explain import Explainer
from sagelib.metaphor.model import GCNLayer, SaGE, SemanticBranch
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import load_or_train, train
from sagelib.ner import train as ner_training
from sagelib.ner.model import SpanScorer
from sagelib.pointer import model as pointer
from sagelib.syntax.edits import EditedTrees, with_head
from sagelib.views.widgets import ModelExplorer
from tools.run_notebooks import run

CPU, QUICK = Hardware.choose("cpu", "fp32"), preset("quick", epochs=1)
WIND = parse("寒风啃着他的耳朵。", "ud")
MOVED = with_head(WIND, 1, 6)


@pytest.fixture(scope="module")
def rows():
    return read("sample")[::5]


def answers(model, sentences):
    return model.predict(sentences)[PROBABILITIES].to_numpy()


def unchanged_nodes(self, x, e, source, target):
    return x


def scaled(function, by=1.01):
    return lambda *arguments: by * function(*arguments)


def constant_rate(*arguments):
    optimizer, _ = MAKE_OPTIMIZER(*arguments)
    return optimizer, torch.optim.lr_scheduler.LambdaLR(optimizer, lambda _: 1)


MAKE_OPTIMIZER, PROJECT = loop.make_optimizer, SemanticBranch.forward
SMALL = {"metaphor": {}, "ner": {"lstm": 8, "min_steps": 0}, "mapping": {"lstm": 8, "min_steps": 0}}
EDITS = {
    "a layer": ("metaphor", GCNLayer, "forward", unchanged_nodes),
    "the attention": ("metaphor", Sentences, "attend", lambda self, q, k, v, heads: v),
    "a gradient alone": ("metaphor", SemanticBranch, "forward", lambda *inputs: PROJECT(*inputs).detach()),
    "the schedule": ("metaphor", loop, "make_optimizer", constant_rate),
    "SaGE's loss": ("metaphor", training, "label_loss", scaled(training.label_loss)),
    "RoPE": ("ner", pointer, "rotate", lambda x: x),
    "the entities' loss": ("ner", ner_training, "span_loss", scaled(ner_training.span_loss)),
    "the entities' labels": ("ner", ner_training, "within", lambda entities, *_: entities[:1]),
    "the pairs' loss": ("mapping", mapping_training, "maps_loss", scaled(mapping_training.maps_loss)),
    "the pairs' labels": ("mapping", mapping_loss, "cell_of", lambda span, _: (span.end_idx,) * 2),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edited_code_trains_again_and_each_version_is_then_found(edit, tmp_path, monkeypatch, caplog):
    task, *change = EDITS[edit]
    rows = sagelib.read("sample", task)[::5]

    def folder():
        return sagelib.train(task, rows, runs=tmp_path, epochs=1, **SMALL[task]).folder

    stock = folder()
    with monkeypatch.context() as patch:
        patch.setattr(*change)
        assert stock != folder() == folder()
    assert (folder(), len(list(tmp_path.iterdir()))) == (stock, 2)
    assert [message.partition(" again, ")[2] for message in caplog.messages] == [
        "since its code now computes something else."
    ]


def test_the_same_arithmetic_in_another_order_is_the_same_code(rows, tmp_path, monkeypatch):
    stock, loss = load_or_train(rows, QUICK, CPU, tmp_path), training.label_loss
    monkeypatch.setattr(training, "label_loss", lambda logits, labels: loss(logits.flip(0), labels[::-1]) * 3 / 3)
    assert load_or_train(rows, QUICK, CPU, tmp_path).folder == stock.folder


def test_the_rehearsal_leaves_training_as_it_would_have_been(rows, tmp_path):
    assert (answers(load_or_train(rows, QUICK, CPU, tmp_path), rows) == answers(train(rows, QUICK, CPU), rows)).all()


def test_an_entity_model_of_ones_own_is_trained_cached_and_opened(tmp_path):
    class Bolder(SpanScorer):
        def forward(self, h, characters):
            return super().forward(h, characters) + 1

    first, again = (sagelib.train("ner", "sample", architecture=Bolder, runs=tmp_path, **SMALL["ner"]) for _ in "ab")
    assert (type(again.scorer), again.history.equals(first.history)) == (Bolder, True)
    with pytest.raises(UserError, match="architecture=Bolder"):
        sagelib.load(first.folder)


def test_a_change_to_the_plain_attention_reaches_a_model_that_is_open(saved, monkeypatch):
    model = Detector.load(saved, CPU)
    before = answers(model, WIND)
    monkeypatch.setattr(Sentences, "attend", lambda self, q, k, v, heads: v)
    assert abs(answers(model, WIND) - before).max() > 1e-4


@pytest.mark.parametrize("architecture", [MaxPooled, WordsOnly])
def test_a_variant_opens_only_with_its_class(rows, tmp_path, capsys, architecture):
    model = train(rows, preset("best", epochs=1), CPU, architecture)
    assert type(model.sage) is type(model.partner.sage) is architecture
    model.save(tmp_path)
    assert (answers(Detector.load(tmp_path, CPU, architecture=architecture), rows) == answers(model, rows)).all()
    with pytest.raises(UserError, match=f"architecture={architecture.__name__}"):
        Detector.load(tmp_path)
    assert main(["predict", str(tmp_path), "sample:dev"]) == 1
    assert f"class {architecture.__name__}" in capsys.readouterr().err


def test_weights_never_run_with_other_code_in_silence(rows, saved, tmp_path, monkeypatch, caplog):
    with pytest.raises(UserError, match="class SaGE, and not MaxPooled"):
        Detector.load(saved, architecture=MaxPooled)
    variant = train(rows, QUICK, CPU, MaxPooled)
    variant.save(tmp_path / "variant")
    with monkeypatch.context() as patch:
        patch.setattr("variants.FLOOR", 0)
        with pytest.raises(UserError, match="other code for MaxPooled"):
            Detector.load(tmp_path / "variant", architecture=MaxPooled)
        patch.setattr(GCNLayer, "forward", unchanged_nodes)
        train(rows, QUICK, CPU).save(tmp_path / "patched")
        Detector.load(saved)
        assert "now runs with your changes to it." in caplog.text
    Detector.load(tmp_path / "variant", architecture=MaxPooled)
    with pytest.raises(UserError, match="other code for SaGE"):
        Detector.load(tmp_path / "patched")


def test_a_layer_replaced_after_training_is_recorded(saved, tmp_path):
    model = Detector.load(saved, CPU)
    model.sage.semantic.__class__ = MaxBranch
    model.save(tmp_path)
    with pytest.raises(UserError, match="other code for SaGE"):
        Detector.load(tmp_path)
    assert (answers(Detector.load(tmp_path, CPU, architecture=MaxPooled), WIND) == answers(model, WIND)).all()


def test_mistakes_in_a_variant_are_named(rows):
    class Flat(SaGE):
        def forward(self, *inputs):
            return super().forward(*inputs)[:, 0]

    with pytest.raises(UserError, match=r"shape \[16, 3\] for this batch, not \[16\]"):
        train(rows, QUICK, CPU, Flat)
    with pytest.raises(UserError, match="subclass of SaGE"):
        train(rows, QUICK, CPU, GCNLayer)


def test_a_class_in_a_notebook_cell_is_found_again_in_a_new_kernel(tmp_path):
    start = """import torch
from sagelib.metaphor.corpus import read
from sagelib.metaphor.model import SaGE
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import load_or_train
"""
    mine = "class Mine(SaGE):\n    def forward(self, *inputs):\n        return torch.tanh(super().forward(*inputs))\n"
    call = "load_or_train(read('sample')[::5], preset('quick', epochs=1), architecture=Mine);"

    def said(*cells):
        nbformat.write(
            nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells))), tmp_path / "a.ipynb"
        )
        cells = run(tmp_path / "a.ipynb", tmp_path).cells
        return ["".join(output.get("text", "") for output in cell.outputs).strip() for cell in cells]

    assert said(start, mine, call)[2] == ""
    assert said(start + mine + "# a comment", call, mine.replace("tanh", "sin") + call)[1:] == [
        "",
        "Training Mine again, since its code now computes something else.",
    ]
    assert [json.loads(card.read_bytes())["format_version"] for card in tmp_path.glob("runs/*/model.json")] == [4, 4]


def test_each_word_gets_the_mean_of_the_tokens_that_it_overlaps(saved):
    model, given = Detector.load(saved, CPU), []
    odd = Tree("风 a\u200b한b", ["风", "a", "\u200b", "한b"], [0, 1, 1, 1], ["dep"] * 4, scheme="ud")
    model.sage.register_forward_pre_hook(lambda _, inputs: given.extend(inputs))
    model(model.examples(model.predict([WIND, odd])))
    E, _, graphs = given[-3:]
    wind = [[0, 10], *(range(start + 1, end + 1) for start, end in WIND.spans)]  # a token for each character
    others = [[11, len(E) - 1], [12], [13], [], range(14, len(E) - 1)]
    expected = [E[list(tokens)].mean(0).nan_to_num() for tokens in wind + others]
    torch.testing.assert_close(graphs.word_vectors(E), torch.stack(expected))


STOCK_FORWARD = SaGE.forward


@pytest.mark.parametrize(
    ("forward", "splits"),
    [
        (lambda self, *inputs: STOCK_FORWARD(self, *inputs).roll(1, -1), False),
        (lambda self, E, *rest: STOCK_FORWARD(self, E * rest[1].source.float().mean(), *rest), True),
        (lambda self, E, *rest: STOCK_FORWARD(self, E.mul_(rest[1].source.float().mean()), *rest), True),
    ],
    ids=["its output", "its input, by the tree", "its input, in place"],
)
def test_the_explanation_follows_a_changed_forward(saved, monkeypatch, forward, splits):
    model = Detector.load(saved, CPU)
    monkeypatch.setattr(SaGE, "forward", forward)
    explainer, contrast = Explainer(model, WIND), ("verb", "noun")
    for tree in (WIND, MOVED, WIND):
        assert list(explainer.probabilities(tree).values()) == pytest.approx(answers(model, tree)[0], abs=1e-5)
    if splits:
        assert sum(explainer.split(MOVED, contrast).values()) == pytest.approx(
            explainer.margin(MOVED, contrast), abs=1e-4
        )
    else:
        with pytest.raises(UserError, match=r"not equation \(8\)"):
            explainer.split(MOVED, contrast)


@pytest.mark.parametrize(("architecture", "undefined"), [(MaxPooled, False), (WordsOnly, True)])
def test_the_explorer_opens_a_variant(rows, tmp_path, architecture, undefined):
    model = train(rows, QUICK, CPU, architecture)
    explorer = ModelExplorer(copy.deepcopy(model), WIND, edits=EditedTrees(tmp_path))
    explorer.edit(with_head, 1, 6)
    assert all(f"{p:.1%}" in explorer.report.html for p in answers(model, MOVED)[0])
    assert ("undefined" in explorer.drawing.html, "a random tree" in explorer.verdict.html) == (undefined, True)


def test_an_arc_that_a_model_cannot_do_without_has_no_effect_shown(rows):
    class RootWord(SaGE):
        def forward(self, E, sentences, graphs):
            root = graphs.target[graphs.sentences.position[graphs.source] == 0]
            return self.classify(self.syntax.words(graphs.node_type[root]).repeat(1, 2))

    effects = Explainer(train(rows, QUICK, CPU, RootWord), WIND).table(WIND)["arc removed"]
    assert list(effects) == pytest.approx([0 if head else torch.nan for head in WIND.heads], abs=1e-6, nan_ok=True)
