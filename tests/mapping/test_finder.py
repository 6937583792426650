"""The task mapping: its files, its model, its scores and its commands."""

import json
import math
import random
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
import strategies
import torch
from hypothesis import given
from sklearn.metrics import f1_score

from sagelib.cli import main
from sagelib.encoder import Encoder, Sentences
from sagelib.encoder.states import AT_ONCE
from sagelib.errors import UserError
from sagelib.export import plain_records, write_table
from sagelib.hardware import Hardware
from sagelib.mapping import prose
from sagelib.mapping.corpus import read
from sagelib.mapping.decoding import decode, source_scores
from sagelib.mapping.finder import Finder
from sagelib.mapping.loss import maps_loss
from sagelib.mapping.markers import has_marker
from sagelib.mapping.metaphors import Metaphor, Span, above
from sagelib.mapping.model import TARGET, PairScorer, Scores, pair_loss
from sagelib.mapping.presets import preset
from sagelib.mapping.scores import score
from sagelib.mapping.tagger import OUTPUTS
from sagelib.mapping.train import train
from sagelib.paths import bundled
from sagelib.settings import BERT

CPU = Hardware.choose("cpu", "fp32")
TEXT = "月亮像镰刀，也像船。"
MOON, SICKLE, BOAT = Span(0, 1, "月亮"), Span(3, 4, "镰刀"), Span(8, 8, "船")
BOTH = [Metaphor(SICKLE, MOON, "source"), Metaphor(BOAT, MOON, "source")]
SMALL = {"lstm": 16, "size": 8, "epochs": 1, "min_steps": 0}


def read_records(tmp_path, *records):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    return read(tmp_path / "a.jsonl")


def maps(length, spans, links=()):
    """Scores of -9, but for these (type, i, j, score) and (map, from, to, score)."""
    table = torch.full((1, 5, length, length), -9.0).masked_fill(torch.ones(length, length).tril(-1) > 0, -math.inf)
    scores = Scores(table, torch.zeros(1, 2, length, length), torch.zeros(1, 2), torch.zeros(1, length, 0))
    for part, cells in ((scores.spans, spans), (scores.links, links)):
        for *cell, value in cells:
            part[0, *cell] = value
    return scores


@pytest.mark.parametrize(
    "metaphors",
    [
        [{"source": m.source._asdict(), "target": m.target._asdict(), "kind": "source"} for m in BOTH],
        [{"source": {"start_idx": i, "end_idx": j + 1, "text": s}, "target": "月亮"} for i, j, s in (SICKLE, BOAT)],
        [{"source": {"start_idx": "8", "end_idx": 8.0}, "target": "月亮"}, {"source": "镰刀", "target": "月亮"}],
        json.dumps([{"source": word, "target": "月亮", "kind": "喻体"} for word in ("镰刀", "船", "船")]),
    ],
)
def test_each_way_to_write_a_metaphor_reads_the_same(metaphors, tmp_path):
    assert list(read_records(tmp_path, {"text": TEXT, "metaphors": metaphors})["metaphors"]) == [BOTH]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_table_has_a_row_for_each_metaphor(ending, tmp_path):
    rows = [(TEXT, "月亮", "镰刀 "), ("天亮了。", None, None), (TEXT, "月亮", "船"), ("一把镰刀", None, "镰刀")]
    write_table(pd.DataFrame(rows, columns=["句子", "本体", "喻体"]), path := tmp_path / f"a.{ending}")
    assert list(read(path)["metaphors"]) == [BOTH, [], [Metaphor(Span(2, 3, "镰刀"), None, "source")]]


def test_the_rows_of_one_sentence_lose_no_cell(tmp_path):
    rows = [{"source": "镰刀", "note": "new", "by": ""}, {"source": "船", "note": "worn", "by": "me"}]
    (row,) = read_records(tmp_path, *({"text": TEXT, "target": "月亮", **row} for row in rows)).to_dict("records")
    assert (row["metaphors"], row["target"], row["note"], row["by"]) == (BOTH, "月亮", "new; worn", "me")


