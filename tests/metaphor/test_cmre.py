"""Extra data from cmre: its spans as a second loss, and its literal sentences. The sample stands in for it."""

import pandas as pd
import pytest
import torch

from sagelib.corpora import select
from sagelib.encoder import Encoder
from sagelib.errors import UserError
from sagelib.export import plain_records
from sagelib.mapping.corpus import read as read_mapping
from sagelib.mapping.metaphors import KINDS
from sagelib.metaphor import cmre, extras
from sagelib.metaphor.cmre import ROLES, UNKNOWN, SpanLoss, character_roles, literal_sample
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import train
from sagelib.settings import BERT

WIND = "寒风啃着他的耳朵。"


@pytest.fixture
def stand_in(monkeypatch):
    rows = pd.DataFrame(plain_records(read_mapping("sample")[["text", "metaphors"]]))
    rows["metaphors"] = [[m | {"kind": KINDS[m["kind"]]} for m in row if m["target"]] for row in rows["metaphors"]]
    monkeypatch.setattr(cmre, "read_cmre", lambda: rows)


def names(roles):
    return ["?" if role == UNKNOWN else ROLES[role] for role in roles]


def test_spans_follow_the_characters_whatever_the_punctuation(stand_in):
    rows = pd.DataFrame(
        {"text": ["“寒风，啃着他的耳朵", "天黑了。", "夜吞了山。"], "label": ["verb", "literal", "verb"]}
    )
    assert list(map(names, character_roles(rows, []))) == [
        ["?", "本体", "本体", "?", "喻体动作", *[None] * 5],
        [None, None, None, "?"],
        ["?"] * 5,
    ]


def test_nothing_is_taken_from_a_near_copy_of_a_scored_sentence(stand_in):
    rows = pd.DataFrame({"text": [WIND], "label": ["verb"]})
    assert set(character_roles(rows, [f"那夜{WIND}"])[0]) == {UNKNOWN}
    first = literal_sample(20, [])["text"]
    assert set(first).isdisjoint(literal_sample(20, first)["text"])
    with pytest.raises(UserError, match="ask for fewer"):
        literal_sample(1000, [])


def test_the_loss_is_the_cross_entropy_of_the_known_tokens(stand_in):
    rows = pd.DataFrame({"text": [WIND, "夜吞了山。"], "label": "verb"})
    encoder, layer = Encoder(BERT), torch.nn.Tanh()
    spans = SpanLoss(encoder, rows.assign(cmre_roles=character_roles(rows, [])), weight=2)
    E = torch.randn(7 + 11, encoder.width)  # the second sentence, and then the first
    log_p = spans.tag(E.tanh()).log_softmax(-1)[8:16]
    expected = -log_p[range(8), [ROLES.index(role) for role in ["本体", "本体", "喻体动作", *[None] * 5]]].mean()
    assert spans(layer, lambda _: layer(E).sum() * 0 + 5, [1, 0]).item() == pytest.approx(5 + 2 * expected.item())
    assert spans(layer, lambda _: layer(E[:7]).sum() * 0 + 5, [1]).item() == 5


def test_the_span_loss_trains_a_stock_model_differently(stand_in, sample, hardware, tmp_path):
    weak, strong = (train(sample, preset("quick", epochs=1, span_weight=w), hardware) for w in (1e-9, 5.0))
    assert not torch.allclose(*(model.sage.semantic.transformer.qkv.weight for model in (weak, strong)), atol=1e-4)
    strong.save(tmp_path / "model")
    loaded = Detector.load(tmp_path / "model", hardware)
    assert list(loaded.predict(sample)["p_noun"]) == pytest.approx(list(strong.predict(sample)["p_noun"]), abs=1e-3)
    with pytest.raises(UserError, match="needs transformer"):
        preset("encoder-only", span_weight=1.0)


@pytest.mark.full("ccl2018", "cmre")
def test_the_preset_takes_spans_for_most_of_train_and_nothing_that_is_scored():
    corpus = read("ccl2018")
    own = select(corpus, "train")
    rows = extras.with_extra_rows(own, corpus, preset("with-cmre", cmre_sentences=600))
    marked = rows[rows["cmre_roles"].map(max) > 0]
    assert (len(rows), len(marked) > len(own) / 2) == (len(own) + 600, True)
    scored = "\n".join(text for split in ("dev", "test") for text in select(corpus, split)["text"])
    taken = [*marked["text"], *rows["text"][:600]]
    runs = (text[n : n + 8] for text in taken for n in range(len(text) - 7))
    assert not [run for run in runs if run.isalpha() and run in scored]
