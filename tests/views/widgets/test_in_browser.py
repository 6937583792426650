"""The widgets in Chromium, against a real JupyterLab on loopback."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from sagelib import Tree
from sagelib.mapping import corpus as mapping
from sagelib.mapping.finder import Finder
from sagelib.ner.corpus import corrections, read
from sagelib.ner.presets import preset
from sagelib.ner.recogniser import Recogniser
from sagelib.ner.train import train
from sagelib.notes import Note, Notes
from sagelib.settings import BERT
from sagelib.syntax.conllu import to_conllu
from sagelib.syntax.edits import EditedTrees

pytestmark = pytest.mark.full
expect.set_options(timeout=60_000)

NASTY = "<script>window.ran=1</script><img src=x onerror='window.ran=1'>&amp;\"$x$"
SETUP = """
from sagelib import read_conllu
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.views.explanation import show_explanation
from sagelib.views.widgets import ErrorBrowser, ModelExplorer, TreeEditor
model = Detector.load("model")
model.sage.classify.weight.data[:, model.settings.size :] *= 30  # so that a tiny model's tree shows in its answer
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory, saved, tiny_models, chromium):
    """Opens a notebook of the given cells, runs it, and returns the page. `.folder` is where it runs."""
    home, token = tmp_path_factory.mktemp("lab"), secrets.token_hex()
    shutil.copytree(saved, home / "files" / "model")
    environment = os.environ | {"SAGELIB_MODELS": str(tiny_models), "JUPYTER_TOKEN": token}
    environment |= {f"JUPYTER_{name}_DIR": str(home / name) for name in ("RUNTIME", "CONFIG")}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", "--expose-app-in-browser"]
    command += ["--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command += ["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    server = subprocess.Popen(command, cwd=home / "files", env=environment, stderr=subprocess.DEVNULL)
    try:
        for _ in range(600):
            if announced := [file.read_bytes() for file in home.glob("RUNTIME/jpserver-*.json") if file.stat().st_size]:
                break
            time.sleep(0.1)
        url = json.loads(announced[0])["url"]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])

            def open_notebook(name, *cells):
                notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
                notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
                nbformat.write(notebook, home / "files" / f"{name}.ipynb")
                page = browser.new_page(viewport={"width": 1280, "height": 720})
                page.outside = []
                page.add_locator_handler(page.get_by_role("button", name="No", exact=True), lambda news: news.click())
                page.on("request", lambda r: r.url.startswith((url, "blob:", "data:")) or page.outside.append(r.url))
                page.goto(f"{url}lab/workspaces/{name}/tree/{name}.ipynb?token={token}")
                run_all(page)
                return page

            open_notebook.folder, open_notebook.browser = home / "files", browser
            yield open_notebook
            browser.close()
    finally:
        server.terminate()
        server.wait()


@pytest.fixture(autouse=True)
def closing_its_notebooks(lab):
    yield
    for context in lab.browser.contexts:
        context.pages[0].evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        context.close()


def run_all(page):
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")


def assert_fits_the_screen(page):
    tool, room = page.locator(".sage-tool").first, page.locator(".jp-WindowedPanel-outer").bounding_box()
    assert tool.bounding_box()["height"] <= room["height"]
    assert tool.evaluate("e => e.scrollWidth <= e.clientWidth")


def keep_the_kernel_busy(page, folder):
    """Until the file that is returned exists."""
    flag = folder / secrets.token_hex()
    code = f"import os, time\nwhile not os.path.exists({flag.name!r}): time.sleep(0.05)"
    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    page.evaluate(f"code => void {kernel}.requestExecute({{code}})", code)
    return flag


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


@pytest.fixture(scope="module")
def ner_model(lab, tiny_models):
    settings = preset("quick", encoder=str(tiny_models / BERT), epochs=2, min_steps=0)
    train(read("sample"), settings).save(lab.folder / "ner")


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


def test_pick_a_file_move_the_threshold_and_click_a_metaphor_for_its_tree(lab, saved_finder, tiny_models, tmp_path):
    shutil.copytree(saved_finder, lab.folder / "finder")
    model, text = Finder.load(saved_finder, encoder=str(tiny_models / BERT)), "她的笑声像一串铃铛。"
    imports = "from sagelib.mapping.finder import Finder\nfrom sagelib.views.widgets import MetaphorFinder\n"
    page = lab("finder", imports + "MetaphorFinder(Finder.load('finder'), parser='spacy')")
    page.get_by_placeholder("Paste a text").fill(NASTY)
    page.get_by_role("button", name="Find metaphors").click()
    expect(page.locator(".sage-text p")).to_have_text(NASTY)

    (tmp_path / "文章.txt").write_text(text, "utf-16")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Pick a file").click()
    chooser.value.set_files(tmp_path / "文章.txt")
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
    assert (page.evaluate("window.ran"), page.outside) == (None, [])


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