def test_a_source_column_alone_says_where_a_text_came_from(tmp_path):
    assert list(read_records(tmp_path, {"text": TEXT, "source": "日报"})["metaphors"]) == [None]


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"metaphors": "月亮"}, "must be a JSON list"),
        ({"metaphors": [{"target": "月亮"}]}, "metaphor 1 needs a source"),
        ({"metaphors": [{"source": [3, 4]}]}, "must be its words, or an object"),
        ({"metaphors": [{"source": {"start_idx": 3}}]}, "whole number as its end_idx"),
        ({"metaphors": [{"source": {"start_idx": 3, "end_idx": 40}}]}, "no span of its 10 characters"),
        ({"metaphors": [{"source": SICKLE._replace(text="船")._asdict()}]}, "spell '镰刀', but the source is '船'"),
        ({"metaphors": [{"source": "船", "kind": "verb"}]}, "'verb' is not a kind"),
        ({"source": "太阳", "target": ""}, "the source '太阳' is not in"),
        ({"source": "像", "target": ""}, "comes 2 times.*one of 2, 7 in a column named source_start"),
        ({"source": "", "target": "月亮"}, "the target '月亮' needs a source"),
        ({"source": "船", "target": "", "kind": "verb"}, "'verb' is not a kind"),
        ({"figurative": "maybe"}, "not a value of figurative"),
    ],
)
def test_a_fault_is_refused_with_its_line(record, message, tmp_path):
    with pytest.raises(UserError, match=f"line 2: .*{message}"):
        read_records(tmp_path, {"text": TEXT, "source": "船", "target": ""}, {"text": TEXT, **record})


def test_the_sample_is_the_metaphor_sample_with_spans(sample, tmp_path):
    mine, shared = read("sample"), ["id", "text", "label", "split", "gloss"]
    assert mine[shared].equals(sample[shared])
    assert list(mine["metaphors"].map(bool)) == list(sample["label"] != "literal")
    assert read_records(tmp_path, *plain_records(mine)).equals(mine)


@pytest.mark.full("cmre", "configure", "csr")
def test_the_public_corpora_have_their_known_sizes():
    cmre, works = read("cmre"), read("configure")
    sizes = {name: (len(rows), sum(map(len, rows["metaphors"]))) for name, rows in cmre.groupby("split")}
    assert sizes == {"train": (6794, 4343), "dev": (850, 543), "test": (850, 540)}
    sizes = {name: (len(rows), rows["figurative"].sum()) for name, rows in works.groupby("split")}
    assert sizes == {"train": (2160, 181), "test": (3771, 175)}
    assert works.groupby("work")["split"].nunique().max() == 1
    assert read("csr:test")["metaphors"].map(bool).sum() == 987


def test_a_batch_scores_each_sentence_as_it_would_alone():
    model, lengths = PairScorer(6, preset("quick", lstm=4, size=4, longest_span=3)).eval(), [5, 2]
    h = torch.randn(7, 6)
    together = model(h, Sentences(lengths, CPU.device))
    for number, (rows, n) in enumerate(zip(h.split(lengths), lengths, strict=True)):
        alone = model(rows, Sentences([n], CPU.device))
        torch.testing.assert_close(together.spans[number, :, :n, :n], alone.spans[0])
        torch.testing.assert_close(together.links[number, :, :n, :n], alone.links[0])
        torch.testing.assert_close(together.pooled[number], alone.pooled[0])
    assert together.links[0].isfinite().all()  # a target may come before its source, or after
    assert together.spans[0, 0].isfinite().nonzero().tolist() == [
        [i, j] for i in range(5) for j in range(i, min(5, i + 3))
    ]


def test_the_loss_equals_a_loop_over_spans():
    scores = PairScorer(6, preset("quick", lstm=4, size=4)).eval()(torch.randn(4, 6), Sentences([4], CPU.device))
    true, cells = {(1, 2, 3), (TARGET, 0, 0), (TARGET, 1, 1)}, list(combinations_with_replacement(range(4), 2))
    is_span = torch.zeros(1, 5, 4, 4, dtype=torch.bool)
    for cell in true:
        is_span[0, *cell] = True

    def loss(score_of, positives):
        missed = sum(math.exp(-score_of(*cell)) for cell in cells if cell in positives)
        return math.log1p(missed) + math.log1p(sum(math.exp(score_of(*c)) for c in cells if c not in positives))

    spans, (starts, ends) = scores.spans[0].tolist(), scores.links[0].tolist()
    expected = sum(loss(lambda i, j, t=t: spans[t][i][j], {c[1:] for c in true if c[0] == t}) for t in range(5))
    expected += loss(lambda a, b: spans[TARGET][a][b] + starts[2][a] + ends[3][b], {(0, 0), (1, 1)})
    assert pair_loss(scores, is_span, {(0, 2, 3): [(0, 0), (1, 1)]}).item() == pytest.approx(expected, rel=1e-5)


