"""The two finders in Chromium."""

import shutil

import pytest
from lab_page import NASTY, WAIT_BUTTON, assert_fits_the_screen, widgets_waiting
from playwright.sync_api import expect

from sagelib.mapping import corpus as mapping
from sagelib.mapping.finder import Finder
from sagelib.ner.corpus import corrections, read
from sagelib.settings import BERT

pytestmark = pytest.mark.full


def drag_over(page, row, start, stop):
    """Select characters with the mouse. They are counted in code points."""
    element = page.locator(f"[data-row='{row}']")
    element.scroll_into_view_if_needed()
    boxes = element.evaluate("""row => {
        const [nodes, boxes] = [document.createTreeWalker(row, NodeFilter.SHOW_TEXT), []];
        while (nodes.nextNode()) for (const match of nodes.currentNode.data.matchAll(/./gu)) {
            const range = new Range();
            range.setStart(nodes.currentNode, match.index);
            range.setEnd(nodes.currentNode, match.index + match[0].length);
            boxes.push(range.getBoundingClientRect().toJSON());
        }
        return boxes;
    }""")
    page.mouse.move(boxes[start]["left"] + 2, boxes[start]["top"] + 12)
    page.mouse.down()
    page.mouse.move(boxes[stop - 1]["right"] - 2, boxes[stop - 1]["top"] + 12, steps=3)
    page.mouse.up()


def pick(page, file):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Pick a file").click()
    chooser.value.set_files(file)


def test_select_characters_to_add_an_entity_and_click_one_to_retype_or_remove_it(lab, ner_model):
    code = """import pandas as pd
from sagelib.ner.recogniser import Recogniser
from sagelib.views.widgets import EntityFinder
EntityFinder(Recogniser.load("ner"), pd.DataFrame({"text": ["風。", "𠮷<人廉頗為趙將。"], "predicted": [[], []]}))"""
    page = lab("entities", code)
    expect(page.locator("[data-row]")).to_have_count(2)
    marks = page.locator(".sage-text mark")
    for count, (start, stop, name) in enumerate([(3, 5, "廉頗"), (6, 7, "趙")], 1):
        drag_over(page, 1, start, stop)
        expect(page.get_by_text(f"【{name}】")).to_be_visible()
        page.get_by_role("button", name="LOC", exact=True).click()
        expect(marks).to_have_count(count)
    marks.first.click()
    page.get_by_role("button", name="PER", exact=True).click()
    expect(page.locator("[data-label='PER']")).to_have_count(1)
    marks.last.click()
    page.get_by_role("button", name="Remove").click()
    expect(marks).to_have_count(1)
    assert corrections(lab.folder / "corrections-ner.jsonl").load() == {"𠮷<人廉頗為趙將。": [(3, 4, "PER", "廉頗")]}


