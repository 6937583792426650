"""The static site and its slides, made from the notebooks' stored outputs."""

import re

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from tools.build_site import PARTS, write_site
from tools.pages import mathml
from tools.run_notebooks import LESSONS, ROOT

SECRET = "a sentence of a corpus"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    notebooks = {path.stem: nbformat.read(path, 4) for path in LESSONS}
    quoting = nbformat.v4.new_code_cell(metadata={"tags": ["corpus-text"]})
    quoting.outputs = [nbformat.v4.new_output("stream", text=SECRET)]
    notebooks["lab"].cells.append(quoting)
    write_site(notebooks, folder := tmp_path_factory.mktemp("site"))
    return folder


def test_it_has_every_formula_and_figure_and_needs_nothing_from_elsewhere(site):
    pages = {file.name: BeautifulSoup(file.read_bytes(), "html.parser") for file in site.glob("*.html")}
    assert not [file for file in site.iterdir() if SECRET.encode() in file.read_bytes()]
    for path in LESSONS:
        notebook, page = nbformat.read(path, 4), pages[f"{path.stem}.html"]
        prose = "".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        assert len(page.select("img")) == len(re.findall(r'"image/(png|svg\+xml)": ["\[]', nbformat.writes(notebook)))
        formulas = re.findall(r"\$\$.+?\$\$|\$.+?\$", re.sub("(?s)```.+?```", "", prose), re.S)
        assert len(page.select("math")) == len(formulas)
        assert not [math for math in page.select("math") if "\\" in math.text]  # a command that was not understood
        assert pages["index.html"].select(f'main a[href="{path.stem}.html"]')
    for name, page in pages.items():
        assert all(len(image["alt"]) > 15 for image in page.select("img")), name
        assert all(x["src"].startswith("data:") or (site / x["src"]).is_file() for x in page.select("[src]"))
        for link in page.select("[href]:not([href^=https])"):
            file, _, anchor = link["href"].partition("#")
            assert (site / (file or name)).is_file()
            assert not anchor or page.find(id=anchor)
    with_output = [slide for slide in pages["slides.html"].select(".slide") if slide.select("img, .dataframe")]
    assert len(with_output) == (PARTS / "slides.md").read_text("utf-8").count("{{")


def test_a_function_is_kept_apart_from_its_argument():
    assert [mathml(formula).count("<mspace") for formula in (r"\cos i", r"\log_2 P", r"\cos(j)")] == [1, 1, 0]


@pytest.mark.full
def test_it_fits_a_phone_and_can_be_searched_and_each_slide_fits_a_screen(site, chromium):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 375, "height": 667})
        for file in sorted(site.glob("*.html")):
            page.goto(file.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") == 375, file.name
            shares = "[...document.querySelectorAll('.cell img')].map(x => x.width / x.naturalWidth)"
            assert min(page.evaluate(shares), default=1) > 0.74
        page.goto((site / f"{LESSONS[2].stem}.html").as_uri())
        assert page.locator("nav").bounding_box()["height"] < 100
        page.locator(".cue:visible + .output_svg").first.wait_for()
        page.click("summary")
        page.fill("[type=search]", "借喻 SICKLE")
        page.click("#found a")
        page.wait_for_url(f"**/{LESSONS[1].stem}.html#The-names*")

        page.set_viewport_size({"width": 1280, "height": 720})
        page.goto((site / "slides.html").as_uri())
        assert set(page.evaluate("[...document.querySelectorAll('.slide')].map(x => x.offsetHeight)")) == {720}
        assert page.locator("a p, p > a").count() == 0  # a link that is left open would take in the text
        for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
            page.keyboard.press(key)
        assert page.evaluate("scrollY") == 720


@pytest.mark.full
def test_a_term_finds_the_lesson_that_defines_it_first_however_it_is_written(site, chromium):
    glossary = (ROOT / "notebooks" / "glossary.md").read_text("utf-8")
    rows = re.findall(r"^\| (.+?) \| (.+?) \|.+\[(\d\d)\]", glossary, re.M)
    lessons = {term: lesson for english, chinese, lesson in rows for term in (english, chinese)}
    assert len(lessons) == 2 * glossary.count(".ipynb")
    spellings = {
        "Simpson’s paradox": "Simpson's paradox",
        "finetuning": "fine-tuning",
        "warm up": "warm-up",
        "pre-training": "pretraining",
        "sequence labeling": "sequence labelling",
        "Optimizer": "optimiser",
        "adjudication": "adjudicate",
        "entities": "entity",
        "“head”": "head",
        "宏平均 Ｆ１": "宏平均F1",
        "隱喻": "隐喻",
    }
    lessons |= {typed: lessons[term] for typed, term in spellings.items()}
    lessons |= {"k-hop neighborhood": "02", "class TransformerLayer": "03"}  # in bold, and in the library's source
    search = """term => {
        const box = document.querySelector("[type=search]");
        box.value = term;
        box.dispatchEvent(new Event("input"));
        return document.querySelector("#found a")?.getAttribute("href").slice(0, 2);
    }"""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto((site / "index.html").as_uri())
        assert {term: page.evaluate(search, term) for term in lessons} == lessons
        assert [page.evaluate(search, term) for term in ("xylophone", "-", "")] == [None] * 3