def test_csr_accepts_any_source_that_ends_with_its_head_word_and_judges_no_other_kind():
    def loss(*spans, split="csr"):
        return maps_loss(maps(10, spans), [(list(range(10)), [Metaphor(Span(4, 4, "刀"), None, "source")], split)])

    assert loss((0, 3, 4, 9), (1, 2, 2, 9)) < 0.1 < 5 < loss((0, 3, 4, 9), split="train")
    assert loss((0, 4, 5, 9)) > 5


def test_decoding_follows_the_links_and_keeps_one_of_each_metaphor():
    spans = [(0, 3, 4, 3), (0, 4, 4, 1), (3, 8, 8, 2), (1, 6, 6, 0.5), (TARGET, 0, 1, -1), (TARGET, 1, 1, -1.5)]
    links = [(0, 3, 0, 1), (1, 4, 1, 1), (0, 8, 0, 2), (0, 3, 1, 1), (0, 4, 0, 1)]
    scores = maps(10, spans, links)
    found = decode(TEXT, range(10), scores, source_scores(scores)[0], 0)
    expected = [(SICKLE, MOON, "source"), ((6, 6, "也"), None, "action"), (BOAT, MOON, "part")]
    assert [metaphor[:3] for metaphor in found] == expected
    assert [metaphor.score for metaphor in found] == pytest.approx([3, 0.5, 2], abs=1e-3)


def test_only_a_model_for_prose_takes_a_doubtful_target():
    def targets(best, outputs):
        scores = maps(10, [(0, 3, 4, 3), (TARGET, 0, 1, best), (TARGET, 8, 8, best - 0.5)])
        scores = scores._replace(tags=torch.zeros(1, 10, outputs))
        return [metaphor.target for metaphor in decode(TEXT, range(10), scores, source_scores(scores)[0], 0)]

    assert [targets(-1, 0), targets(-1, sum(OUTPUTS)), targets(-3, sum(OUTPUTS))] == [[None], [MOON], [None]]


def test_a_sentences_score_lifts_its_likeliest_source_and_cannot_bury_a_sure_verb():
    scores, cells = maps(10, [(0, 3, 4, -2), (1, 6, 6, 1), (0, 8, 8, -3)]), ([3, 6, 8], [4, 6, 8])
    assert prose.rescored(scores, torch.tensor([2.0]))[0][cells].tolist() == pytest.approx([2, 1, -3], abs=0.02)
    assert prose.rescored(scores, torch.tensor([-8.0]))[0][cells].tolist() == pytest.approx(
        [-5.5, -2.5, -6.5], abs=0.02
    )


@pytest.fixture(scope="module", params=["quick", "prose"])
def untrained(request, tiny_models):
    torch.manual_seed(0)
    return Finder(preset(request.param, lstm=8, size=4), Encoder(BERT), CPU)


@given(strategies.texts)
def test_spans_spell_their_text_and_a_higher_threshold_only_removes(untrained, text):
    (found,) = untrained.predict(text, -20)["predicted"]
    assert found
    assert all(span.text == text[span.start_idx : span.end_idx + 1] for m in found for span in m.spans)
    middle = float(np.mean([metaphor.score for metaphor in found])) + 1e-4
    assert untrained.predict(text, middle)["predicted"][0] == above(found, middle)


def test_spaces_markup_and_the_script_change_no_score(untrained):
    texts = ["风像刀。", "　　**風**像 刀。\n"]
    plain, typed = ([m.score for m in untrained.predict(text, -20)["predicted"][0]] for text in texts)
    assert plain == typed != []


