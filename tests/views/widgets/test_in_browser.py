"""The widgets in Chromium, against a real JupyterLab on loopback."""

import re

import pytest
from lab_page import NASTY, assert_fits_the_screen, keep_the_kernel_busy, run_all
from playwright.sync_api import expect

from sagelib import Tree
from sagelib.ner.recogniser import Recogniser
from sagelib.notes import Note, Notes
from sagelib.syntax.conllu import to_conllu
from sagelib.syntax.edits import EditedTrees

pytestmark = pytest.mark.full

SETUP = """
from sagelib import read_conllu
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.views.explanation import show_explanation
from sagelib.views.widgets import ErrorBrowser, ModelExplorer, TreeEditor
model = Detector.load("model")
model.sage.classify.weight.data[:, model.settings.size :] *= 30  # so that a tiny model's tree shows in its answer
"""


def test_type_a_sentence_move_an_arc_and_see_the_probabilities_change(lab):
    page = lab("explorer", SETUP + "ModelExplorer(model)")
    box, caption = page.get_by_placeholder("Type a sentence"), page.locator(".sage-panel > p > b").first
    expect(caption).to_have_text("寒风啃着他的耳朵。")

    box.fill("今天真冷。")
    box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})  # picking a candidate in pinyin
    box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})  # the same, in Safari
    page.locator("[data-click='word 2']").click()  # handled after anything that those sent
    expect(page.get_by_text("holds messages from")).to_contain_text("啃")
    box.fill("小狗啃着一根骨头。")
    box.press("Enter")
    expect(caption).to_have_text("小狗啃着一根骨头。")
    expect(page.locator("[data-click='arc 1'] title")).to_have_text("nsubj: subject")

    page.get_by_role("button", name="Move an arc").click()
    page.locator("[data-click='word 1']").click()
    expect(page.get_by_text("Now click the new head of 小狗")).to_be_visible()
    page.locator("[data-click='word 6']").press("Enter")
    before, after = (page.locator(".sage-panel tr", has_text=name) for name in ("parser's", "now"))
    expect(after).to_be_visible()
    assert after.locator("td").all_inner_texts()[1:4] != before.locator("td").all_inner_texts()[1:4]
    assert EditedTrees(lab.folder).load("spacy")["小狗啃着一根骨头。"].heads[0] == 6
    assert_fits_the_screen(page)
    assert page.outside == []


def test_click_a_cell_write_a_note_restart_the_kernel_and_find_it(lab):
    page = lab("errors", SETUP + "rows = model.predict(read('sample:test'))\nErrorBrowser(model, rows)")

    def open_first_sentence():
        page.locator("div[data-click^='noun ']").filter(has_not_text=re.compile("^0$")).first.click(timeout=60_000)
        expect(page.get_by_text("labelled noun and predicted").first).to_be_visible()
        assert_fits_the_screen(page)
        text = (sentence := page.locator("span[data-click]").first).inner_text()
        sentence.click()
        expect(page.locator(".sage-panel > p > b").first).to_have_text(text)
        return text

    text = open_first_sentence()
    page.get_by_placeholder("pick or type").fill(NASTY)
    page.get_by_placeholder("What went wrong?").press_sequentially("no marker here, 风")
    page.get_by_title("The right label").select_option(label="verb, corrected")
    expect(page.get_by_text("with your corrections.")).to_be_visible()
    assert_fits_the_screen(page)
    page.get_by_role("button", name="Next ›").click()
    page.get_by_role("button", name="Back to the list").click()
    expect(page.locator(".sage-panel td", has_text=NASTY)).to_be_visible()
    assert Notes(lab.folder / "notes.json").load() == {text: Note(NASTY, "no marker here, 风")}

    page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(page.locator(".sage-panel")).to_have_count(0)
    run_all(page)
    assert open_first_sentence() == text
    expect(page.get_by_placeholder("What went wrong?")).to_have_value("no marker here, 风")
    expect(page.get_by_title("The right label")).to_have_value("verb, corrected")
    assert page.evaluate("window.ran") is None


def test_two_notebooks_and_a_text_editor_change_one_tree_and_nothing_is_lost(lab):
    code = """from sagelib.syntax.edits import EditedTrees
from sagelib.views.widgets import TreeEditor
TreeEditor("爷爷的手像老树皮一样粗糙。", edits=EditedTrees("shared"))"""
    one, two, edits = lab("one", code), lab("two", code), EditedTrees(lab.folder / "shared")

    def stored():
        (tree,) = edits.load("spacy").values()
        return tree

    expect(two.locator("[data-click='word 1']")).to_be_visible()
    one.locator("[data-click='word 1']").click()
    expect(relation := one.get_by_title("The relation to its head")).to_be_enabled()
    for key, name in [("x", "xcomp"), ("m", "mark"), ("ArrowDown", "mark:clf")]:  # x would cut a cell
        relation.press(key)
        expect(one.locator("[data-click='arc 1'] text")).to_have_text(name)
        assert stored().relations[0] == name
        one.wait_for_timeout(1100)  # or the browser takes two keys for one word
    for control in (one.locator("[data-click='word 1']"), one.get_by_role("button", name="Export")):
        control.press("x")
    expect(one.locator(".jp-CodeCell .sage-tool")).to_have_count(1)

    theirs = stored()
    two.get_by_role("button", name="Move an arc").click()
    for word in (2, 5):
        two.locator(f"[data-click='word {word}']").click()
    expect(two.get_by_text("also changed elsewhere")).to_be_visible()
    two.get_by_role("button", name="Undo").click()
    expect(two.get_by_role("button", name="Undo")).to_be_disabled()
    assert stored() == theirs

    path = edits.path("spacy")
    path.write_text(re.sub(r"粗糙\t_\t\w+", "粗糙\trough\tX", path.read_text("utf-8")), "utf-8")
    one.locator("[data-click='word 1']").click()
    one.locator("[data-click='word 3']").click()
    one.get_by_title("Cut the word in two").select_option(label="手 | 像")
    expect(one.locator("[data-click='word 4']")).to_contain_text("像")
    assert "粗糙\trough\tX" in path.read_text("utf-8")
    assert stored().words[2:4] == ("手", "像")


