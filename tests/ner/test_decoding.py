"""From span scores to a chapter's entities: the ends of sentences, names carried through it, and known names."""

import re

import pandas as pd
import pytest
import strategies
from brackets import marked
from hypothesis import given
from hypothesis import strategies as st

import sagelib
from sagelib.encoder import Encoder
from sagelib.errors import UserError
from sagelib.export import write_table
from sagelib.formats.sentences import cut
from sagelib.hardware import Hardware
from sagelib.ner import train as training
from sagelib.ner.corpus import read
from sagelib.ner.decoding import decode, full_names, with_rulers, with_short_forms
from sagelib.ner.entities import Entity, moved, unpunctuated
from sagelib.ner.names import read_names, with_names
from sagelib.ner.presets import preset
from sagelib.ner.recogniser import Recogniser
from sagelib.paths import bundled
from sagelib.settings import BERT
from sagelib.views.widgets import SpanExplorer

CHAPTER = bundled("data") / "sample" / "shiji.jsonl"
prose = st.text("齊王田忌來。！？「」《》，… \n", min_size=1, max_size=30).filter(str.strip)


def untrained(name, **changes):
    return Recogniser(preset(name, **changes), Encoder(BERT), ["PER", "LOC"], Hardware.choose("cpu", "fp32"))


def at(text, name, kind="PER", after=0):
    return Entity.at(text, start := text.index(name, after), start + len(name) - 1, kind)


def named(found):
    return [(entity.entity, entity.type) for entity in sorted(found)]


@pytest.fixture(scope="module")
def plain():
    return untrained("full")


@pytest.fixture(scope="module")
def histories(saved_recogniser):
    return Recogniser.load(saved_recogniser, Hardware.choose("cpu", "fp32"))


def test_no_span_holds_the_end_of_a_sentence_but_a_title_may_hold_a_stop(plain):
    found = {entity.entity for entity in plain.predict("甲乙。《丙。丁》戊？」己", -1000)["predicted"][0]}
    parts = ["甲乙", "《丙。丁》戊", "己"]
    assert found == {part[i:j] for part in parts for j in range(len(part) + 1) for i in range(j)}


def test_the_span_explorer_shows_the_entities_that_predict_gives(plain):
    explorer = SpanExplorer(plain, "齊王來。田忌去。")
    explorer.threshold.value = -16
    assert explorer.entities == plain.predict(explorer.text, -16)["predicted"][0] != []


@given(prose)
def test_every_entity_lies_within_one_sentence(plain, text):
    sentences = [range(offset, offset + len(sentence)) for offset, sentence in cut(text)]
    for start, end, _, name in plain.predict(text, -1000)["predicted"][0]:
        assert name == name.strip()
        assert any(start in sentence and end in sentence for sentence in sentences)


@given(prose | st.just("".join(read("sample")["text"][:12])))
def test_with_histories_a_paragraph_gives_what_its_sentences_give(histories, text):
    offsets, sentences = zip(*cut(text), strict=True)
    each = histories.predict(pd.DataFrame({"text": sentences, "chapter": "one"}), -6)["predicted"]
    assert histories.predict(text, -6)["predicted"][0] == [
        e for n, own in zip(offsets, each, strict=True) for e in moved(own, n)
    ]


def test_a_threshold_keeps_just_the_entities_that_score_above_it(histories):
    def scored(threshold):
        rows = histories.predict(read(CHAPTER)[:40], threshold, scores=True)
        return {(row.Index, e): x for row in rows.itertuples() for e, x in zip(row.predicted, row.scores, strict=True)}

    most = scored(-4)
    for threshold in (-1, 0, 1):
        assert most != scored(threshold) == {key: score for key, score in most.items() if score > threshold} != {}


def test_a_score_is_the_logit_of_its_span(plain):
    (row,) = plain.predict("齊王來", -1000, scores=True).itertuples()
    table = plain.scores("齊王來")
    assert row.scores == [table[plain.types.index(kind), i, j].item() for i, j, kind, _ in row.predicted] != []
    assert list(plain.predict(plain.predict("齊王來", -1000, scores=True), 1000)["scores"]) == [[]]


def test_a_sure_name_is_carried_over_its_parts_and_into_no_longer_name():
    texts = ["趙奢問相如", "召趙奢將", "藺相如曰", "秦之兵", "秦之王召將"]
    found = [
        {at(texts[0], "趙奢"): 6.0, at(texts[0], "相如"): 9.0},
        {at(texts[1], "趙", "LOC"): 8.0, at(texts[1], "將", "OFI"): 5.0},
        {at(texts[2], "藺相如"): 2.0},
        {at(texts[3], "秦之"): 0.5},
        {},
    ]
    decoded = decode(texts, found, flat=True, carry=1)
    assert list(map(named, decoded[1:])) == [
        [("趙奢", "PER"), ("將", "OFI")],
        [("藺相如", "PER")],
        [("秦之", "PER")],
        [],
    ]
    assert decoded[1][at(texts[1], "趙奢")] == 5


