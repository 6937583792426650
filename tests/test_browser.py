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
from sagelib.mapping.finder import Finder
from sagelib.ner.corpus import read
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
def lab(tmp_path_factory, saved, tiny_models):
    """Opens a notebook of the given cells, runs it, and returns the page. `.folder` is where it runs."""
    names = [os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    if not (chromium := next((path for name in names if name and (path := shutil.which(name))), None)):
        pytest.skip("needs chromium on the PATH, or named by CHROMIUM")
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
                page = browser.new_page(viewport={"width": 1300, "height": 1700})
                page.outside = []
                page.on("request", lambda r: r.url.startswith((url, "blob:", "data:")) or page.outside.append(r.url))
                page.goto(f"{url}lab/workspaces/{name}/tree/{name}.ipynb?token={token}")
                run_all(page)
                return page

            open_notebook.folder = home / "files"
            yield open_notebook
            browser.close()
    finally:
        server.terminate()
        server.wait()


def run_all(page):
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")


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
    assert page.outside == []


def test_click_a_cell_write_a_note_restart_the_kernel_and_find_it(lab):
    page = lab("errors", SETUP + "rows = model.predict(read('sample:test'))\nErrorBrowser(model, rows)")

    def open_first_sentence():
        page.locator("div[data-click^='noun ']").filter(has_not_text=re.compile("^0$")).first.click(timeout=60_000)
        expect(page.get_by_text("labelled noun and answered")).to_be_visible()
        sentence = page.locator("span[data-click]").first
        sentence.click()
        expect(page.locator(".sage-panel > p > b").first).to_have_text(sentence.inner_text())
        return sentence.inner_text()

    text = open_first_sentence()
    page.get_by_placeholder("pick or type").fill(NASTY)
    page.get_by_placeholder("What went wrong?").press_sequentially("no marker here, 风")
    page.locator("span[data-click]").nth(1).click()
    expect(page.locator(".sage-panel td", has_text=NASTY)).to_be_visible()
    assert Notes(lab.folder / "notes.json").load() == {text: Note(NASTY, "no marker here, 风")}

    page.evaluate("jupyterapp.commands.execute('notebook:clear-all-cell-outputs')")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(page.locator(".sage-panel")).to_have_count(0)
    run_all(page)
    assert open_first_sentence() == text
    expect(page.get_by_placeholder("What went wrong?")).to_have_value("no marker here, 风")
    assert page.evaluate("window.ran") is None


def test_a_score_cell_lights_its_span_and_the_slider_moves_the_threshold(lab, tiny_models):
    train(read("sample"), preset("quick", encoder=str(tiny_models / BERT), epochs=2, min_steps=0)).save(
        lab.folder / "ner"
    )
    imports = "from sagelib.ner.recogniser import Recogniser\nfrom sagelib.views.widgets import SpanExplorer\n"
    page = lab("spans", imports + "SpanExplorer(Recogniser.load('ner'), '齊王使田忌')")
    page.locator("[data-span='1 3']").last.hover(timeout=60_000)
    expect(page.locator(".sage-lit")).to_have_text(list("王使田"))

    page.locator(".widget-readout").fill("-8")
    page.locator(".widget-readout").press("Enter")
    scores = Recogniser.load(lab.folder / "ner").scores("齊王使田忌")
    assert (scores > -8).sum() > (scores > 0).sum()
    expect(page.locator("[data-span]", has_text="●")).to_have_count(int((scores > -8).sum()))

    page.get_by_placeholder("Type a sentence").fill("<b>&amp;$x$")
    page.get_by_placeholder("Type a sentence").press("Enter")
    expect(page.locator("[data-character]")).to_have_text(list("<b>&amp;$x$"))
    assert page.outside == []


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
    assert (page.evaluate("window.ran"), page.outside) == (None, [])


def test_a_long_sentence_scrolls_and_markup_stays_text(lab):
    words = [NASTY, *"风雨" * 49, "末"]
    tree = Tree("".join(words), words, range(100), ["dep"] * 100, scheme="spacy")
    (lab.folder / "long.conllu").write_text(to_conllu(tree), "utf-8")
    page = lab(
        "long", SETUP + "(tree,) = read_conllu('long.conllu')\nTreeEditor(tree)", "show_explanation(model, tree)"
    )
    expect(page.locator("[data-scrolls]")).to_have_count(2)
    for drawing in page.locator("[data-scrolls]").all():
        assert drawing.evaluate("e => e.scrollWidth > 3 * e.clientWidth && e.clientWidth < innerWidth")
        expect(drawing.locator("[data-click='word 1'] text").first).to_have_text(NASTY)

    last = page.locator(".sage-panel [data-click='word 100']")
    last.click()
    expect(last).to_contain_text("this")
    expect(last).to_be_in_viewport(ratio=1)  # the redraw kept its place
    for view in ("hierarchy", "matrix"):
        shown = page.locator(".sage-panel svg").get_attribute("viewBox")
        page.get_by_role("button", name=view).click()
        expect(page.locator(".sage-panel svg")).not_to_have_attribute("viewBox", shown)
        expect(page.locator(".sage-panel [data-click='word 1'] text").first).to_have_text(NASTY)
    assert page.locator(".jp-OutputArea mjx-container, .jp-OutputArea img").count() == 0
    assert page.evaluate("window.ran") is None