def test_notes_keep_all_that_is_typed_and_say_when_they_cannot(lab):
    code = """from sagelib.notes import Notes
browser = ErrorBrowser(model, model.predict(read('sample:dev')), notes=Notes('typed.json'))
browser.choose_sentence(0)
browser"""
    one, two = lab("first", SETUP + code), lab("second", SETUP + code)
    first, second = (page.get_by_placeholder("What went wrong?") for page in (one, two))
    expect(second).to_be_visible()

    def assert_saved(page, box, note):
        expect(page.locator(".sage-field .sage-saved").last).to_be_visible()
        expect(box).to_have_value(note)
        assert list(Notes(lab.folder / "typed.json").load().values()) == [Note("", note)]

    first.click()
    keyboard = one.context.new_cdp_session(one)
    for typed in ("b", "bi", "bi y", "bi yu"):
        keyboard.send("Input.imeSetComposition", {"text": typed, "selectionStart": 1, "selectionEnd": 1})
        one.wait_for_timeout(100)
    keyboard.send("Input.insertText", {"text": "比喻"})
    one.keyboard.type(fast := " typed as fast as can be" * 3)
    assert_saved(one, first, f"比喻{fast}")

    flag = keep_the_kernel_busy(two, lab.folder)
    second.press_sequentially("second")
    flag.touch()
    assert_saved(two, second, f"比喻{fast}\nsecond")
    second.press_sequentially(" goes on")
    assert_saved(two, second, f"比喻{fast}\nsecond goes on")

    one.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    two.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    for page, box in ((one, first), (two, second)):
        box.press_sequentially("!")
        expect(page.get_by_text("Not connected").first).to_be_in_viewport()
        expect(page.get_by_text("✓ Saved")).to_be_hidden()
        expect(box).to_have_value(re.compile("!"))


def test_a_score_cell_lights_its_span_and_the_slider_moves_the_threshold(lab, ner_model):
    imports = "from sagelib.ner.recogniser import Recogniser\nfrom sagelib.views.widgets import SpanExplorer\n"
    page = lab("spans", imports + "SpanExplorer(Recogniser.load('ner'), '齊王使田忌')")
    page.locator("[data-span='1 3']").last.hover(timeout=60_000)
    expect(page.locator(".sage-lit")).to_have_text(list("王使田"))
    expect(page.locator(".sage-panel output")).to_have_text(re.compile(r"王使田 as \w+: [-+]\d"))

    page.locator(".widget-readout").fill("-8")
    page.locator(".widget-readout").press("Enter")
    scores = Recogniser.load(lab.folder / "ner").scores("齊王使田忌")
    assert (scores > -8).sum() > (scores > 0).sum()
    expect(page.locator(".sage-found")).to_have_count(int((scores > -8).sum()))
    assert_fits_the_screen(page)

    page.get_by_placeholder("Type a sentence").fill("<b>&amp;$x$")
    page.get_by_placeholder("Type a sentence").press("Enter")
    expect(page.locator("[data-character]")).to_have_text(list("<b>&amp;$x$"))
    assert page.outside == []


def test_a_long_sentence_wraps_zooms_and_markup_stays_text(lab):
    words = [NASTY, *"风雨" * 49, "末"]
    tree = Tree("".join(words), words, range(100), ["dep"] * 100, scheme="spacy")
    (lab.folder / "long.conllu").write_text(to_conllu(tree), "utf-8")
    page = lab(
        "long", SETUP + "(tree,) = read_conllu('long.conllu')\nTreeEditor(tree)", "show_explanation(model, tree)"
    )
    expect(page.locator("[data-scrolls]")).to_have_count(2)
    for drawing in page.locator("[data-scrolls]").all():
        assert drawing.evaluate("e => e.scrollWidth < 1.05 * e.clientWidth && e.clientWidth < innerWidth")
        expect(drawing.locator("[data-click='word 1'] text").first).to_have_text(NASTY)

    last = page.locator(".sage-panel [data-click='word 100']")
    last.click()
    expect(last).to_contain_text("this")
    expect(last).to_be_in_viewport(ratio=1)  # the redraw kept its place
    assert_fits_the_screen(page)
    height = last.bounding_box()["height"]
    page.get_by_title("Zoom").select_option("150%")
    expect(page.locator(".sage-fit")).to_have_count(0)
    expect(page.locator(".sage-panel [style='zoom:1.5']")).to_have_count(1)
    assert last.bounding_box()["height"] > 1.5 * height
    expect(last).to_be_in_viewport(ratio=0.9)  # and scrolled to what is marked
    for view in ("hierarchy", "matrix"):
        shown = page.locator(".sage-panel svg").get_attribute("viewBox")
        page.get_by_role("button", name=view).click()
        expect(page.locator(".sage-panel svg")).not_to_have_attribute("viewBox", shown)
        expect(page.locator(".sage-panel [data-click='word 1'] text").first).to_have_text(NASTY)
    assert page.locator(".jp-OutputArea mjx-container, .jp-OutputArea img").count() == 0
    assert page.evaluate("window.ran") is None