def test_a_carried_name_holds_only_what_it_held_where_it_was_found():
    texts = ["趙王問趙奢相如", "趙王召趙奢", "立為趙王", "藺相如曰"]
    found = [
        {at(texts[0], "趙", "LOC"): 5.0} | {at(texts[0], name): 5.0 for name in ("趙王", "趙奢", "相如")},
        {at(texts[1], "趙", "LOC"): 1.0, at(texts[1], "趙", "LOC", after=1): 1.0},
        {at(texts[2], "趙王", "OFI"): 1.0},
        {at(texts[3], "藺相如"): 1.0},
    ]
    assert list(map(named, decode(texts, found, flat=False, carry=1)[1:])) == [
        [("趙", "LOC"), ("趙王", "PER"), ("趙奢", "PER")],
        [("趙王", "OFI")],
        [("藺相如", "PER")],
    ]


def test_a_given_name_is_raised_only_where_it_stands_alone_and_its_bearer_is_named():
    text = "郭解謂孔子，解與子與勝"
    spans = [at(text, "解"), at(text, "解", after=2), at(text, "子", after=6), at(text, "勝")]
    (raised,) = with_short_forms([{at(text, "郭解"): 6.0, at(text, "孔子"): 6.0} | dict.fromkeys(spans, -1.0)], 4)
    assert [raised[span] for span in spans] == [-1, 3, -1, -1]


def test_a_name_takes_its_usual_type_and_a_rare_slip_is_not_carried():
    texts = ["閼與於是"] * 21
    found = [{at(text, "閼與", "PER" if n == 0 else "LOC"): 3.0} for n, text in enumerate(texts)]
    found[0][at(texts[0], "於是")] = 9.0
    decoded = list(map(named, decode(texts, found, flat=True, carry=1)))
    assert decoded == [[("閼與", "LOC"), ("於是", "PER")], *[[("閼與", "LOC")]] * 20]


def test_a_name_is_carried_only_through_its_own_chapter_or_document(monkeypatch, tmp_path):
    model, text = untrained("histories"), "廉頗來"
    monkeypatch.setattr(model, "spans", lambda *_: [{at(text, "廉頗"): 5.0}, {}, {}])
    rows = pd.DataFrame({"text": [text] * 3, "chapter": [1, 2, 1]})
    assert list(model.predict(rows)["predicted"].map(len)) == [1, 0, 1]
    assert list(model.predict([text] * 3)["predicted"].map(len)) == [1, 0, 0]
    (tmp_path / "table.csv").write_text("\n".join(["text", text, text, text]), "utf-8")
    (tmp_path / "one.txt").write_text("\n".join([text] * 3), "utf-8")
    (tmp_path / "a.txt").write_text(f"{text}\n{text}", "utf-8")
    (tmp_path / "b.txt").write_text(text, "utf-8")
    for names, counts in {"table.csv": [1, 0, 0], "one.txt": [1, 1, 1], "a.txt b.txt": [1, 1, 0]}.items():
        files = [tmp_path / name for name in names.split()]
        assert list(model.predict(sagelib.read(files if files[1:] else files[0]))["predicted"].map(len)) == counts


def test_a_known_name_of_one_character_is_marked_only_where_the_model_nearly_takes_it_for_a_name(monkeypatch):
    model, text = untrained("histories"), "勝曰：戰勝"
    monkeypatch.setattr(model, "spans", lambda *_: [{at(text, "勝"): -1.0, at(text, "勝", after=1): -9.0}])
    assert model.predict(text, names={"胜": "PER"})["predicted"][0] == [at(text, "勝")]
    assert model.predict(text)["predicted"][0] == []


@pytest.mark.parametrize(
    ("names", "flat", "expected"),
    [
        ({"阏与": "LOC"}, True, "趙奢/PER 閼與/LOC 藺相如/PER"),
        ({"閼與": "LOC"}, False, "趙奢/PER 閼與/LOC 藺相如/PER"),
        ({"趙": "LOC", "趙奢": "OFI"}, True, "趙奢/OFI 閼/LOC 藺相如/PER"),
        ({"相如": "PER"}, True, "趙奢/PER 閼/LOC 藺相如/PER"),
        ({"相如": "PER"}, False, "趙奢/PER 閼/LOC 藺相如/PER"),
        ({"相如": "PER", "藺相如": "PER"}, True, "趙奢/PER 閼/LOC 藺相如/PER"),
        ({"奢救": "PER"}, False, "奢救/PER 閼/LOC 藺相如/PER"),
    ],
)
def test_known_names_win_over_what_they_contradict(names, flat, expected):
    text = "趙奢救閼與，趙有藺相如"
    found = {at(text, "趙奢"): 1.0, at(text, "閼", "LOC"): 2.0, at(text, "藺相如"): 3.0}
    (merged,) = with_names([text], [found], names, flat)
    assert " ".join(map("/".join, named(merged))) == expected
    assert merged == {entity: found.get(entity) for entity in merged}