def test_correct_every_mention_download_it_and_go_on_to_another_file(lab, ner_model, tmp_path):
    code = """import pandas as pd, sagelib
from sagelib.ner.corpus import corrections, read
from sagelib.views.widgets import EntityFinder
rows = pd.DataFrame({"text": [f"第{n}年，相如至秦。" for n in range(40)], "predicted": [[]] * 40})
EntityFinder(sagelib.load("ner"), rows, corrections("forty.jsonl"))"""
    page, stored = lab("forty", code, WAIT_BUTTON), corrections(lab.folder / "forty.jsonl")
    expect(page.locator("[data-row]")).to_have_count(40)
    assert_fits_the_screen(page)
    assert page.locator(".sage-reader").bounding_box()["height"] > 380
    undo, everywhere = (page.get_by_role("button", name=name) for name in ("Undo", "Every mention in this text: 39"))

    def correct_the_first():
        drag_over(page, 0, 4, 6)
        page.get_by_role("button", name="PER", exact=True).click()
        expect(everywhere).to_be_visible()

    correct_the_first()
    page.get_by_title("What to download").select_option("brat")
    with page.expect_download() as download, widgets_waiting(page, lab.folder):  # asked for before the edit is made
        everywhere.click()
        page.get_by_role("button", name="Download").click()
    shutil.unpack_archive(download.value.path(), tmp_path, "zip")
    assert [[entity.entity for entity in own] for own in read(tmp_path / "text-brat.ann")["entities"]] == [
        ["相如"]
    ] * 40
    expect(page.locator("[data-corrected]")).to_have_count(40)
    undo.click()
    expect(page.locator(".sage-text mark")).to_have_count(0)
    assert stored.load() == {}

    correct_the_first()
    (box := page.get_by_placeholder("Paste a text")).fill("舊文。")
    for text in ("李牧守邊。", "趙奢破秦。"):  # one file, which is changed and picked again
        (tmp_path / "傳.txt").write_text(text, "utf-8")
        pick(page, tmp_path / "傳.txt")
        expect(page.locator(".sage-text")).to_have_text(text)
    expect(box).to_have_value("")
    expect(undo).to_be_disabled()
    page.get_by_role("button", name="Find entities").click()
    expect(page.get_by_text("Paste a text into the box first")).to_be_visible()
    for content, message in [(b"\0" * 10**7, "has over 9 MB"), (b"no archive", "⚠ 傳.docx: cannot be read")]:
        (tmp_path / "傳.docx").write_bytes(content)
        pick(page, tmp_path / "傳.docx")
        expect(page.get_by_text(message)).to_be_visible()
    expect(page.locator(".sage-text p")).to_have_text("趙奢破秦。")

    drag_over(page, 0, 0, 2)
    expect(page.get_by_text("【趙奢】")).to_be_visible()
    box.fill("白起攻韓。")
    with widgets_waiting(page, lab.folder):  # the new text arrives between this selection and its type
        page.get_by_role("button", name="Find entities").click()
        drag_over(page, 0, 3, 4)
        page.get_by_role("button", name="LOC", exact=True).click()
    expect(page.get_by_text("still showed another text")).to_be_visible()
    assert len(stored.load()) == 1


def test_pick_a_file_move_the_threshold_and_click_a_metaphor_for_its_tree(lab, saved_finder, tiny_models, tmp_path):
    shutil.copytree(saved_finder, lab.folder / "finder")
    model, text = Finder.load(saved_finder, encoder=str(tiny_models / BERT)), "她的笑声像一串铃铛。"
    imports = "from sagelib.mapping.finder import Finder\nfrom sagelib.views.widgets import MetaphorFinder\n"
    page = lab("finder", imports + "MetaphorFinder(Finder.load('finder'), parser='spacy')")
    page.get_by_placeholder("Paste a text").fill(NASTY)
    page.get_by_role("button", name="Find metaphors").click()
    expect(page.locator(".sage-text p")).to_have_text(NASTY)

    (tmp_path / "文章.txt").write_text(text, "utf-16")
    pick(page, tmp_path / "文章.txt")
    expect(page.locator(".sage-text p")).to_have_text(text)

    page.locator(".widget-readout").fill("-4.5")
    page.locator(".widget-readout").press("Enter")
    found, at_first = (model.predict(text, threshold)["predicted"][0] for threshold in (-4.5, None))
    assert len(found) > len(at_first)
    expect(page.locator(".sage-text [data-label^='S']")).to_have_count(len(found))
    page.locator(".sage-text mark").first.click()
    expect(page.locator(".sage-panel svg")).to_contain_text("source")
    assert_fits_the_screen(page)

    page.get_by_role("button", name="Reject").click()
    expect(page.locator(".sage-text [data-label^='S']")).to_have_count(len(found) - 1)
    for role, start, stop, words in [("Source", 5, 9, "一串铃铛"), ("Target", 0, 4, "她的笑声")]:
        drag_over(page, 0, start, stop)
        expect(page.get_by_text(f"Selected: {words}")).to_be_visible()
        page.get_by_role("button", name=role, exact=True).click()
        expect(page.get_by_text("Saved in")).to_be_visible()
    saved = mapping.read(lab.folder / "corrections-mapping.jsonl")["metaphors"][0]
    assert [(5, 8, "一串铃铛"), (0, 3, "她的笑声")] in [metaphor.spans for metaphor in saved]
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == "文章-marked.html"
    assert "她的笑声 ← 一串铃铛" in download.value.path().read_text("utf-8")
    assert (page.evaluate("window.ran"), page.outside) == (None, [])
