"""The two finders in the kernel. test_finders_in_browser.py drives them in JupyterLab."""

import re

import pandas as pd
import pytest

import sagelib
from sagelib.cli import main
from sagelib.mapping import corpus as mapping
from sagelib.mapping import report
from sagelib.mapping.finder import Finder
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.ner import corpus as ner
from sagelib.ner.entities import Entity
from sagelib.ner.presets import preset
from sagelib.ner.recogniser import Recogniser
from sagelib.ner.train import train
from sagelib.views.widgets import EntityFinder, MetaphorFinder, marked_text

TEXTS = ["𠮷人廉頗為趙將。", "藺相如至秦。", "李牧守邊。"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def clicks(tool):
    """What each label on the screen sends when it is clicked."""
    return [sent.split() for sent in re.findall(r'<a data-label="(?!T\d)[^>]* data-click="([^"]*)"', tool.text.html)]


def click(tool, number):
    tool.select(*clicks(tool)[number])


def marked(model, *texts):
    """A finder that shows these texts, in which each [words] is a person."""
    found = [
        [
            Entity.at(re.sub(r"[][]", "", text), m.start() - 2 * n, m.end() - 2 * n - 3, "PER")
            for n, m in enumerate(re.finditer(r"\[.*?\]", text))
        ]
        for text in texts
    ]
    return EntityFinder(
        model, pd.DataFrame({"text": [re.sub(r"[][]", "", text) for text in texts], "predicted": found})
    )


def names(tool):
    return [" ".join(f"{e.entity}:{e.type}" for e in entities) for entities in tool.rows["predicted"]]


@pytest.fixture(scope="module")
def recogniser():
    return train(ner.read("sample")[:20], preset("quick", epochs=1, min_steps=0))


def unmarked(model):
    return EntityFinder(model, pd.DataFrame({"text": TEXTS, "predicted": [[], [], []]}))


def test_entities_are_added_retyped_and_removed_and_then_trained_on(recogniser):
    tool = unmarked(recogniser)
    for part, kind in [((0, 2, 4), "LOC"), ((0, 5, 6), "LOC"), ((1, 0, 3), "名"), ((2, 0, 2), "名")]:
        tool.select_characters(part)
        tool.mark(kind)
    click(tool, 0)
    tool.types["PER"].click()
    click(tool, 1)
    tool.remove.click()
    expected = [[Entity(2, 3, "PER", "廉頗")], [Entity(0, 2, "名", "藺相如")], [Entity(0, 1, "名", "李牧")]]
    assert list(unmarked(recogniser).rows["predicted"]) == list(ner.read(tool.corrections.path)["entities"]) == expected
    tool.undo()
    assert [entity.entity for entity in ner.corrections().load()[TEXTS[0]]] == ["廉頗", "趙"]
    click(tool, 0)
    tool.mark("per")
    assert "spell them alike" in tool.status.html

    recogniser.save("old")
    assert main(["train", "ner", "corrections-ner.jsonl", "--from", "old", "--out", "new", "--min-steps", "1"]) == 0
    assert Recogniser.load("new").types == [*recogniser.types, "名"]


def test_a_second_window_is_shown_the_first_ones_correction(recogniser):
    one, two = unmarked(recogniser), unmarked(recogniser)
    for tool, part in [(one, (0, 2, 4)), (two, (0, 5, 6))]:
        tool.select_characters(part)
        tool.mark("PER")
    assert "changed in another window" in two.status.html
    assert two.rows["predicted"][0] == ner.corrections().load()[TEXTS[0]] == [Entity(2, 3, "PER", "廉頗")]


def test_a_metaphor_is_marked_and_rejected_and_the_threshold_leaves_it_alone(saved_finder):
    text = "她的笑声像一串铃铛。"
    tool = MetaphorFinder(Finder.load(saved_finder), f"{text}寒风啃着他的耳朵。", "spacy")
    tool.threshold.value = tool.threshold.min
    while tool.rows["predicted"][0]:
        click(tool, 0)
        tool.reject.click()
    assert mapping.corrections().load() == {text: []}
    tool.select_characters((0, 7, 9))
    tool.source.click()
    tool.select_characters((0, 2, 4))
    tool.target.click()
    tool.kind.value = "attribute"
    tool.threshold.value = tool.threshold.max
    right = [Metaphor(Span(7, 8, "铃铛"), Span(2, 3, "笑声"), "attribute")]
    assert tool.rows["predicted"][0] == mapping.read("corrections-mapping.jsonl")["metaphors"][0] == right
    tool.select_characters((0, 8, 10), (1, 0, 2))
    assert (tool.source.disabled, "within one sentence" in tool.status.html) == (True, True)
    tool.buttons["Reset sentence"].click()
    assert mapping.corrections().load() == {}


@pytest.fixture
def flat_recogniser(saved_recogniser):
    model = Recogniser.load(saved_recogniser)
    model.settings = model.settings.changed(flat=True)
    return model


def test_a_correction_is_repeated_at_every_mention_and_undone_at_once(flat_recogniser):
    texts = ["相如至，相如去。", "[藺相如]至。", "相如病。", "\u3000相如病。", "[相]如來。", "[李牧]守。"]
    tool = marked(flat_recogniser, *texts)
    at_first = names(tool)
    tool.select_characters((0, 0, 2))
    tool.mark("PER")
    assert tool.everywhere.description.endswith("4 more of 相如")
    tool.everywhere.click()
    assert names(tool) == ["相如:PER 相如:PER", "藺相如:PER", "相如:PER", "相如:PER", "相如:PER", "李牧:PER"]
    assert (list(tool.rows["corrected"]), tool.everywhere.disabled) == ([True, False, True, True, True, False], True)
    tool.undo()
    assert (names(tool), ner.corrections().load(), tool.buttons["Undo"].disabled) == (at_first, {}, True)


def test_a_type_a_boundary_and_a_removal_are_repeated_on_marks_alone(flat_recogniser):
    tool = marked(flat_recogniser, "[秦璧]在[括]。", "得[秦璧]，見[秦王]。", "[括]曰：包括。", "[秦璧]歸。")
    tool.select_characters((0, 0, 1))
    tool.mark("LOC")
    tool.repeat()
    click(tool, 1)
    tool.mark("OFI")
    tool.repeat()
    assert names(tool) == ["秦:LOC 括:OFI", "秦:LOC 秦王:PER", "括:OFI", "秦:LOC"]
    click(tool, 0)
    tool.remove.click()
    tool.repeat()
    assert names(tool) == ["括:OFI", "秦王:PER", "括:OFI", ""]


def test_a_repeated_correction_is_not_half_made_when_one_sentence_changed_elsewhere(recogniser):
    tool = marked(recogniser, "相如至。", "相如去。", "相如病。")
    tool.select_characters((0, 0, 2))
    tool.mark("PER")
    ner.corrections().replace("相如病。", [], None)
    tool.repeat()
    assert (names(tool), "another window" in tool.status.html) == (["相如:PER", "", ""], True)


def test_a_late_click_reaches_the_mark_that_was_on_screen(recogniser):
    tool = marked(recogniser, "[廉頗]與[李牧]與[趙奢]。")
    first, second, _ = clicks(tool)
    for sent in (first, second, first):
        tool.select(*sent)
        tool.remove.click()
    assert names(tool) == ["趙奢:PER"]


def test_a_long_text_is_drawn_in_parts_and_kept_whole(recogniser, monkeypatch):
    monkeypatch.setattr(marked_text, "LONGEST", 10)
    tool = marked(recogniser, "[廉頗]為將。", "[李牧]守邊。", "[趙奢]破秦。")
    assert (len(clicks(tool)), len(tool.rows)) == (2, 3)
    tool.part.value = 2
    click(tool, 0)
    tool.remove.click()
    tool.select_characters((0, 3, 4))
    tool.mark("LOC")
    assert names(tool) == ["廉頗:PER", "李牧:PER", "秦:LOC"]
    tool.load("".join(TEXTS))
    assert ("can be pasted" in tool.status.html, len(tool.rows)) == (True, 3)


def test_every_download_of_metaphors_has_the_correction_and_the_threshold_that_is_shown(saved_finder, tmp_path):
    (tmp_path / "my.essay.txt").write_text("她的笑声像一串铃铛。寒风啃着他的耳朵。", "utf-8")
    tool = MetaphorFinder(Finder.load(saved_finder), sagelib.read("my.essay.txt"), "spacy")
    tool.threshold.value = tool.threshold.max
    tool.select_characters((1, 2, 3))
    tool.source.click()
    for label in tool.DOWNLOADS:
        tool.format.label = label
        tool.export(tmp_path)
        if (file := tmp_path / f"my.essay{tool.format.value}").suffix != ".html":
            rows = mapping.read(file, **({} if "mentions" in label else {"label_column": "predicted"}))
            assert Span(2, 2, "啃") in [metaphor.source for metaphor in rows["metaphors"].iloc[-1]]
            assert str(rows["corrected"].iloc[-1]).lower() == "true"
    page = (tmp_path / "my.essay-marked.html").read_text("utf-8")
    assert page == report.to_html(tool.rows)
    assert (f"threshold of {tool.threshold.max:g}" in page, page.count("<span data-corrected")) == (True, 1)