def test_a_list_of_names_reads_the_same_however_it_is_saved(tmp_path, caplog):
    names = {"廉頗": "PER", "閼與": "LOC"}
    (tmp_path / "a.txt").write_bytes("廉頗\r\n\r\n閼與，LOC \r\n".encode("utf-16"))
    for name in ("a.csv", "a.xlsx"):
        write_table(pd.DataFrame({"Name": list(names), "Type": list(names.values())}), tmp_path / name)
    assert [read_names(file) for file in tmp_path.iterdir()] == [names] * 3
    assert "taken for people, PER (1: '廉頗')" in caplog.text


def test_faults_in_a_list_of_names_are_named(plain, tmp_path, caplog):
    for content, message in {
        "趙 LOC\n趙 PER": "line 2: '趙' is listed as LOC",
        "甲 乙 丙": "line 1",
        "": "no names",
    }.items():
        (tmp_path / "a.txt").write_text(content, "utf-8")
        with pytest.raises(UserError, match=message):
            read_names(tmp_path / "a.txt")
    with pytest.raises(UserError, match="look like one"):
        plain.predict("齊王來", names={"齊王": "per"})
    plain.predict("齊王來", names={"齊王": "PER", "田忌": "PER"})
    assert "not in the text (1): '田忌'" in caplog.text


@given(strategies.texts, strategies.texts)
def test_removing_punctuation_keeps_each_name(before, after):
    text = f"{before}，田、忌。{after}"
    bare, found = unpunctuated(text, [at(text, "田、忌", after=len(before)), at(text, "，", after=len(before))])
    assert (named(found), re.search("[，、。！]", bare)) == ([("田忌", "PER")], None)


def test_only_train_rows_get_an_unpunctuated_copy(monkeypatch):
    seen, corpus = [], read("sample")
    monkeypatch.setattr(training, "fit", lambda _, examples, *__: seen.extend(examples) or [])
    model = training.train(corpus, preset("histories", by_sentence=False, unpunctuated=1.0, min_steps=0))
    texts = corpus["text"][corpus["split"] == "train"]
    expected = [*texts, *(re.sub(r"\W", "", text) for text in texts)]
    assert sorted(example.tokens for example in seen) == sorted(map(model.tokenize, expected))


def test_training_warns_of_labels_that_it_can_never_predict(caplog):
    corpus = read("sample")
    whole = [
        [*own, Entity.at(text, 0, len(text) - 1, "ALL")]
        for text, own in zip(corpus["text"], corpus["entities"], strict=True)
    ]
    training.prepare(corpus.assign(entities=whole), preset("histories", flat=True), None)
    assert "are never predicted" in caplog.text
    assert "--no-flat" in caplog.text


@pytest.mark.full("chisiec")
def test_chisiec_has_the_counts_in_the_docs():
    rows = read("chisiec")
    counts = rows["entities"].map(len).groupby(rows["split"]).agg(["size", "sum"])
    assert counts.T.to_dict("list") == {"train": [1_746, 11_284], "dev": [219, 1_437], "test": [218, 1_473]}


def test_a_full_name_is_no_title_no_short_form_and_no_weak_find():
    text, entities = marked("[藺相如P][相如P][張[廷尉O]P][趙奢P][趙奢P][孝文P][子產P][李牧P]")
    found = dict.fromkeys(entities, 4.0) | {at(text, "藺相如"): 6.0, at(text, "相如", after=3): 6.0}
    assert full_names([found, {at("張廷尉", "張廷尉"): 9.0}]) == {"藺相如", "趙奢"}
    assert full_names([dict.fromkeys(entities)]) == {"藺相如", "趙奢", "李牧"}


def test_a_whole_list_of_names_is_never_one_name():
    text = "石建、石慶，" * 7
    found = {at(text, text[:-1]): 11.0, at(text, "石建"): 0.2}
    assert list(map(named, decode([text], [found], flat=False, carry=1))) == [[("石建", "PER")]]


def test_a_date_holds_the_ruler_by_whose_years_it_counts():
    text = "趙惠文王十六年，元鼎二年，齊王三年"
    found = {
        at(text, date, "TIME"): x for date, x in {"趙惠文王十六年": 1.0, "元鼎二年": 5.0, "齊王三年": -1.0}.items()
    }
    assert with_rulers(found) == found | {at(text, "趙惠文王"): 1.0}
