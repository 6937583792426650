"""Run the lessons, and write them as a site that needs no kernel and no network, with a search and the slides.

python -m tools.build_site

A site is made to be published, so it leaves out the outputs that quote a corpus, and the solutions.
"""

import html
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from bs4 import BeautifulSoup
from nbclient.exceptions import CellExecutionError
from pygments.formatters import HtmlFormatter

from sagelib.pointer.script import simplified
from sagelib.storage.files import write_bytes, write_text
from tools.pages import markdown, to_html
from tools.run_notebooks import LESSONS, ROOT, run
from tools.slides import slides

PARTS = Path(__file__).with_name("site")
TITLE = "The SaGE workbook"
PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="stylesheet" href="site.css">
<script defer src="sections.js"></script>
<script defer src="site.js"></script>
</head>
<body>{body}</body>
</html>
"""
WITH_MENU = """<nav><a class="home" href="index.html">{title}</a>
<details><summary>Contents and search</summary>
<input type="search" placeholder="Search 搜索" aria-label="Search">
<ul id="found" aria-live="polite"></ul>
<ul>{contents}<li><a href="slides.html">Slides for one class</a></li></ul>
</details></nav>
<main>{main}</main>"""


def write_site(notebooks: dict[str, Any], folder: Path) -> None:
    """`notebooks` have been run, and are keyed by the names that their pages are to have."""
    glossary = nbformat.v4.new_markdown_cell((ROOT / "notebooks" / "glossary.md").read_text("utf-8"))
    notebooks = notebooks | {"glossary": nbformat.v4.new_notebook(cells=[glossary])}
    pages = {name: to_html(notebook) for name, notebook in notebooks.items()}
    titles = {name: html.escape(page.select("h1")[0].text) for name, page in pages.items()}
    links = {name: f'<a href="{name}.html">{name[:2] * name[0].isdigit()} {titles[name]}</a>' for name in pages}

    def write_page(name: str, title: str, main: object) -> None:
        contents = "".join(
            f'<li class="here">{link}<ul>{_headings(pages[name])}</ul></li>' if other == name else f"<li>{link}</li>"
            for other, link in links.items()
        )
        body = WITH_MENU.format(title=TITLE, contents=contents, main=main)
        write_text(folder / f"{name}.html", PAGE.format(title=title, body=body))

    for name, page in pages.items():
        write_page(name, titles[name], page)
    openings = "".join(f"<h3>{links[name]}</h3>{page.select('h1 + p')[0]}" for name, page in pages.items())
    write_page("index", TITLE, markdown((PARTS / "index.md").read_text("utf-8")) + openings)
    deck = slides((PARTS / "slides.md").read_text("utf-8"), notebooks, pages)
    write_text(folder / "slides.html", PAGE.format(title=f"{TITLE}: slides", body=deck))

    write_text(folder / "sections.js", _search_index(pages))
    colours = HtmlFormatter(style="default").get_style_defs(".highlight")
    write_text(folder / "site.css", colours + "\n" + (PARTS / "site.css").read_text("utf-8"))
    for file in (PARTS / "site.js", ROOT / "docs" / "marked.png"):
        write_bytes(folder / file.name, file.read_bytes())


def _headings(page: BeautifulSoup) -> str:
    return "".join(
        f'<li><a href="#{html.escape(str(heading["id"]))}">{html.escape(heading.text)}</a></li>'
        for heading in page.select("h2[id]")
    )


def _search_index(pages: dict[str, BeautifulSoup]) -> str:
    """Return a script with every section, and with the simplified form of each traditional character."""
    sections = {name: list(_sections(name, page)) for name, page in pages.items()}
    for row in pages["glossary"].select("tbody tr"):
        english, chinese = (cell.text for cell in row.select("td")[:2])
        lesson = sections[str(row.select("a")[-1]["href"]).removesuffix(".html")]
        defining = max(lesson, key=lambda section: (english.lower() in section["bold"], chinese in section["text"]))
        defining["defines"] += [english, chinese]
    characters = "".join(map(chr, range(0x4E00, 0xA000)))
    constants = {
        "SECTIONS": [section for page in sections.values() for section in page],
        "SIMPLIFIED": {old: new for old, new in zip(characters, simplified(characters), strict=True) if old != new},
    }
    return "".join(f"const {name} = {json.dumps(value, ensure_ascii=False)};\n" for name, value in constants.items())


def _sections(name: str, page: BeautifulSoup) -> Iterator[dict[str, Any]]:
    """Yield what the search reads under each heading: the prose, the code, and the library's source where shown."""
    section: dict[str, Any] = {}
    for block in page.select(".text_cell_render > *, .input_area, .output_markdown"):
        if block.name in ("h1", "h2", "h3"):
            if section:
                yield section
            section = {"address": f"{name}.html#{block['id']}", "title": block.text, "text": ""}
            section |= {"page": page.select("h1")[0].text, "bold": [], "defines": []}
        else:
            section["text"] += " ".join(block.text.split()) + " "
            section["bold"] += [term.text.lower() for term in block.select("strong")]
    yield section


if __name__ == "__main__":
    executed = {}
    for path in LESSONS:
        print(f"Running {path.name}", file=sys.stderr, flush=True)
        try:
            executed[path.stem] = run(path)
        except CellExecutionError as error:
            sys.exit(f"{error}\n{path.name} failed, and site/ is as it was. `sagelib doctor` may say why.")
    write_site(executed, ROOT / "site")
    print(f"Open {ROOT / 'site' / 'index.html'}", file=sys.stderr)
