"""Learning from, and scoring on, a corpus that marks less than the model finds."""

import pandas as pd
import pytest
import torch
from brackets import marked

from sagelib.ner import partial
from sagelib.ner import train as training
from sagelib.ner.corpus import read
from sagelib.ner.partial import INNER, as_marked, never_marked, unjudged
from sagelib.ner.presets import preset

NESTED, FLAT = marked("[[[趙L]王P]三年T]，伐[齊L]。"), marked("[趙王P]三年，伐[齊L]。")
TYPES = ["LOC", "PER", "TIME"]


def test_only_a_large_corpus_is_taken_never_to_mark_something():
    assert never_marked([FLAT[1]] * 500, TYPES) == ("TIME", INNER)
    assert never_marked([FLAT[1]] * 499, TYPES) == never_marked([NESTED[1]] * 500, TYPES) == ()


def test_predictions_are_cut_down_to_what_the_corpus_marks():
    assert as_marked(NESTED[1], ("TIME", INNER)) == FLAT[1]
    assert as_marked(NESTED[1], ()) == NESTED[1]


def test_a_flat_label_judges_its_own_span_by_every_marked_type_and_nothing_inside_it():
    is_entity = torch.zeros(3, 3, 3, dtype=torch.bool)
    is_entity[1, 0, 1] = True
    unknown = unjudged(is_entity, TYPES, ("TIME", INNER))
    assert unknown[2].all()
    assert [own.triu().nonzero().tolist() for own in unknown[:2]] == [[[0, 0], [1, 1]]] * 2


@pytest.mark.parametrize("is_partial", [True, False])
def test_a_flat_corpus_does_not_outvote_the_nested_one_beside_it(monkeypatch, is_partial):
    monkeypatch.setattr(partial, "ENOUGH", 4)
    rows = [(*NESTED, "nested"), *[(*FLAT, "flat")] * 4]
    rows.append((*marked("伐[齊L]。"), "dev"))
    corpus = pd.DataFrame(rows, columns=["text", "entities", "file"]).assign(split=["train"] * 5 + ["dev"])
    settings = preset("histories", partial=is_partial, lstm=16, epochs=1, min_steps=120, batch_size=5, unpunctuated=0.0)
    model = training.train(corpus, settings.changed(learning_rate=0.02, dropout=0.0, input_dropout=0.0))
    assert model.predict(FLAT[0])["predicted"][0] == (NESTED if is_partial else FLAT)[1]


def test_with_no_nested_label_at_all_the_model_is_flat():
    corpus = read("sample")
    flat = corpus.assign(entities=[as_marked(own, (INNER,)) for own in corpus["entities"]])
    assert [training.prepare(rows, preset("histories"), None).settings.flat for rows in (corpus, flat)] == [False, True]


def test_a_batch_in_parts_has_the_loss_of_the_whole(monkeypatch):
    losses = []
    monkeypatch.setattr(
        training, "fit", lambda model, examples, loss, *_: losses.append(model.eval() and loss(examples).item()) or []
    )
    for size in (0, 64):
        training.train(read("sample"), preset("histories", part_size=size))
    assert losses[0] == pytest.approx(losses[1], rel=1e-3)
