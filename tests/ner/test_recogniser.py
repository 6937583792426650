import re

import pandas as pd
import pytest
import strategies
import tiny
import torch
from hypothesis import given

from sagelib.encoder import Encoder
from sagelib.encoder.states import AT_ONCE
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.metaphor.detector import Detector
from sagelib.ner.corpus import read
from sagelib.ner.entities import Entity
from sagelib.ner.presets import preset
from sagelib.ner.recogniser import Recogniser
from sagelib.ner.train import load_or_train, train
from sagelib.pointer.characters import CharacterTokenizer
from sagelib.settings import BERT

CPU = Hardware.choose("cpu", "fp32")


class Finder(torch.nn.Module):
    """In the encoder's and the scorer's place: 田忌 is a person, wherever its two tokens come out."""

    def __init__(self, model):
        super().__init__()
        self.first, self.last = model.tokenizer.convert_tokens_to_ids(["田", "忌"])
        self.largest = 0

    def forward(self, h, characters):
        ids = characters.pad(h[:, 0])
        self.largest = max(self.largest, ids.numel())
        is_name = ((ids == self.first)[:, :, None] & (ids == self.last)[:, None, :]).triu(1).tril(1)
        return is_name[:, None].float() - 0.5


@pytest.fixture(scope="module", params=["bert", "xlnet"])
def finder(request, tmp_path_factory):
    encoder = Encoder(str(tiny.encoder(tmp_path_factory.mktemp("encoder"), request.param)))
    encoder.forward = lambda ids: torch.tensor([token for tokens in ids for token in tokens])[:, None]
    model = Recogniser(preset("full", window=8), encoder, ["PER"], CPU)
    model.scorer = Finder(encoder)
    return model


@given(strategies.texts, strategies.texts)
def test_offsets_stay_right_in_any_text(finder, before, between):
    text = f"{before}田忌{between}田忌"
    expected = [(match.start(), match.end() - 1, "PER", "田忌") for match in re.finditer("田忌", text)]
    assert finder.predict(text)["predicted"][0] == expected


def test_a_chapter_is_read_whole_in_batches_that_do_not_grow(finder):
    largest = []
    for repeats in (AT_ONCE * 2, AT_ONCE * 20):
        found = finder.predict("田忌A𠮷之" * repeats)["predicted"][0]
        assert [entity.start_idx for entity in found] == list(range(0, 5 * repeats, 5))
        largest.append(finder.scorer.largest)
    assert largest[0] == largest[1]


def test_unknown_characters_are_counted_and_simplifying_keeps_one_token_each():
    tokenizer = Encoder(BERT).tokenizer
    assert CharacterTokenizer(tokenizer, False).unknown_share(["田 忌𠮷", "鬱"]) == 0.5
    assert CharacterTokenizer(tokenizer, True)("風 𠮷\x00") == CharacterTokenizer(tokenizer, False)("风 𠮷\x00")


def test_it_can_overfit_nested_entities_through_windows(hardware, tmp_path):
    rows = read("sample")[:8]
    corpus = pd.concat([rows.assign(split="train"), rows.assign(split="dev")])
    train(corpus, preset("full", epochs=5, learning_rate=5e-3, window=14), hardware).save(tmp_path / "model")
    assert rows["text"].str.len().max() > 14
    assert list(Recogniser.load(tmp_path / "model", CPU).predict(rows)["predicted"]) == list(rows["entities"])


@pytest.mark.parametrize(
    ("name", "architecture", "precision"),
    [("quick", "bert", "bf16"), ("quick", "xlnet", "fp32"), ("full", "bert", "fp16"), ("paper", "roberta", "fp32")],
)
def test_a_saved_model_gives_the_same_scores(name, architecture, precision, tmp_path):
    encoder, hardware = tiny.encoder(tmp_path / "encoder", architecture), Hardware.choose("cpu", precision)
    model = train(read("sample")[:40], preset(name, encoder=str(encoder), epochs=1, min_steps=0), hardware)
    model.save(tmp_path / "model")
    assert torch.equal(Recogniser.load(tmp_path / "model", hardware).scores("齊王來"), model.scores("齊王來"))
    with pytest.raises(UserError, match="for the task ner"):
        Detector.load(tmp_path / "model")


def test_a_run_is_reused_only_for_the_same_entities_and_settings(tmp_path):
    corpus, settings = read("sample")[:30], preset("quick", epochs=1, min_steps=0)
    changed = corpus.assign(entities=[corpus["entities"][0][1:], *corpus["entities"][1:]])
    for rows, chosen, folders in [
        (corpus, settings, 1),
        (corpus, settings, 1),
        (changed, settings, 2),
        (corpus, preset("quick", epochs=1, min_steps=0, rope=False), 3),
    ]:
        load_or_train(rows, chosen, runs=tmp_path)
        assert len(list(tmp_path.iterdir())) == folders


def test_the_longest_window_that_roberta_is_allowed_runs(tmp_path):
    encoder = Encoder(str(tiny.encoder(tmp_path, "roberta")))
    assert Recogniser(preset("full", window=511), encoder, ["A"], CPU).scores("田" * 511).shape == (1, 511, 511)
    with pytest.raises(UserError, match="at most 511"):
        Recogniser(preset("full", window=512), encoder, ["A"], CPU)


def test_what_cannot_be_learned_is_refused():
    corpus = read("sample")
    with pytest.raises(UserError, match="no entities"):
        train(corpus.assign(entities=[[]] * len(corpus)), preset("quick"))
    with pytest.raises(UserError, match="has 9 characters; set window"):
        train(corpus.assign(entities=[[Entity.at(t, 0, 8, "A")] for t in corpus["text"]]), preset("quick", window=8))
    with pytest.raises(UserError, match="at most 510"):
        train(corpus, preset("quick", window=511))
