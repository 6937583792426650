"""Which rows are learned from, which choose the epoch, and which are never seen."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sagelib
from sagelib.corpora import select, train_and_dev, training_rows
from sagelib.errors import UserError


@given(st.randoms())
def test_dev_depends_on_the_text_alone(random):
    corpus = pd.DataFrame({"text": [f"第{n}句" for n in range(400)], "label": ["verb", "noun"] * 200})
    held = set(train_and_dev(corpus)[1]["text"])
    some = corpus.iloc[random.sample(range(400), 200)]
    changed = some.assign(label=random.choices(["verb", "literal"], k=200), text=" " + some["text"])
    train, dev = train_and_dev(changed)
    assert 25 < len(held) < 55
    assert (set(dev["text"].str.strip()), len(train) + len(dev)) == (held & set(some["text"]), 200)


@pytest.mark.parametrize("size", range(2, 8))
def test_the_smallest_corpus_has_both_train_and_dev(size):
    assert all(map(len, train_and_dev(pd.DataFrame({"text": list("天地玄黄宇宙洪"[:size])}))))


def test_one_sentence_is_too_few_to_hold_any_out():
    with pytest.raises(UserError, match="too few"):
        training_rows(pd.DataFrame({"text": ["天", " 天"]}))


def test_a_text_of_dev_or_test_is_not_learned_from_whatever_its_spaces():
    corpus = pd.DataFrame({"text": [*"甲乙丙", "\u3000甲", "乙"], "split": ["train"] * 3 + ["test", "dev"]})
    assert [list(rows["text"]) for rows in train_and_dev(corpus)] == [["丙"], ["乙"]]


@pytest.mark.parametrize("task", ["metaphor", "ner", "mapping"])
def test_a_blank_split_is_asked_about(task, tmp_path):
    rows = sagelib.read("sample", task)[:4].assign(split=["test", None, None, "train"])
    sagelib.write(rows, path := tmp_path / "mine.xlsx")
    with pytest.raises(UserError, match=r"2 of its 4 rows have a label and no split.*--blank-split"):
        sagelib.read(path, task)
    assert list(sagelib.read(path, task, blank_split="dev")["split"]) == ["test", "dev", "dev", "train"]


@pytest.mark.parametrize("labels", [None, "0=literal"])
def test_labels_of_0_and_1_are_asked_about(labels, tmp_path):
    (path := tmp_path / "mine.csv").write_text("text,label\n月亮是镰刀。,1\n他上学。,0", "utf-8")
    with pytest.raises(UserError, match="--labels 1=metaphor or --labels 1=verb"):
        sagelib.read(path, "metaphor", labels=labels)
    assert list(sagelib.read(path, "metaphor", labels="1=metaphor")["label"]) == ["metaphor", "literal"]


@pytest.mark.full("ccl2018")
def test_the_dev_rows_of_ccl2018_outlast_corrections_and_an_export(tmp_path):
    corpus = sagelib.read("ccl2018", "metaphor")
    dev = select(corpus, "dev")
    assert (len(dev), (dev["label"] == "literal").sum()) == (440, 32)
    sagelib.write(corpus.assign(label="noun"), tmp_path / "a.csv")
    assert list(select(sagelib.read(tmp_path / "a.csv", "metaphor"), "dev")["id"]) == list(dev["id"])
