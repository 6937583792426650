"""Run the lessons, and write them as pages that need no kernel and no network. nbconvert does the work.

python -m tools.build_site

A site is made to be published, so it leaves out the outputs that quote a corpus, and the solutions.
"""

import html
import re
import sys
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup
from latex2mathml.converter import convert
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath
from pygments.formatters import HtmlFormatter

from sagelib.storage.files import write_text
from tools.run_notebooks import LESSONS, ROOT, for_commit, run

PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="stylesheet" href="site.css">
</head>
<body>
<nav><a class="home" href="index.html">The SaGE workbook</a>{contents}</nav>
<main>{body}</main>
</body>
</html>
"""


class Renderer(IPythonRenderer):
    """Formulas become MathML, which browsers draw themselves."""

    def inline_math(self, body: str) -> str:
        return convert(body)

    def block_math(self, body: str) -> str:
        formula, _, tag = body.partition(r"\tag{")
        number = f"<span>({html.escape(tag.strip().rstrip('}'))})</span>" if tag else ""
        return f'<span class="formula">{convert(formula, display="block")}{number}</span>'


class Exporter(HTMLExporter):
    def markdown2html(self, source: str) -> str:
        return MarkdownWithMath(renderer=Renderer(escape=False, anchor_link_text="")).render(source)


def to_html(notebook: Any) -> BeautifulSoup:
    exporter = Exporter(template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True)
    exporter.log.setLevel("ERROR")  # figures have no alternative text; the paragraph after each says what it shows
    page = BeautifulSoup(exporter.from_notebook_node(for_commit(notebook))[0], "html.parser")
    for link in page.find_all("a", href=re.compile(r"^[\w/]+\.ipynb$")):
        if "/" in link["href"]:
            link.unwrap()
        else:
            link["href"] = str(link["href"]).removesuffix(".ipynb") + ".html"
    return page


def write_site(notebooks: dict[str, Any], folder: Path) -> None:
    """`notebooks` have been run, and are keyed by the names that their pages are to have."""
    pages = {name: to_html(notebook) for name, notebook in notebooks.items()}
    titles = {name: html.escape(page.select("h1")[0].text) for name, page in pages.items()}
    links = {name: f'<a href="{name}.html">{name[:2] * name[0].isdigit()} {titles[name]}</a>' for name in pages}

    for name, page in pages.items():
        sections = "".join(
            f'<li><a href="#{html.escape(str(heading["id"]))}">{html.escape(heading.text)}</a></li>'
            for heading in page.select("h2[id]")
        )
        contents = "".join(
            f'<li class="here">{link}<ul>{sections}</ul></li>' if other == name else f"<li>{link}</li>"
            for other, link in links.items()
        )
        write_text(folder / f"{name}.html", PAGE.format(title=titles[name], contents=f"<ul>{contents}</ul>", body=page))

    openings = "".join(f"<h2>{links[name]}</h2>{page.select('h1 + p')[0]}" for name, page in pages.items())
    contents = "".join(f"<li>{link}</li>" for link in links.values())
    body = f"<h1>The SaGE workbook</h1><p>To run these notebooks, and use their widgets, see its README.</p>{openings}"
    write_text(
        folder / "index.html", PAGE.format(title="The SaGE workbook", contents=f"<ul>{contents}</ul>", body=body)
    )
    colours = HtmlFormatter(style="default").get_style_defs(".highlight")
    write_text(folder / "site.css", colours + "\n" + Path(__file__).with_name("site.css").read_text("utf-8"))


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