def test_a_long_text_is_scored_in_batches_that_do_not_grow(untrained):
    def largest(count):
        return max(scores.spans.numel() for _, scores in untrained.scored(untrained.examples([TEXT] * count)))

    assert largest(AT_ONCE) == largest(AT_ONCE * 10)


def test_it_can_overfit_pairs(hardware, tmp_path):
    rows = read("sample").iloc[[0, 100, 196, 200, 222, 256, 268]]
    corpus = pd.concat([rows.assign(split="train"), rows.assign(split="dev")])
    settings = preset("full", lstm=32, epochs=1, batch_size=7, min_steps=150, learning_rate=1e-2, frozen_layers=1)
    train(corpus, settings, hardware).save(tmp_path / "model")
    model = Finder.load(tmp_path / "model", CPU)
    assert [[m._replace(score=None) for m in found] for found in model.predict(rows)["predicted"]] == list(
        rows["metaphors"]
    )
    before = dict(Encoder(BERT).model.named_parameters())
    changed = {name for name, x in model.encoder.model.named_parameters() if not x.equal(before[name])}
    assert {name[:15] for name in changed if "pooler" not in name} == {"encoder.layer.1"}


def test_what_cannot_be_learned_is_refused():
    sample = read("sample")
    for rows, settings, message in [
        (sample[:100], preset("quick"), "hold no metaphors"),
        (sample, preset("quick", longest_span=4), "set longest_span"),
        (sample, preset("prose"), "sagelib fetch configure"),
    ]:
        with pytest.raises(UserError, match=message):
            train(rows, settings)


def test_scores_equal_scikit_learns():
    rows, chance = read("sample"), random.Random(0)

    def spoiled(m):
        return chance.choice([m, m, m._replace(target=None), m._replace(kind="part"), m._replace(source=MOON)])

    rows["predicted"] = [[spoiled(m) for m in found or BOTH if chance.random() < 0.7] for found in rows["metaphors"]]
    result = score(rows)
    units = {
        "pair": lambda m: [m[:2]] if m.target else [],
        "span": lambda m: [(m.source, m.kind), *([(m.target, "target")] if m.target else [])],
        "sentence": lambda m: [1],
    }
    for name, of in units.items():
        true, said = (
            {(n, u) for n, ms in enumerate(rows[c]) for m in ms for u in of(m)} for c in ("metaphors", "predicted")
        )
        expected = f1_score(*([unit in side for unit in true | said] for side in (true, said)))
        assert result[f"{name}_f1"] == pytest.approx(expected)
        assert result[f"{name}_f1_interval"][0] < expected < result[f"{name}_f1_interval"][1]
    assert result["marker_f1"] == pytest.approx(f1_score(rows["label"] != "literal", rows["text"].map(has_marker)))


def test_from_a_users_file_to_a_score(tmp_path, capsys):
    def sagelib(*arguments, status=0):
        assert main(list(map(str, arguments))) == status
        return capsys.readouterr()

    mine, model = tmp_path / "mine.xlsx", tmp_path / "model"
    sagelib("read", "mapping", "sample", "--output", mine)
    sagelib("train", "mapping", mine, "--out", model, "--epochs", 1, "--min-steps", 0, "--lstm", 8)
    assert json.loads(sagelib("evaluate", model, mine).out)["pair_support"] > 30
    judged = tmp_path / "judged.csv"
    judged.write_text(f"text,figurative\n{TEXT},TRUE\n天亮了。,0\n好,\n", "utf-8")
    scores = json.loads(sagelib("evaluate", model, judged).out)
    assert (scores["sentences"], scores["marker_f1"], "pair_f1" in scores) == (2, 1, False)
    low, high = (sagelib("predict", model, judged, "--threshold", threshold) for threshold in (-20, 20))
    assert list(json.loads(low.out.splitlines()[0])["predicted"][0]) == ["source", "target", "kind", "score"]
    assert json.loads(high.out.splitlines()[0]) == {
        "text": TEXT,
        "metaphors": None,
        "figurative": True,
        "predicted": [],
    }
    assert "ready model prose" in sagelib("predict", model, bundled("data") / "sample" / "essay.txt").err
